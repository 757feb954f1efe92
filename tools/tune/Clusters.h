//===- Clusters.h - Groups of inputs with similar features ------*- C++ -*-===//

#ifndef TRIGON_TOOLS_TUNE_CLUSTERS_H
#define TRIGON_TOOLS_TUNE_CLUSTERS_H

#include "trigon/tools/tune/Records.h"

namespace trigon::tune {

/// k-means on the features' logarithms, each scaled to unit variance.
class Clusters {
public:
  /// There are fewer than `count` if the `inputs` have too few distinct ones.
  Clusters(const Records &records, Inputs inputs, size_t count);

  size_t size() const { return centres.size(); }
  size_t findNearest(const Sample &sample) const;
  /// A centre is not an input that can be run, so this gives the nearest.
  size_t getRepresentative(size_t cluster) const {
    return representatives[cluster];
  }

private:
  using Point = std::vector<double>;

  Point place(const Sample &sample) const;
  void seed(llvm::ArrayRef<Point> points, size_t count);
  void moveCentres(llvm::ArrayRef<Point> points);

  Point means, scales;
  std::vector<Point> centres;
  std::vector<size_t> representatives;
};

} // namespace trigon::tune

#endif // TRIGON_TOOLS_TUNE_CLUSTERS_H
