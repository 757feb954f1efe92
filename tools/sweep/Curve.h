//===- Curve.h - What a sweep finds, and how it is shown --------*- C++ -*-===//

#ifndef TRIGON_TOOLS_SWEEP_CURVE_H
#define TRIGON_TOOLS_SWEEP_CURVE_H

#include "trigon/tools/sweep/Steps.h"

namespace trigon::sweep {

/// One configuration.
struct Row {
  /// What the configurations are compared by.
  double getScore() const { return error.value_or(inertia); }

  int64_t k, features;
  /// Of all the points, in the space of the features.
  Tensor centers = {};
  double inertia = 0;
  /// The share of held-out points that the classifier gets wrong.
  std::optional<double> error = {};
  /// Lloyd's steps, and the points that a first assignment had to search for,
  /// over all its trials.
  int64_t steps = 0, searched = 0;
  bool isEstimate = false, isElbow = false;
};

/// The rows of one number of features, by rising k.
using Curve = std::vector<Row>;

/// The row farthest below the line between the curve's ends, as in Kneedle
/// (Satopää, Albrecht, Irwin and Raghavan, 2011).
std::optional<size_t> findElbow(const Curve &curve);

std::string formatTable(llvm::ArrayRef<Curve> curves);
/// The score against k, as SVG.
std::string formatPlot(llvm::ArrayRef<Curve> curves);

} // namespace trigon::sweep

#endif // TRIGON_TOOLS_SWEEP_CURVE_H
