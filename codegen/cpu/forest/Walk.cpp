//===- Walk.cpp - Many walks down trees at once ---------------------------===//
//
// A walk is one row in one tree. A task takes 16,384 at a time: many rows in
// one tree, which so stays in the cache, or one row in many trees. Each pass
// moves the unfinished walks down some levels, eight at once and with no
// branch, and drops those that have arrived. So the processor overlaps their
// loads, and a deep path holds up no other.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/forest/Forests.h"
#include "trigon/codegen/cpu/sort/Compress.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

constexpr int64_t kWalks = 16384, kInterleaved = 8;
/// A block's keys are read in order, and its rows at random.
constexpr int64_t kKeyBytes = 2 << 20, kRowBytes = 384 << 10;

namespace {
class Walker {
public:
  Walker(const Predictor &predictor, const Capabilities &cpu)
      : b(predictor.b), predictor(predictor), cpu(cpu),
        keyBytes(getStorageBytes(predictor.keyType)),
        nodes(predictor.getPart(TRIGON_NODES, b.i8)),
        roots(predictor.getPart(TRIGON_ROOTS, b.i32)),
        nodeLeaves(predictor.getPart(TRIGON_NODE_LEAVES, b.i32)),
        meanDepth(predictor.getFact(TRIGON_MEAN_DEPTH)),
        storesKeys(predictor.columns < meanDepth * predictor.trees),
        stride(
            select(storesKeys, predictor.columns, predictor.rows.extents[1])) {}

  void emit();

private:
  /// Takes the offset of a row, and a column.
  using KeyOf = function_ref<Val(Val, Val)>;

  Ptr locate(const Val &node) const {
    return nodes + node.toUnsigned(b.index) * (keyBytes + 8);
  }
  Val getColumn(const Ptr &node) const {
    return (node + keyBytes).as(b.i32)[0];
  }
  Val getChild(const Ptr &node) const { return (node + keyBytes).as(b.i32)[1]; }

  void start(const Val &firstTree, const Val &trees) const;
  void advance(const Val &count, const Val &steps, KeyOf getKey,
               const Val &fetched) const;
  void walkAll(const Val &walks) const;
  void collect(const Val &firstTree, const Val &trees) const;
  void runBlock() const;

  KernelBuilder &b;
  const Predictor &predictor;
  const Capabilities &cpu;
  int64_t keyBytes;
  Ptr nodes, roots, nodeLeaves;
  Val meanDepth;
  /// If a row has more columns than steps, each step makes its own key.
  Val storesKeys;
  /// Of the keys, or else of the rows.
  Val stride;

  /// The task's block of rows.
  Val firstRow, rows;
  Ptr keys;
  /// For each walk: its row's offset, and its node.
  Ptr rowOffsets, places;
  /// The unfinished walks. A pass turns those that arrive into -1.
  Ptr list;
};
} // namespace

/// Walks are numbered by row, and within that by tree.
void Walker::start(const Val &firstTree, const Val &trees) const {
  b.forRange(0, trees, [&](Val tree) {
    Val root = roots[firstTree + tree];
    b.forRange(0, rows, [&](Val row) {
      places.store(row * trees + tree, root);
      rowOffsets.store(row * trees + tree, (row * stride).to(b.i32));
    });
  });
}

/// Each group of walks prefetches `fetched` elements of the rows to come.
void Walker::advance(const Val &count, const Val &steps, KeyOf getKey,
                     const Val &fetched) const {
  b.forRange(0, count, kInterleaved, [&](Val first) {
    Ptr ahead =
        predictor.rows.row(firstRow + 4) + first / kInterleaved * fetched;
    b.forRange(0, fetched, 64 / keyBytes,
               [&](Val offset) { ahead.prefetch(offset, 2); });
    SmallVector<Val> offsets;
    SmallVector<Var> reached;
    for (int64_t lane : llvm::seq(kInterleaved)) {
      Val walk = (list + first)[lane];
      offsets.push_back(rowOffsets[walk].toIndex());
      reached.push_back(b.var(places[walk]));
    }
    b.forRange(0, steps, [&](Val) {
      for (auto [node, offset] : llvm::zip_equal(reached, offsets)) {
        Ptr own = locate(node);
        Val column = getColumn(own), threshold = own.as(predictor.keyType)[0];
        Val key = getKey(offset, column.toUnsigned(b.index));
        node = getChild(own) +
               predictor.goesRight(key, column, threshold).to(b.i32);
      }
    });
    for (auto [lane, node] : llvm::enumerate(reached)) {
      Val walk = (list + first)[lane];
      places.store(walk, node);
      (list + first)
          .store(lane, walk | -(getChild(locate(node)) == node).to(b.i32));
    }
  });
}

