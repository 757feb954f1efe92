//===- Normalize.cpp - From a trainer's nodes to columns ------------------===//

#include "trigon/runtime/core/Failure.h"
#include "trigon/runtime/core/forest/Forest.h"

#include <algorithm>
#include <cmath>

using namespace trigon::runtime;

constexpr int64_t mostCategories = 1 << 24;

template <typename... Parts>
[[noreturn]] static void refuse(const Parts &...parts) {
  fail(TRIGON_INVALID_ARGUMENT, "the model is corrupt: ", parts...);
}

static bool isWholeBelow(double number, int64_t end) {
  return number >= 0 && number < static_cast<double>(end) &&
         number == std::floor(number);
}

/// The largest `double` that rounds to a `float` of at most `threshold`.
static double widen(double threshold) {
  auto below = static_cast<float>(threshold);
  if (below > threshold)
    below = std::nextafter(below, -INFINITY);
  if (std::isinf(below))
    return below;
  float above = std::nextafter(below, INFINITY);
  double middle = (below + (std::isinf(above) ? 0x1p128 : double{above})) / 2;
  return static_cast<float>(middle) == below
             ? middle
             : std::nextafter(middle, -HUGE_VAL);
}

namespace {
class Normalizer {
public:
  Normalizer(const TrigonModel &model, Forest &forest)
      : model(model), forest(forest) {}

  void addTree(int64_t number);
  void numberColumns();
  void quantizeLeaves();

private:
  /// Ordered so that the categorical ones come last.
  struct Column {
    bool isCategorical;
    int32_t feature, flags;
    auto operator<=>(const Column &) const = default;
  };
  struct Usage {
    int32_t firstNumber, categories = 0;
  };

  std::span<const double> getNumbers(const TrigonNode &node) const;
  NodeRef addLeaf(const TrigonNode &node);
  NodeRef addSplit(const TrigonNode &node);

  const TrigonModel &model;
  Forest &forest;
  /// A leaf of the layout `nodes` reads column 0, so that is always a number.
  std::map<Column, Usage> columns = {{{false, 0, 0}, {0}}};
  std::vector<std::pair<NodeRef, const TrigonNode *>> categorical;
};
} // namespace

std::span<const double> Normalizer::getNumbers(const TrigonNode &node) const {
  if (node.first < 0 || node.count < 0 ||
      node.first > model.numberCount - node.count)
    refuse("a node's values or categories are out of range");
  return {model.numbers + node.first, static_cast<size_t>(node.count)};
}

NodeRef Normalizer::addLeaf(const TrigonNode &node) {
  std::span<const double> numbers = getNumbers(node);
  int64_t width = forest.facts[TRIGON_LEAF_WIDTH];
  bool isLinear = model.flags & TRIGON_HAS_LINEAR_LEAVES;
  if (isLinear ? node.count < 2 || node.count % 2 : node.count != width)
    refuse("a leaf has ", node.count, " values");
  if (!std::ranges::all_of(numbers, [](double x) { return std::isfinite(x); }))
    refuse("a leaf's value is not finite");
  forest.leafValues.insert(forest.leafValues.end(), numbers.begin(),
                           numbers.begin() + width);
  if (isLinear) {
    for (size_t term = 2; term < numbers.size(); term += 2)
      if (!isWholeBelow(numbers[term], model.features))
        refuse("a linear leaf's feature is out of range");
    forest.terms.insert(forest.terms.end(), numbers.begin() + 1, numbers.end());
    forest.termOffsets.push_back(std::ssize(forest.terms));
  }
  forest.leafIds.push_back(node.id);
  return static_cast<NodeRef>(-std::ssize(forest.leafIds));
}

