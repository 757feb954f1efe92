//===- Strategies.cpp - Tahoe's four kernels ------------------------------===//
//
// Xie, Dong, Liu, Liu and Li, EuroSys 2021.
//
//   direct         a thread for each row, with nothing in shared memory
//   shared-data    a block for each row, whose threads share out the trees
//   shared-forest  a thread for each row, and the forest in shared memory
//   split-forest   the same for each slice of the forest
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/forest/Forests.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cuda;

namespace {
/// The nodes from some place on, in global or in shared memory.
struct Nodes {
  Ptr thresholds, flags, children;
  Val first;
};

/// A thread's sum for one row, which it holds until the output changes. All
/// sums are exact, so atomics give the same bits in any order.
struct Partial {
  explicit Partial(KernelBuilder &b) : sum(b.var(0, b.f64)), output(b.var(0)) {}

  Var sum, output;
};

class Tahoe {
public:
  explicit Tahoe(const Predictor &predictor);

  void runDirect();
  void runSharedData();
  /// For `shared-forest` and `split-forest`, of which the first has one slice.
  void runSlices();

private:
  using KeyOf = function_ref<Val(Val column)>;

  Val findLeaf(const Nodes &nodes, const Val &root, int64_t stride,
               KeyOf getKey) const;
  /// Takes a row down the tree at `position` of the layout.
  void visit(const Nodes &nodes, const Val &position, int64_t stride,
             const Val &row, KeyOf getKey, Partial &partial) const;
  void flush(const Val &row, Partial &partial) const;
  /// Stores all rows' keys by column, so that a warp's rows are neighbours.
  void transposeKeys();
  void visitAll(const Nodes &nodes, const Val &begin, const Val &end,
                const Val &row) const;
  Nodes stage(const Thread &thread, const Val &first, const Val &end) const;

  KernelBuilder &b;
  const Predictor &predictor;
  Nodes global;
  Ptr roots, numbers, keys;
  Val allTrees, flagShift, listsChildren;
};
} // namespace

Tahoe::Tahoe(const Predictor &predictor)
    : b(predictor.b), predictor(predictor),
      global{predictor.getPart(TRIGON_THRESHOLDS, predictor.keyType),
             predictor.getPart(TRIGON_NODE_FLAGS, b.i32),
             predictor.getPart(TRIGON_CHILDREN, b.i32), b.typed(0, b.index)},
      roots(predictor.getPart(TRIGON_ROOTS, b.i32)),
      numbers(predictor.getPart(TRIGON_TREE_NUMBERS, b.i32)),
      allTrees(predictor.getFact(TRIGON_TREES)),
      flagShift(predictor.getFact(TRIGON_FLAG_SHIFT)),
      listsChildren(predictor.getFact(TRIGON_LISTS_CHILDREN) != 0) {
  if (!predictor.recordsLeaves)
    launchEach(b, "clear", predictor.count * predictor.outputs,
               [&](Val sum) { predictor.sums.store(sum, 0); });
}

Val Tahoe::findLeaf(const Nodes &nodes, const Val &root, int64_t stride,
                    KeyOf getKey) const {
  Val flagMask = ((b.typed(1, b.index) << (8 << flagShift)) - 1).to(b.i32);
  Var place = b.var(0, b.i32), flags = b.var(0, b.i32);
  Var threshold = b.var(0, predictor.keyType);
  auto locate = [&] {
    return root - nodes.first + place.get().toIndex() * stride;
  };
  b.whileLoop(
      [&] {
        Val at = locate(), byte = at << flagShift;
        threshold = nodes.thresholds[at];
        flags = shiftRightUnsigned(nodes.flags[byte >> 2],
                                   (byte & 3).to(b.i32) * 8) &
                flagMask;
        return (flags & int64_t{TRIGON_IS_LEAF}) == 0;
      },
      [&] {
        Val column = shiftRightUnsigned(flags, int64_t{TRIGON_NODE_FLAG_BITS});
        Val isSecond = predictor.goesRight(getKey(column), column, threshold) ^
                       ((flags & int64_t{TRIGON_IS_EXCHANGED}) != 0);
        Val first = b.ifValue(
            listsChildren, [&] { return nodes.children[locate()]; },
            [&] { return 2 * place + 1; });
        place = first + isSecond.to(b.i32);
      });
  return threshold.get().to(b.i32);
}

void Tahoe::flush(const Val &row, Partial &partial) const {
  if (predictor.recordsLeaves)
    return;
  b.ifThen(partial.sum != 0, [&] {
    predictor.sums.atomicAdd(row * predictor.outputs + partial.output,
                             partial.sum);
  });
  partial.sum = 0;
}

void Tahoe::visit(const Nodes &nodes, const Val &position, int64_t stride,
                  const Val &row, KeyOf getKey, Partial &partial) const {
  Val tree = numbers[position].toIndex();
  b.ifThen(tree < predictor.trees, [&] {
    Val leaf = findLeaf(nodes, roots[position].toIndex(), stride, getKey);
    if (predictor.recordsLeaves)
      return predictor.recordLeaf(row, tree, leaf);
    Val firstOutput = predictor.treeOutputs[tree];
    b.forRange(0, predictor.width, [&](Val k) {
      b.ifThen(firstOutput + k != partial.output, [&] { flush(row, partial); });
      partial.output = firstOutput + k;
      partial.sum += predictor.leafValues[leaf.toIndex() * predictor.width + k];
    });
  });
}

