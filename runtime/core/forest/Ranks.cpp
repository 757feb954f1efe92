//===- Ranks.cpp - A forest as tests of bytes -----------------------------===//
//
// A numeric column becomes its rank among its thresholds, with a byte for each
// 255 of them. A categorical one becomes a bit for each of its sets. A tree of
// over 255 leaves is cut into pieces.
//
//===----------------------------------------------------------------------===//

#include "trigon/runtime/core/Failure.h"
#include "trigon/runtime/core/forest/Forest.h"

#include <algorithm>

using namespace trigon::runtime;

/// A byte tells this many thresholds apart, and holds this many exits and the
/// place of the rows that are elsewhere.
constexpr int64_t most = 255;
constexpr int64_t pivots = 16;
/// It is inverted in each byte of a row, since AVX2 compares only signed bytes.
constexpr uint8_t signBit = 0x80;

namespace {
class Ranks {
public:
  explicit Ranks(Draft &draft) : draft(draft), forest(draft.forest) {}

  void addRankers();
  void addPieces(int32_t tree);

private:
  void addRanker(int32_t column, int64_t planes, TrigonForestPart table);
  TrigonTest getTest(const Split &split, size_t low, size_t middle) const;
  /// Counts each split's exits, and marks the roots of pieces.
  void cut(const Tree &tree);
  /// Gives the piece's exits from the left.
  std::vector<NodeRef> addTests(NodeRef root);
  void addExits(const std::vector<NodeRef> &exits);

  Draft &draft;
  const Forest &forest;
  /// For each column: its distinct keys in order, and its first byte.
  std::vector<std::vector<int64_t>> keys;
  std::vector<int64_t> firstBytes;
  std::vector<uint8_t> exitCounts = std::vector<uint8_t>(forest.splits.size());
  std::vector<bool> startsPiece = std::vector<bool>(forest.splits.size());
  int32_t tests = 0, exitTotal = 0;
};
} // namespace

void Ranks::addRanker(int32_t column, int64_t planes, TrigonForestPart table) {
  int64_t &bytes = draft.facts[TRIGON_ROW_BYTES];
  size_t start = draft.parts[table].size();
  if (start > INT32_MAX || bytes + planes >= INT32_MAX / TRIGON_RANKED_ROWS)
    fail(TRIGON_VARIANT_ERROR, "the tables of 'ranked' would exceed 2 GiB");
  draft.append(TRIGON_RANKERS, TrigonRanker{column, static_cast<int32_t>(bytes),
                                            static_cast<int32_t>(planes),
                                            static_cast<int32_t>(start)});
  bytes += std::max<int64_t>(planes, 1);
  ++draft.facts[TRIGON_RANKER_COUNT];
}

void Ranks::addRankers() {
  keys.resize(forest.facts[TRIGON_COLUMNS]);
  for (const Split &split : forest.splits)
    keys[split.column].push_back(draft.getKey(split));
  for (int32_t column = 0; std::vector<int64_t> &own : keys) {
    std::ranges::sort(own);
    own.erase(std::ranges::unique(own).begin(), own.end());
    firstBytes.push_back(draft.facts[TRIGON_ROW_BYTES]);
    int64_t count = std::ssize(own);
    if (column >= forest.facts[TRIGON_NUMERIC_COLUMNS]) {
      // A bit for each set.
      int64_t planes = (count + 7) / 8;
      addRanker(column, planes, TRIGON_PLANES);
      for (int32_t code = 0; code < forest.columnCategories[column] + 2;
           ++code) {
        std::vector<uint8_t> bits(planes, signBit);
        for (int64_t set = 0; set < count; ++set)
          bits[set / 8] ^= forest.goesRight(own[set], code) << (set % 8);
        draft.appendAll(TRIGON_PLANES, bits);
      }
      count = 0;
    }
    for (int64_t first = 0; first < count; first += most) {
      auto append = [&](int64_t rank) {
        draft.appendKey(TRIGON_CUTS, rank < most && first + rank < count
                                         ? own[first + rank]
                                         : draft.getHighestKey());
      };
      addRanker(column, 0, TRIGON_CUTS);
      for (int64_t pivot = 1; pivot <= pivots; ++pivot)
        append((pivot * pivots) - 1);
      for (int64_t rank = 0; rank <= most; ++rank)
        append(rank);
    }
    ++column;
  }
}