NodeRef Normalizer::addSplit(const TrigonNode &node) {
  if (node.feature < 0 || node.feature >= model.features)
    refuse("a node tests feature ", node.feature, " of ", model.features);
  bool isCategorical = node.flags & TRIGON_IS_CATEGORICAL;
  int32_t flags =
      node.flags & (TRIGON_MISSING_GOES_LEFT | TRIGON_ZERO_IS_MISSING);
  Column column{isCategorical, node.feature, isCategorical ? 0 : flags};
  Usage &usage =
      columns.try_emplace(column, Usage{static_cast<int32_t>(columns.size())})
          .first->second;
  auto number = static_cast<NodeRef>(forest.splits.size());
  double threshold = node.threshold;
  if (isCategorical) {
    for (double category : getNumbers(node)) {
      if (!isWholeBelow(category, mostCategories))
        fail(TRIGON_INVALID_ARGUMENT,
             "categories must be whole numbers from 0 to 2^24 - 1");
      usage.categories =
          std::max(usage.categories, static_cast<int32_t>(category) + 1);
    }
    categorical.emplace_back(number, &node);
  } else if (std::isnan(threshold)) {
    refuse("a threshold is NaN");
  } else if (model.flags & TRIGON_ROUNDS_ROWS) {
    threshold = widen(threshold);
  }
  forest.splits.push_back(
      {.column = usage.firstNumber, .threshold = threshold});
  return number;
}

void Normalizer::addTree(int64_t number) {
  std::span nodes(model.nodes + model.treeOffsets[number],
                  model.nodes + model.treeOffsets[number + 1]);
  struct Pending {
    int32_t node, depth;
    NodeRef parent;
    bool isRight;
    double share;
  };
  std::vector<Pending> stack = {{0, 0, -1, false, 1}};
  std::vector<bool> isSeen(nodes.size());
  auto getNode = [&](int32_t position) -> const TrigonNode & {
    if (position < 0 || position >= std::ssize(nodes))
      refuse("tree ", number, " has ", nodes.size(), " nodes, but a child ",
             position);
    return nodes[position];
  };
  Tree tree{.firstSplit = static_cast<int32_t>(forest.splits.size())};
  while (!stack.empty()) {
    Pending next = stack.back();
    stack.pop_back();
    const TrigonNode &node = getNode(next.node);
    if (isSeen[next.node])
      refuse("in tree ", number, ", node ", next.node,
             " is on a cycle or has two parents");
    isSeen[next.node] = true;
    NodeRef added = node.left < 0 ? addLeaf(node) : addSplit(node);
    if (next.parent < 0)
      tree.root = added;
    else
      (next.isRight ? forest.splits[next.parent].right
                    : forest.splits[next.parent].left) = added;
    tree.depth = std::max(tree.depth, next.depth);
    if (added < 0)
      continue;
    double left = getNode(node.left).cover;
    left /= left + getNode(node.right).cover;
    left = left >= 0 && left <= 1 ? left : 0.5;
    forest.splits[added].leftShare = static_cast<float>(left);
    forest.expectedSteps += next.share;
    ++tree.splits;
    stack.push_back(
        {node.right, next.depth + 1, added, true, next.share * (1 - left)});
    stack.push_back(
        {node.left, next.depth + 1, added, false, next.share * left});
  }
  forest.trees.push_back(tree);
}