void Walker::walkAll(const Val &walks) const {
  b.forRange(0, walks, kLanes, [&](Val first) {
    list.store(first, b.iota(b.i32, kLanes) + first.to(b.i32));
  });
  Var count = b.var(walks), steps = b.var(meanDepth);
  // The first pass, if its walks read most lines of their rows.
  Val share = ceilDiv(rows * stride * kInterleaved, walks);
  Var fetched = b.var(
      select(share * keyBytes < meanDepth * (64 * kInterleaved), share, 0));
  b.whileLoop([&] { return count > 0; },
              [&] {
                // The last group is filled up with one of its own walks.
                list.store(count, list[count - 1].spread(kLanes));
                auto read = [&](Val offset, Val column) {
                  return (keys + offset)[column];
                };
                auto make = [&](Val offset, Val column) {
                  return predictor.getKeys(
                      predictor.rows.row(firstRow) + offset, column, 1);
                };
                b.ifThen(
                    storesKeys, [&] { advance(count, steps, read, 0); },
                    [&] { advance(count, steps, make, fetched); });
                Var kept = b.var(0);
                b.forRange(0, count, kLanes, [&](Val first) {
                  Val some = list.load(first, kLanes);
                  Val goesOn =
                      (some >= 0) & b.firstLanes(count - first, kLanes);
                  storeCompressed(cpu, list + kept, some, goesOn);
                  kept += countLanes(goesOn);
                });
                count = kept;
                fetched = 0;
                steps = max(meanDepth >> 2, 3);
              });
}

void Walker::collect(const Val &firstTree, const Val &trees) const {
  auto forLeaves = [&](function_ref<void(Val row, Val tree, Val leaf)> body) {
    b.forRange(0, rows, [&](Val row) {
      b.forRange(0, trees, [&](Val tree) {
        body(firstRow + row, firstTree + tree,
             nodeLeaves[places[row * trees + tree]]);
      });
    });
  };
  if (predictor.recordsLeaves)
    return forLeaves(std::bind_front(&Predictor::recordLeaf, &predictor));
  auto addToOneSum = [&] {
    b.forRange(0, rows, [&](Val row) {
      Var sum = b.var(predictor.sums[firstRow + row]);
      b.forRange(row * trees, (row + 1) * trees, [&](Val walk) {
        sum += predictor.leafValues[nodeLeaves[places[walk]]];
      });
      predictor.sums.store(firstRow + row, sum);
    });
  };
  b.ifThen(predictor.outputs == 1, addToOneSum, [&] {
    forLeaves([&](Val row, Val tree, Val leaf) {
      Ptr sums = predictor.sums +
                 (row * predictor.outputs + predictor.treeOutputs[tree]);
      Ptr values = predictor.leafValues + leaf.toIndex() * predictor.width;
      b.forRange(0, predictor.width,
                 [&](Val k) { sums.store(k, sums[k] + values[k]); });
    });
  });
}

void Walker::runBlock() const {
  b.ifThen(storesKeys,
           [&] { storeKeys(predictor, cpu, firstRow, rows, keys, stride); });
  if (!predictor.recordsLeaves)
    b.forRange(firstRow * predictor.outputs,
               (firstRow + rows) * predictor.outputs,
               [&](Val sum) { predictor.sums.store(sum, 0); });
  Val together = kWalks / rows;
  b.forRange(0, predictor.trees, together, [&](Val firstTree) {
    Val trees = min(predictor.trees - firstTree, together);
    start(firstTree, trees);
    walkAll(trees * rows);
    collect(firstTree, trees);
  });
}

void Walker::emit() {
  constexpr int64_t kLeastTaskWalks = 1024;
  Val fitting =
      min(max(select(storesKeys, kKeyBytes, kRowBytes) / keyBytes / stride, 1),
          kWalks);
  Val blocks = roundUp(ceilDiv(predictor.count, fitting), b.workers());
  Val blockRows =
      max(ceilDiv(predictor.count, max(blocks, 1)),
          min(ceilDiv(kLeastTaskWalks, max(predictor.trees, 1)), fitting));
  Layout scratch(b);
  std::pair<Ptr *, Layout::Field> arrays[] = {
      {&keys, scratch.add(predictor.keyType,
                          select(storesKeys, blockRows * stride, 0) + kLanes)},
      {&rowOffsets, scratch.add(b.i32, kWalks + kLanes)},
      {&places, scratch.add(b.i32, kWalks + kLanes)},
      {&list, scratch.add(b.i32, kWalks + kLanes)}};
  b.parallelFor(ceilDiv(predictor.count, blockRows), scratch.getBytes(),
                [&](Val task, Ptr bytes) {
                  for (auto &[array, field] : arrays)
                    *array = field.in(bytes);
                  firstRow = task * blockRows;
                  rows = min(predictor.count - firstRow, blockRows);
                  runBlock();
                });
}

void cpu::emitWalk(const Predictor &predictor, const Capabilities &cpu) {
  Walker(predictor, cpu).emit();
}
