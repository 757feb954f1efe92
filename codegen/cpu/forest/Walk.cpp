//===- Walk.cpp - Many walks down trees at once ---------------------------===//
//
// A walk is one row in one tree. A task takes 4,096 at a time: many rows in one
// tree, which so stays in the cache, or one row in many trees. Each pass moves
// every unfinished walk down a few levels with no branch, and drops those that
// have arrived. So the processor overlaps their loads, and a deep path holds up
// no other.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/forest/Forests.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

constexpr int64_t kWalks = 4096, kStepsPerPass = 3;
/// A block's keys stay in the second level of cache.
constexpr int64_t kBlockBytes = 384 << 10;

namespace {
class Walker {
public:
  explicit Walker(const Predictor &predictor)
      : b(predictor.b), predictor(predictor),
        nodes(predictor.getPart(TRIGON_NODES, b.i8)),
        roots(predictor.getPart(TRIGON_ROOTS, b.i32)),
        nodeLeaves(predictor.getPart(TRIGON_NODE_LEAVES, b.i32)),
        stride(getKeyStride(predictor)) {}

  void emit();

private:
  Val step(const Val &node, const Ptr &row) const;
  void walkAll(const Val &walks) const;
  void collect(const Val &firstTree, const Val &trees) const;

  KernelBuilder &b;
  const Predictor &predictor;
  Ptr nodes, roots, nodeLeaves;
  Val stride;

  /// The task's block of rows.
  Val firstRow, rows;
  Ptr keys;
  /// For each walk: its row's keys, and its node. Two lists of unfinished
  /// walks.
  Ptr rowOffsets, places, lists;
};
} // namespace

Val Walker::step(const Val &node, const Ptr &row) const {
  int64_t keyBytes = getStorageBytes(predictor.keyType);
  Ptr own = nodes + node.toUnsigned(b.index) * (keyBytes + 8);
  Ptr words = (own + keyBytes).as(b.i32);
  Val column = words[0], threshold = own.as(predictor.keyType)[0];
  Val key = row[column.toUnsigned(b.index)];
  return words[1] + predictor.goesRight(key, column, threshold).to(b.i32);
}

void Walker::walkAll(const Val &walks) const {
  b.forRange(0, walks, kLanes, [&](Val first) {
    lists.store(first, b.iota(b.i32, kLanes) + first.to(b.i32));
  });
  Var count = b.var(walks), side = b.var(0);
  b.whileLoop([&] { return count > 0; },
              [&] {
                Ptr list = lists + side;
                side = kWalks - side;
                Ptr unfinished = lists + side;
                Var kept = b.var(0);
                b.forRange(0, count, [&](Val position) {
                  Val walk = list[position], node = places[walk], last;
                  Ptr row = keys + rowOffsets[walk];
                  for (int64_t steps = 0; steps < kStepsPerPass; ++steps)
                    last = std::exchange(node, step(node, row));
                  places.store(walk, node);
                  unfinished.store(kept, walk);
                  kept += (node != last).toIndex();
                });
                count = kept;
              });
}

void Walker::collect(const Val &firstTree, const Val &trees) const {
  auto forLeaves = [&](function_ref<void(Val row, Val tree, Val leaf)> body) {
    b.forRange(0, trees, [&](Val tree) {
      b.forRange(0, rows, [&](Val row) {
        body(firstRow + row, firstTree + tree,
             nodeLeaves[places[tree * rows + row]]);
      });
    });
  };
  if (predictor.recordsLeaves)
    return forLeaves(std::bind_front(&Predictor::recordLeaf, &predictor));
  auto addAll = [&](const Val &width) {
    forLeaves([&](Val row, Val tree, Val leaf) {
      Ptr sums = predictor.sums +
                 (row * predictor.outputs + predictor.treeOutputs[tree]);
      Ptr values = predictor.leafValues + leaf.toIndex() * width;
      b.forRange(0, width, [&](Val k) { sums.store(k, sums[k] + values[k]); });
    });
  };
  b.ifThen(
      predictor.width == 1, [&] { addAll(1); },
      [&] { addAll(predictor.width); });
}

void Walker::emit() {
  constexpr int64_t kLeastTaskWalks = 1024;
  Val fitting = kBlockBytes / getStorageBytes(predictor.keyType) / stride;
  fitting = min(max(fitting, 1), kWalks);
  Val blocks = roundUp(ceilDiv(predictor.count, fitting), b.workers());
  Val blockRows =
      max(ceilDiv(predictor.count, max(blocks, 1)),
          min(ceilDiv(kLeastTaskWalks, max(predictor.trees, 1)), fitting));
  Layout scratch(b);
  std::pair<Ptr *, Layout::Field> arrays[] = {
      {&keys, scratch.add(predictor.keyType, blockRows * stride)},
      {&rowOffsets, scratch.add(b.i32, kWalks)},
      {&places, scratch.add(b.i32, kWalks)},
      {&lists, scratch.add(b.i32, 2 * kWalks)}};
  b.parallelFor(ceilDiv(predictor.count, blockRows), scratch.getBytes(),
                [&](Val task, Ptr bytes) {
                  for (auto &[array, field] : arrays)
                    *array = field.in(bytes);
                  firstRow = task * blockRows;
                  rows = min(predictor.count - firstRow, blockRows);
                  storeKeys(predictor, firstRow, rows, keys, stride);
                  if (!predictor.recordsLeaves)
                    b.forRange(firstRow * predictor.outputs,
                               (firstRow + rows) * predictor.outputs,
                               [&](Val sum) { predictor.sums.store(sum, 0); });
                  Val together = kWalks / rows;
                  b.forRange(0, predictor.trees, together, [&](Val firstTree) {
                    Val trees = min(predictor.trees - firstTree, together);
                    b.forRange(0, trees, [&](Val tree) {
                      Val root = roots[firstTree + tree];
                      b.forRange(0, rows, [&](Val row) {
                        places.store(tree * rows + row, root);
                        rowOffsets.store(tree * rows + row,
                                         (row * stride).to(b.i32));
                      });
                    });
                    walkAll(trees * rows);
                    collect(firstTree, trees);
                  });
                });
}

void cpu::emitWalk(const Predictor &predictor) { Walker(predictor).emit(); }
