//===- Merge.cpp - Fewer centres from those of a larger k -----------------===//

#include "trigon/tools/sweep/Steps.h"

#include <Eigen/Core>

using namespace llvm;
using namespace trigon;
using namespace trigon::sweep;

namespace {
/// Clusters as their means and sizes. Each knows its cheapest partner.
class Clusters {
public:
  Clusters(const Tensor &centers, ArrayRef<int64_t> labels);

  void mergeCheapest();
  int64_t size() const { return count; }
  Tensor getCenters() const {
    return {{means.data(), means.data() + count * means.rows()},
            {count, means.rows()}};
  }

private:
  /// By how much the inertia rises if the two become one.
  double getCost(int64_t first, int64_t second) const {
    return (means.col(first) - means.col(second)).squaredNorm() * sizes[first] *
           sizes[second] / std::max(sizes[first] + sizes[second], 1.0);
  }
  void findPartner(int64_t cluster);

  int64_t count;
  /// A column for each cluster.
  Eigen::MatrixXd means;
  std::vector<double> sizes, costs;
  std::vector<int64_t> partners;
};
} // namespace

Clusters::Clusters(const Tensor &centers, ArrayRef<int64_t> labels)
    : count(centers.getRows()), means(centers.getColumns(), count),
      sizes(count), costs(count), partners(count) {
  for (int64_t cluster : seq(count))
    copy(centers.getRow<float>(cluster), means.col(cluster).data());
  for (int64_t label : labels)
    ++sizes[label];
  for (int64_t cluster : seq(count))
    findPartner(cluster);
}

void Clusters::findPartner(int64_t cluster) {
  partners[cluster] = cluster;
  for (int64_t other : seq(count)) {
    double cost = getCost(cluster, other);
    if (other != cluster &&
        (partners[cluster] == cluster || cost < costs[cluster])) {
      costs[cluster] = cost;
      partners[cluster] = other;
    }
  }
}

void Clusters::mergeCheapest() {
  int64_t first = min_element(ArrayRef(costs).take_front(count)) - costs.data();
  int64_t kept = std::min(first, partners[first]);
  int64_t gone = std::max(first, partners[first]);
  sizes[kept] += sizes[gone];
  means.col(kept) += (means.col(gone) - means.col(kept)) * sizes[gone] /
                     std::max(sizes[kept], 1.0);

  // The last cluster fills the gap.
  --count;
  means.col(gone) = means.col(count);
  sizes[gone] = sizes[count];
  costs[gone] = costs[count];
  partners[gone] = partners[count];
  // A union is never cheaper to join than both of its parts were.
  for (int64_t cluster : seq(count)) {
    int64_t &partner = partners[cluster];
    if (cluster == kept || partner == kept || partner == gone)
      findPartner(cluster);
    else if (partner == count)
      partner = gone;
  }
}

Tensor sweep::mergeCenters(const Tensor &centers, ArrayRef<int64_t> labels,
                           int64_t k) {
  Clusters clusters(centers, labels);
  while (clusters.size() > k)
    clusters.mergeCheapest();
  return clusters.getCenters();
}