TrigonTest Ranks::getTest(const Split &split, size_t low, size_t middle) const {
  auto repeat = [](size_t byte) {
    return static_cast<uint32_t>(byte * 0x01010101);
  };
  const std::vector<int64_t> &own = keys[split.column];
  int64_t rank =
      std::ranges::lower_bound(own, draft.getKey(split)) - own.begin();
  bool isSet = forest.isCategorical(split);
  int64_t byte = firstBytes[split.column] + (rank / (isSet ? 8 : most));
  int64_t mask = isSet ? 1 << (rank % 8) : 0xFF;
  int64_t limit = !isSet ? (rank % most) ^ signBit : mask == signBit ? 0xFF : 0;
  return {static_cast<uint32_t>(byte * TRIGON_RANKED_ROWS), repeat(mask),
          repeat(limit), repeat(low), repeat(middle)};
}

void Ranks::cut(const Tree &tree) {
  auto count = [&](NodeRef node) {
    return node < 0 || startsPiece[node] ? 1 : exitCounts[node];
  };
  for (NodeRef node = tree.firstSplit + tree.splits;
       node-- > tree.firstSplit;) {
    const Split &split = forest.splits[node];
    if (count(split.left) + count(split.right) > most)
      startsPiece[count(split.left) > count(split.right) ? split.left
                                                         : split.right] = true;
    // The smaller side may be full too.
    if (count(split.left) + count(split.right) > most)
      startsPiece[count(split.left) > 1 ? split.left : split.right] = true;
    exitCounts[node] = count(split.left) + count(split.right);
  }
}

std::vector<NodeRef> Ranks::addTests(NodeRef root) {
  std::vector<NodeRef> exits, stack = {root};
  auto isExit = [&](NodeRef node) {
    return node < 0 || (node != root && startsPiece[node]);
  };
  while (!stack.empty()) {
    NodeRef node = stack.back();
    stack.pop_back();
    if (isExit(node)) {
      exits.push_back(node);
      continue;
    }
    const Split &split = forest.splits[node];
    size_t onLeft = isExit(split.left) ? 1 : exitCounts[split.left];
    draft.append(TRIGON_TESTS,
                 getTest(split, exits.size(), exits.size() + onLeft));
    ++tests;
    stack.insert(stack.end(), {split.right, split.left});
  }
  return exits;
}

void Ranks::addExits(const std::vector<NodeRef> &exits) {
  int64_t width = forest.facts[TRIGON_LEAF_WIDTH];
  for (NodeRef node : exits)
    draft.append(TRIGON_EXIT_LEAVES, node < 0 ? ~node : -1);
  for (int64_t output = 0; output < width; ++output)
    for (NodeRef node : exits)
      draft.append(TRIGON_EXIT_VALUES,
                   node < 0 ? forest.leafValues[(~node * width) + output]
                            : 0.0);
  exitTotal += static_cast<int32_t>(exits.size());
}

void Ranks::addPieces(int32_t tree) {
  struct Pending {
    NodeRef root;
    int32_t depth, entry;
  };
  cut(forest.trees[tree]);
  std::vector<Pending> stack = {{forest.trees[tree].root, 0, 0}};
  while (!stack.empty()) {
    auto [root, depth, entry] = stack.back();
    stack.pop_back();
    int32_t firstTest = tests;
    std::vector<NodeRef> exits = addTests(root);
    for (int32_t exit = 0; exit < std::ssize(exits); ++exit)
      if (exits[exit] >= 0)
        stack.push_back({exits[exit], depth + 1, exit});
    draft.append(TRIGON_PIECES_OF_TREES,
                 TrigonPiece{firstTest, tests, exitTotal,
                             static_cast<int32_t>(exits.size()), tree, depth,
                             entry});
    // The last is for the rows that never entered.
    exits.push_back(0);
    addExits(exits);
    ++draft.facts[TRIGON_PIECE_COUNT];
    int64_t &deepest = draft.facts[TRIGON_PIECE_DEPTH];
    deepest = std::max<int64_t>(deepest, depth + 1);
  }
}

void trigon::runtime::draftRanks(Draft &draft) {
  Ranks ranks(draft);
  ranks.addRankers();
  for (int32_t tree = 0; tree < std::ssize(draft.forest.trees); ++tree)
    ranks.addPieces(tree);
}
