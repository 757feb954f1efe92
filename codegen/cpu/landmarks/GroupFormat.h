//===- GroupFormat.h - Points in groups around landmarks --------*- C++ -*-===//
//
// Each group takes whole panels, which hold its points by rising length and are
// filled up with copies of the last. Their codes are those of the points less
// the landmark, so a tight group keeps its precision however far away it lies.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_CPU_LANDMARKS_GROUPFORMAT_H
#define TRIGON_CODEGEN_CPU_LANDMARKS_GROUPFORMAT_H

#include "trigon/codegen/builder/LandmarkBound.h"
#include "trigon/codegen/cpu/ProductFormat.h"

namespace trigon::cpu {

struct GroupFormat {
  /// `padded` counts the places of all panels.
  GroupFormat(KernelBuilder &b, GroupsType type, const Array &landmarks,
              const Val &padded, const Capabilities &cpu);

  static int64_t getPanelPoints(GroupsType type, const Capabilities &cpu);
  /// The `padded` of a handle.
  static Val getPadded(const Ptr &handle, const Array &landmarks);

  /// The landmark, as the centre of its group's codes.
  Ptr getCentre(const Ptr &handle, const Val &group) const;

  /// The least and the greatest of some lengths; both NaN if any is.
  struct Range {
    Layout::Field least, most;
  };

  int64_t panelPoints;
  bool hasAngles;
  std::optional<ProductFormat> product;

  Layout layout;
  /// For each group: its first place, of which there is one more, its points,
  /// and the greatest error among their proxies.
  Layout::Field firstPlaces, sizes, errors;
  Range groupRange, panelRange;
  /// For each place.
  Layout::Field columns, lengths, along, across;
  Layout::Field centres, codes;
};

/// Keeps NaN, once it has met one.
inline Val maxOrNaN(const Val &lhs, const Val &rhs) {
  return select(isNaN(lhs), lhs, max(lhs, rhs));
}

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_LANDMARKS_GROUPFORMAT_H