void Tahoe::transposeKeys() {
  keys = allocate(b, predictor.keyType, {predictor.columns, predictor.count});
  launchEach(b, "keys", predictor.count, [&](Val row) {
    b.forRange(0, predictor.columns, [&](Val column) {
      keys.store(column * predictor.count + row,
                 predictor.getKeys(predictor.rows.row(row), column, 1));
    });
  });
}

void Tahoe::visitAll(const Nodes &nodes, const Val &begin, const Val &end,
                     const Val &row) const {
  Partial partial(b);
  auto getKey = [&](Val column) {
    return keys[column.toIndex() * predictor.count + row];
  };
  b.forRange(begin, end, [&](Val position) {
    visit(nodes, position, 1, row, getKey, partial);
  });
  flush(row, partial);
}

void Tahoe::runDirect() {
  transposeKeys();
  launchEach(b, "direct", predictor.count,
             [&](Val row) { visitAll(global, 0, allTrees, row); });
}

void Tahoe::runSharedData() {
  constexpr int64_t kBlocksPerMultiprocessor = 32;
  Val blocks = min(predictor.count, b.workers() * kBlocksPerMultiprocessor);
  launch(
      b, {"shared_data", blocks, {.resident = 4}}, [&](const Thread &thread) {
        Ptr staged = thread.shared(predictor.keyType,
                                   int64_t{TRIGON_SHARED_ROW_BYTES} /
                                       getStorageBytes(predictor.keyType));
        b.forRange(thread.block, predictor.count, thread.blocks, [&](Val row) {
          b.forRange(thread.inBlock, predictor.columns, thread.threads,
                     [&](Val column) {
                       staged.store(column,
                                    predictor.getKeys(predictor.rows.row(row),
                                                      column, 1));
                     });
          thread.syncBlock();
          Partial partial(b);
          b.forRange(thread.inBlock, allTrees, thread.threads,
                     [&](Val position) {
                       visit(
                           global, position, TRIGON_INTERLEAVED_TREES, row,
                           [&](Val column) { return staged[column]; }, partial);
                     });
          if (!predictor.recordsLeaves) {
            // The lanes that agree with the first on their output add up.
            Val agrees = partial.output == thread.shuffle(partial.output, 0);
            Val total = thread.reduceWarp(select(agrees, partial.sum, 0),
                                          [](Val x, Val y) { return x + y; });
            partial.sum =
                select(thread.lane == 0, total, select(agrees, 0, partial.sum));
          }
          flush(row, partial);
          thread.syncBlock();
        });
      });
}

Nodes Tahoe::stage(const Thread &thread, const Val &first,
                   const Val &end) const {
  Ptr next = thread.shared(b.i32, int64_t{TRIGON_SHARED_FOREST_BYTES} / 4);
  auto copy = [&](const Ptr &array, const Val &placeBytes) {
    Ptr source = array.as(b.i32) + ((first * placeBytes) >> 2), target = next;
    Val words = ((end - first) * placeBytes) >> 2;
    b.forRange(thread.inBlock, words, thread.threads,
               [&](Val word) { target.store(word, source[word]); });
    next = next + words;
    return target.as(array.getElementType());
  };
  Nodes staged{copy(global.thresholds, getStorageBytes(predictor.keyType)),
               copy(global.flags, b.typed(1, b.index) << flagShift),
               copy(global.children, select(listsChildren, 4, 0)), first};
  thread.syncBlock();
  return staged;
}

void Tahoe::runSlices() {
  constexpr int64_t kResidentBlocks = 4;
  transposeKeys();
  Ptr slices = predictor.getPart(TRIGON_SLICES, b.i32);
  Val sliceCount = predictor.getFact(TRIGON_SLICE_COUNT);
  // The rows are shared out too, until the device is full.
  Val tiles = min(ceilDiv(predictor.count, kBlockThreads),
                  ceilDiv(b.workers() * kResidentBlocks, max(sliceCount, 1)));
  launch(b, {"slices", sliceCount * tiles}, [&](const Thread &thread) {
    SmallVector<Val> at = delinearize(thread.block, {sliceCount, tiles});
    Val begin = slices[at[0]].toIndex(), end = slices[at[0] + 1].toIndex();
    Nodes staged = stage(thread, roots[begin].toIndex(), roots[end].toIndex());
    b.forRange(at[1] * thread.threads + thread.inBlock, predictor.count,
               tiles * thread.threads,
               [&](Val row) { visitAll(staged, begin, end, row); });
  });
}

void cuda::emitPrediction(Executor &executor, PredictOp op) {
  Predictor predictor(executor, op);
  Tahoe tahoe(predictor);
  if (op.getStrategy() == ForestStrategy::Direct)
    tahoe.runDirect();
  else if (op.getStrategy() == ForestStrategy::SharedData)
    tahoe.runSharedData();
  else
    tahoe.runSlices();
  predictor.finish();
}