void Normalizer::numberColumns() {
  std::vector<int32_t> numbers(columns.size());
  for (const auto &[column, usage] : columns) {
    numbers[usage.firstNumber] =
        static_cast<int32_t>(forest.facts[TRIGON_COLUMNS]++);
    forest.facts[TRIGON_NUMERIC_COLUMNS] += !column.isCategorical;
    forest.columnFeatures.push_back(column.feature);
    forest.columnFlags.push_back(column.isCategorical ? TRIGON_IS_CATEGORICAL
                                                      : column.flags);
    forest.columnCategories.push_back(usage.categories);
  }
  for (std::vector<int32_t> *array :
       {&forest.columnFeatures, &forest.columnFlags, &forest.columnCategories})
    array->resize(array->size() + TRIGON_COLUMN_LANES);
  for (Split &split : forest.splits)
    split.column = numbers[split.column];

  // A node that has no set reads the first word.
  forest.sets = {0};
  std::map<std::vector<uint32_t>, size_t> starts;
  for (auto [number, node] : categorical) {
    Split &split = forest.splits[number];
    int32_t missing = forest.columnCategories[split.column] + 1;
    std::vector<uint32_t> set((missing / 32) + 1);
    auto add = [&](int32_t code) { set[code / 32] |= 1U << (code % 32); };
    for (double category : getNumbers(*node))
      add(static_cast<int32_t>(category));
    if (!(node->flags & TRIGON_MISSING_GOES_LEFT))
      add(missing);
    auto [entry, isNew] = starts.try_emplace(set, forest.sets.size());
    if (isNew)
      forest.sets.insert(forest.sets.end(), set.begin(), set.end());
    if (forest.sets.size() > INT32_MAX / 32)
      fail(TRIGON_INVALID_ARGUMENT, "the model's sets of categories take over "
                                    "256 MiB; number the categories from 0");
    split.threshold = static_cast<double>(entry->second * 32);
  }
  forest.distinctSets = std::ssize(starts);
}

/// Rounds each value to a multiple of one quantum, so fine that the largest sum
/// just fits in 53 bits. Every sum of them is then exact, in any order.
void Normalizer::quantizeLeaves() {
  double largestSum = 0;
  auto next = forest.leafValues.begin();
  for (const Tree &tree : forest.trees) {
    auto end = next + ((tree.splits + 1) * forest.facts[TRIGON_LEAF_WIDTH]);
    double largest = 0;
    for (; next != end; ++next)
      largest = std::max(largest, std::abs(*next));
    largestSum += largest;
  }
  if (!std::isfinite(largestSum))
    refuse("the sum of its leaves overflows");
  if (largestSum == 0)
    return;
  int place = std::max(std::ilogb(largestSum) - 51, -1000);
  double quantum = std::ldexp(1, place);
  for (double &value : forest.leafValues)
    value = std::nearbyint(value / quantum) * quantum;
}

static void checkOffsets(const int64_t *offsets, int64_t count,
                         const char *of) {
  if (offsets[0] != 0 || !std::is_sorted(offsets, offsets + count + 1))
    refuse("the offsets of its ", of, " are out of order");
}

void trigon::runtime::normalize(const TrigonModel &model, Forest &forest) {
  constexpr int64_t mostNodes = 1 << 29;
  if (model.features < 1 || model.features > INT32_MAX || model.outputs < 1 ||
      model.trees < 0 || model.rounds < 0)
    refuse("it has ", model.features, " features, ", model.outputs,
           " outputs and ", model.trees, " trees");
  checkOffsets(model.treeOffsets, model.trees, "trees");
  checkOffsets(model.roundOffsets, model.rounds, "rounds");
  if (model.roundOffsets[model.rounds] != model.trees)
    refuse("its rounds do not add up to its ", model.trees, " trees");
  if (model.treeOffsets[model.trees] > mostNodes)
    fail(TRIGON_INVALID_ARGUMENT, "a forest has at most 2^29 nodes");
  bool isLinear = model.flags & TRIGON_HAS_LINEAR_LEAVES;
  int64_t width = forest.facts[TRIGON_LEAF_WIDTH];
  if (model.link < 0 || model.link > TRIGON_SIGNED_SQUARE ||
      (isLinear && width > 1) ||
      (model.link == TRIGON_BOTH_SIGMOIDS && model.outputs != 1))
    refuse("its link or its leaves do not suit its outputs");

  Normalizer normalizer(model, forest);
  forest.termOffsets = {0};
  for (int64_t tree = 0; tree < model.trees; ++tree) {
    if (int64_t output = model.treeOutputs[tree];
        output < 0 || output > model.outputs - width)
      refuse("tree ", tree, " adds to output ", output, " of ", model.outputs);
    normalizer.addTree(tree);
  }
  normalizer.numberColumns();
  if (!isLinear)
    normalizer.quantizeLeaves();
}
