//===- Select.cpp - The k best of each row of a sweep ---------------------===//

#include "trigon/codegen/builder/Order.h"
#include "trigon/codegen/cpu/sort/Keys.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// The hardware's own prefetcher stops at the end of each page.
constexpr int64_t kPrefetchBytes = 4096;

namespace {
/// Only keys and columns are kept. The winners' values are computed once more,
/// which gives them their own bits.
class ScoredRows final : public KeyedRows {
public:
  ScoredRows(KernelBuilder &b, SweepOp op)
      : b(b), op(op), evaluator(b, op), extents(b.wrap(op.getRows())),
        columns(b.wrap(op.getColumns())), values(b.array(op.getOuts()[0])),
        indices(b.array(op.getOuts()[1])),
        direction(getDirection(op.getConsumer())) {
    key = getKeyType(b, values.getElementType());
    rows = product(b, extents);
    wanted = values.extents.back();
    longest = columns;
    if (!op.getSegments())
      return;
    bounds = b.array(op.getSegments()).data;
    Var most = b.var(0);
    b.forRange(0, rows, [&](Val row) { most = max(getLength(row), most); });
    longest = most;
  }

  Val getLength(const Val &row) override {
    if (bounds.isNull())
      return columns;
    Val begin = getBound(row);
    return max(getBound(row + 1) - begin, 0);
  }

  Keys load(const Val &row, const Lanes &column,
            const Activity &activity) override {
    Evaluator::Results score = evaluate(row, column, activity);
    return {getSortKey(direction, score[0]), getKept(score)};
  }

  /// Floats are compared as they are, which lets NaN through.
  Val screen(const Val &row, const Val &column, int64_t lanes,
             const Val &limit) override {
    Evaluator::Results score =
        evaluate(row, Lanes::consecutive(column), {lanes, {}});
    prefetchInputs(score[0]);
    if (!score[0].isFloat())
      return maskBits(
          intersect(getSortKey(direction, score[0]) <= limit, getKept(score)));
    bool rises = direction == Direction::Smallest;
    Val bound = getFloatOfKey(direction, limit);
    Val real = score[0].to(bound.getType());
    return maskBits(
        intersect(!(rises ? real > bound : real < bound), getKept(score)));
  }

  void write(const Val &row, const Val &first, const Val &count,
             GetResult getResult) override {
    b.forRange(0, count, [&](Val at) {
      Val column = getResult(at, 1, {});
      indices.row(row).store(first + at, column);
      Val value = evaluate(row, column.toIndex(), {})[0];
      values.row(row).store(first + at, value);
    });
  }

  void finish(const Val &row, const Val &count) override {
    b.forRange(count, wanted, [&](Val at) {
      indices.row(row).store(at, -1);
      values.row(row).store(at,
                            getPadding(b, direction, values.getElementType()));
    });
  }

private:
  Val getKept(const Evaluator::Results &score) {
    Value keep = op.getScore().front().getTerminator()->getOperand(1);
    return matchPattern(keep, m_One()) ? Val() : score[1];
  }

  Val getBound(const Val &row) {
    return min(max(bounds[row].toIndex(), 0), columns);
  }

  Evaluator::Results evaluate(const Val &row, Lanes column,
                              const Activity &activity) {
    if (!bounds.isNull())
      column.value = getBound(row) + column.value;
    auto arguments = llvm::to_vector_of<Lanes>(delinearize(row, extents));
    arguments.push_back(column);
    return evaluator.evaluate(op.getScore(), arguments, activity);
  }

  /// Fetches ahead in each array from which `score` loads a vector.
  void prefetchInputs(const Val &score) {
    SetVector<Operation *> sources;
    auto visit = [&](Value value) {
      Operation *source = value.getDefiningOp();
      if (source && isa<VectorType>(value.getType()))
        sources.insert(source);
    };
    visit(score.get());
    for (size_t next = 0; next < sources.size(); ++next) {
      llvm::for_each(sources[next]->getOperands(), visit);
      auto load = dyn_cast<LLVM::LoadOp>(sources[next]);
      if (!load || load.getAddr().getDefiningOp<LLVM::AllocaOp>())
        continue;
      Val loaded = b.wrap(load.getResult());
      int64_t bytes =
          loaded.getLanes() * getStorageBytes(loaded.getElementType());
      for (int64_t line = 0; line < bytes; line += 64)
        Ptr(b.wrap(load.getAddr()), b.i8).prefetch(kPrefetchBytes + line, 2);
    }
  }

  KernelBuilder &b;
  SweepOp op;
  Evaluator evaluator;
  SmallVector<Val> extents;
  Val columns;
  Array values, indices;
  Direction direction;
  Ptr bounds;
};
} // namespace

void cpu::emitSelect(KernelBuilder &b, SweepOp op, const Capabilities &cpu) {
  ScoredRows rows(b, op);
  b.ifThen(rows.wanted > 0, [&] {
    if (op.getMethod() == SelectMethod::Radix)
      orderByRadix(b, rows, cpu, op.getDigitBits());
    else
      orderByStream(b, rows, cpu);
  });
}
