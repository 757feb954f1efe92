//===- Similarity.cpp - Tahoe's order of the trees ------------------------===//
//
// A tree's paths are cut into tokens, and its fingerprint is their SimHash
// (Charikar, 2002), weighted by how many rows take each. Trees that share many
// of its chunks have like shapes, and so give neighbouring threads like work.
//
//===----------------------------------------------------------------------===//

#include "trigon/runtime/core/forest/Forest.h"

#include <algorithm>
#include <bit>
#include <numeric>

using namespace trigon::runtime;

using Fingerprint = std::array<uint64_t, 2>;

constexpr int32_t tokenNodes = 4;
/// Rarer paths change no bit, and deep trees have very many.
constexpr double leastShare = 0x1p-10;
/// The unplaced trees that are compared with each, which keeps the time linear.
constexpr ptrdiff_t candidates = 1024;

/// The finaliser of SplitMix64 (Steele, Lea and Flood, 2014).
static uint64_t mix(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xBF58476D1CE4E5B9;
  x = (x ^ (x >> 27)) * 0x94D049BB133111EB;
  return x ^ (x >> 31);
}

static Fingerprint computeSimHash(const Forest &forest, const Tree &tree) {
  struct Path {
    NodeRef node;
    int32_t length;
    uint64_t hash;
    double share;
  };
  std::array<double, 128> votes = {};
  std::vector<Path> stack = {{tree.root, 1, 1, 1}};
  while (!stack.empty()) {
    auto [node, length, hash, share] = stack.back();
    stack.pop_back();
    if (node < 0 || length % tokenNodes == 0) {
      Fingerprint token = {mix(hash + (node < 0)), mix(~hash + (node < 0))};
      for (size_t bit = 0; bit < votes.size(); ++bit)
        votes[bit] += token[bit / 64] >> (bit % 64) & 1 ? share : -share;
    }
    if (node < 0 || share < leastShare)
      continue;
    // A turn is to the likelier child or to the other, as the layout has them.
    const Split &split = forest.splits[node];
    bool isExchanged = split.leftShare < 0.5F;
    stack.push_back({split.left, length + 1, mix((2 * hash) + isExchanged),
                     share * split.leftShare});
    stack.push_back({split.right, length + 1, mix((2 * hash) + !isExchanged),
                     share * (1 - split.leftShare)});
  }
  Fingerprint signs = {};
  for (size_t bit = 0; bit < votes.size(); ++bit)
    signs[bit / 64] |= uint64_t{votes[bit] > 0} << (bit % 64);
  return signs;
}

/// How many of the 64 chunks of two bits put the trees in different buckets.
static int countDifferences(const Fingerprint &one, const Fingerprint &other) {
  int count = 0;
  for (size_t word = 0; word < one.size(); ++word) {
    uint64_t bits = one[word] ^ other[word];
    count += std::popcount((bits | bits >> 1) & 0x5555555555555555);
  }
  return count;
}

std::vector<int32_t> trigon::runtime::orderBySimilarity(const Forest &forest) {
  std::vector<Fingerprint> prints;
  prints.reserve(forest.trees.size());
  for (const Tree &tree : forest.trees)
    prints.push_back(computeSimHash(forest, tree));
  std::vector<int32_t> order(forest.trees.size());
  std::iota(order.begin(), order.end(), 0);
  auto getOutput = [&](int32_t tree) { return forest.treeOutputs[tree]; };
  std::ranges::sort(order, {}, [&](int32_t tree) {
    return std::pair(getOutput(tree), tree);
  });
  for (auto last = order.begin(); order.end() - last > 1; ++last) {
    auto end = last + 1 + std::min(candidates, order.end() - last - 1);
    std::iter_swap(
        last + 1,
        std::ranges::min_element(last + 1, end, {}, [&](int32_t tree) {
          return std::pair(getOutput(tree),
                           countDifferences(prints[*last], prints[tree]));
        }));
  }
  return order;
}
