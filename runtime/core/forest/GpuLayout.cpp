//===- GpuLayout.cpp - Tahoe's format -------------------------------------===//
//
// Xie, Dong, Liu, Liu and Li, EuroSys 2021. The likelier child of each node is
// put first, so that threads in different trees tend to read neighbouring
// places. Flags take as few bytes as the columns allow.
//
//===----------------------------------------------------------------------===//

#include "trigon/runtime/core/Failure.h"
#include "trigon/runtime/core/forest/Forest.h"

#include <algorithm>
#include <numeric>
#include <utility>

using namespace trigon::runtime;

/// Full trees may take this many times the places of their nodes.
constexpr int64_t mostPadding = 2;
constexpr int32_t mostPaddedDepth = 20;

GpuShape::GpuShape(const Forest &forest, int64_t keyBytes) {
  int64_t nodes = 0, padded = 0;
  for (const Tree &tree : forest.trees) {
    nodes += tree.getNodes();
    padded += int64_t{2} << std::min(tree.depth, mostPaddedDepth);
    listsChildren |= tree.depth > mostPaddedDepth;
  }
  listsChildren |= padded > mostPadding * nodes;
  int64_t columns = forest.facts[TRIGON_COLUMNS];
  int64_t flagValues = columns << TRIGON_NODE_FLAG_BITS;
  flagShift = flagValues <= 1 << 8 ? 0 : flagValues <= 1 << 16 ? 1 : 2;
  nodeBytes = keyBytes + (1 << flagShift) + (listsChildren ? 4 : 0);
  rowBytes = columns * keyBytes;
  for (const Tree &tree : forest.trees) {
    totalSize += getSize(tree);
    largestSize = std::max(largestSize, getSize(tree));
  }
}

int64_t GpuShape::getSize(const Tree &tree) const {
  // A tree's flags start on a word.
  int64_t places = listsChildren ? tree.getNodes() : int64_t{2} << tree.depth;
  return (places + 3) & -4;
}

std::string GpuShape::explainMisfit(TrigonStrategy strategy) const {
  auto compare = [](const char *what, int64_t needed, int64_t room) {
    return needed <= room ? ""
                          : concat(what, " takes ", needed, " bytes, but only ",
                                   room, " fit in shared memory");
  };
  if (strategy == TRIGON_SHARED_DATA)
    return compare("for 'shared-data' a row", rowBytes,
                   TRIGON_SHARED_ROW_BYTES);
  if (strategy == TRIGON_SHARED_FOREST)
    return compare("for 'shared-forest' the forest", totalSize * nodeBytes,
                   TRIGON_SHARED_FOREST_BYTES);
  if (strategy == TRIGON_SPLIT_FOREST)
    return compare("for 'split-forest' the largest tree",
                   largestSize * nodeBytes, TRIGON_SHARED_FOREST_BYTES);
  return "";
}

/// Writes a tree's place p at `root + p * stride`.
static void placeTree(Draft &draft, const GpuShape &shape, const Tree &tree,
                      int64_t root, int64_t stride, bool exchanges) {
  auto store = [&](TrigonForestPart part, int64_t place, int64_t bytes,
                   int64_t value) {
    std::memcpy(&draft.parts[part][(root + (place * stride)) * bytes], &value,
                bytes);
  };
  std::vector<std::pair<NodeRef, int64_t>> order = {{tree.root, 0}};
  for (size_t next = 0; next < order.size(); ++next) {
    auto [node, place] = order[next];
    int64_t key = ~node, flags = TRIGON_IS_LEAF;
    if (node >= 0) {
      const Split &split = draft.forest.splits[node];
      bool isExchanged = exchanges && split.leftShare < 0.5F;
      key = draft.getKey(split);
      flags = int64_t{split.column} << TRIGON_NODE_FLAG_BITS |
              (isExchanged ? TRIGON_IS_EXCHANGED : 0);
      int64_t child = shape.listsChildren ? std::ssize(order) : (2 * place) + 1;
      if (shape.listsChildren)
        store(TRIGON_CHILDREN, place, 4, child);
      order.emplace_back(isExchanged ? split.right : split.left, child);
      order.emplace_back(isExchanged ? split.left : split.right, child + 1);
    }
    store(TRIGON_THRESHOLDS, place, draft.keyBytes, key);
    store(TRIGON_NODE_FLAGS, place, 1 << shape.flagShift, flags);
  }
}

void trigon::runtime::draftForGpu(Draft &draft, bool interleaves,
                                  int64_t kept) {
  const Forest &forest = draft.forest;
  GpuShape shape(forest, draft.keyBytes);
  std::vector<int32_t> order(forest.trees.size());
  std::iota(order.begin(), order.end(), 0);
  if (!(kept & TRIGON_KEEPS_TREES))
    order = orderBySimilarity(forest);
  draft.appendAll(TRIGON_TREE_NUMBERS, order);

  int32_t stride = interleaves ? TRIGON_INTERLEAVED_TREES : 1;
  int64_t end = 0, sliceStart = 0;
  for (int32_t first = 0; first < std::ssize(order); first += stride) {
    auto group = std::span(order).subspan(
        first, std::min<size_t>(stride, order.size() - first));
    int64_t size = 0;
    for (int32_t tree : group)
      size = std::max(size, shape.getSize(forest.trees[tree]));
    int64_t root = std::exchange(end, end + (size * stride));
    if (end > INT32_MAX)
      fail(TRIGON_VARIANT_ERROR, "the padded trees would have 2^31 nodes");
    if (first == 0 || end - sliceStart > shape.getCapacity()) {
      draft.append(TRIGON_SLICES, first);
      ++draft.facts[TRIGON_SLICE_COUNT];
      sliceStart = root;
    }
    draft.parts[TRIGON_THRESHOLDS].resize(end * draft.keyBytes);
    draft.parts[TRIGON_NODE_FLAGS].resize(end << shape.flagShift);
    draft.parts[TRIGON_CHILDREN].resize(shape.listsChildren ? end * 4 : 0);
    for (int32_t tree : group) {
      draft.append(TRIGON_ROOTS, static_cast<int32_t>(root));
      placeTree(draft, shape, forest.trees[tree], root++, stride,
                !(kept & TRIGON_KEEPS_NODES));
    }
  }
  draft.append(TRIGON_ROOTS, static_cast<int32_t>(end));
  draft.append(TRIGON_SLICES, static_cast<int32_t>(order.size()));
  draft.facts[TRIGON_FLAG_SHIFT] = shape.flagShift;
  draft.facts[TRIGON_LISTS_CHILDREN] = shape.listsChildren;
}
