//===- Forest.cpp - A checked model and its layouts -----------------------===//

#include "trigon/runtime/core/forest/Forest.h"

#include <algorithm>
#include <bit>
#include <cmath>

using namespace trigon::runtime;

Forest::Forest(const TrigonModel &model) {
  facts[TRIGON_LEAF_WIDTH] =
      model.flags & TRIGON_HAS_VECTOR_LEAVES ? model.outputs : 1;
  normalize(model, *this);
  bases.assign(model.bases, model.bases + model.outputs);
  roundOffsets.assign(model.roundOffsets,
                      model.roundOffsets + model.rounds + 1);
  treeOutputs.assign(model.treeOutputs, model.treeOutputs + model.trees);
  facts[TRIGON_FEATURES] = model.features;
  facts[TRIGON_TREES] = model.trees;
  facts[TRIGON_ROUNDS] = model.rounds;
  facts[TRIGON_SUMS] = model.outputs;
  facts[TRIGON_OUTPUTS] = model.link == TRIGON_ARGMAX          ? 1
                          : model.link == TRIGON_BOTH_SIGMOIDS ? 2
                                                               : model.outputs;
  facts[TRIGON_FOREST_KIND] =
      model.flags & TRIGON_HAS_LINEAR_LEAVES ? 2 : int{distinctSets > 0};
  facts[TRIGON_MEAN_DEPTH] = static_cast<int64_t>(std::ceil(
      expectedSteps / std::max(static_cast<double>(model.trees), 1.0)));
  facts[TRIGON_LINK] = model.link;
  facts[TRIGON_SCALE] = std::bit_cast<int64_t>(model.scale);
  facts[TRIGON_MODEL_FLAGS] = model.flags;
}

Draft::Draft(const Forest &forest, int64_t keyBytes)
    : forest(forest), keyBytes(keyBytes), facts(forest.facts) {
  appendAll(TRIGON_COLUMN_FEATURES, forest.columnFeatures);
  appendAll(TRIGON_COLUMN_FLAGS, forest.columnFlags);
  appendAll(TRIGON_COLUMN_CATEGORIES, forest.columnCategories);
  appendAll(TRIGON_SETS, forest.sets);
  appendAll(TRIGON_LEAF_VALUES, forest.leafValues);
  appendAll(TRIGON_LEAF_IDS, forest.leafIds);
  appendAll(TRIGON_TERM_OFFSETS, forest.termOffsets);
  appendAll(TRIGON_TERMS, forest.terms);
  appendAll(TRIGON_BASES, forest.bases);
  appendAll(TRIGON_TREE_OUTPUTS, forest.treeOutputs);
}

void Draft::appendKey(TrigonForestPart part, int64_t key) {
  if (keyBytes == 8)
    append(part, key);
  else
    append(part, static_cast<int32_t>(key));
}

/// As the kernels' `getSortKey`.
template <typename Integer, typename Real>
static Integer getSortKey(Real value) {
  auto magnitude = std::bit_cast<Integer>(std::abs(value));
  return value < 0 ? -magnitude : magnitude;
}

int64_t Draft::getKey(const Split &split) const {
  if (forest.isCategorical(split))
    return static_cast<int64_t>(split.threshold);
  if (keyBytes == 8)
    return getSortKey<int64_t>(split.threshold);
  // Rounded down, a threshold parts the floats where it did.
  auto nearest = static_cast<float>(split.threshold);
  return getSortKey<int32_t>(nearest) - (nearest > split.threshold);
}

void trigon::runtime::draftNodes(Draft &draft) {
  const Forest &forest = draft.forest;
  int32_t root = 0;
  for (const Tree &tree : forest.trees) {
    draft.append(TRIGON_ROOTS, root);
    // Level by level, so that the nodes which most rows pass lie together.
    std::vector<NodeRef> order = {tree.root};
    for (int32_t next = 0; next < std::ssize(order); ++next) {
      NodeRef node = order[next];
      draft.append(TRIGON_NODE_LEAVES, ~node);
      if (node < 0) {
        draft.appendKey(TRIGON_NODES, draft.getHighestKey());
        draft.append(TRIGON_NODES, std::array{0, root + next});
        continue;
      }
      const Split &split = forest.splits[node];
      draft.appendKey(TRIGON_NODES, draft.getKey(split));
      draft.append(
          TRIGON_NODES,
          std::array{split.column, root + static_cast<int32_t>(order.size())});
      order.insert(order.end(), {split.left, split.right});
    }
    root += static_cast<int32_t>(order.size());
  }
}

ForestLayout &Forest::layOut(TrigonForestLayout kind, int64_t keyBytes,
                             int64_t kept) {
  std::array<int64_t, 3> key = {kind, keyBytes, kept};
  if (auto found = layouts.find(key); found != layouts.end())
    return found->second;
  Draft draft(*this, keyBytes);
  if (kind == TRIGON_NODES_LAYOUT)
    draftNodes(draft);
  else if (kind == TRIGON_RANKS_LAYOUT)
    draftRanks(draft);
  else
    draftForGpu(draft, kind == TRIGON_INTERLEAVED_LAYOUT, kept);

  ForestLayout layout{
      .facts = draft.facts, .forest = this, .keyBytes = keyBytes};
  int64_t size = 0;
  for (size_t part = 0; part < draft.parts.size(); ++part) {
    layout.offsets[part] = size;
    size +=
        (std::ssize(draft.parts[part]) + TRIGON_ALIGNMENT) & -TRIGON_ALIGNMENT;
  }
  layout.bytes = std::make_shared<Buffer>(createClosedPool()->allocate(size));
  auto *bytes = static_cast<std::byte *>(layout.bytes->address());
  for (size_t part = 0; part < draft.parts.size(); ++part)
    std::ranges::copy(draft.parts[part], bytes + layout.offsets[part]);
  return layouts[key] = std::move(layout);
}

int64_t Forest::countBytes() const {
  auto count = [](const auto &...arrays) {
    return (std::span(arrays).size_bytes() + ...);
  };
  size_t bytes =
      count(trees, splits, leafIds, sets, leafValues, terms, termOffsets);
  for (const auto &[key, layout] : layouts)
    bytes += layout.bytes->size();
  return static_cast<int64_t>(bytes);
}
