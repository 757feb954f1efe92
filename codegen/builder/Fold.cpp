//===- Fold.cpp - The one exact order of a metric's terms -----------------===//
//
// Term k goes to accumulator k mod 16, and the accumulators combine in a fixed
// tree. Every schedule here computes just that, so all give the same bits.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/builder/Evaluator.h"
#include "trigon/codegen/builder/Order.h"

#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace trigon;

/// One fold of several replicas, with a value for each of them at every step.
class Evaluator::Fold {
public:
  using Values = SmallVector<Val>;

  Fold(Evaluator &evaluator, FoldOp op, Frames frames, const Activity &activity)
      : evaluator(evaluator), b(evaluator.b), op(op), frames(frames),
        activity(activity),
        extent(evaluator.lookup(*frames.front(), op.getExtent()).value) {}

  Values emitAsVector() {
    SmallVector<Var> totals = start(kFoldAccumulators);
    b.forVectors(0, extent, kFoldAccumulators, [&](Val k, Val mask) {
      addTerm(totals, Lanes::consecutive(k), {kFoldAccumulators, mask}, mask);
    });
    return llvm::map_to_vector(totals, [&](const Var &total) {
      return reduceLanes(total, [&](Val lhs, Val rhs) {
        return combine(op.getCombiner(), lhs, rhs);
      });
    });
  }

  /// The part of the tree that holds terms `first`, `first + stride` and so on.
  /// Accumulators without terms hold the identity, and so are left out.
  Values emitSerially(Val first, int64_t stride) {
    SmallVector<Var> totals = startForLanes();
    if (stride == kFoldAccumulators) {
      // Spelled so that LLVM sees that the accumulator's number is fixed.
      Val accumulator = first & (stride - 1);
      b.forRange(0, ceilDiv(extent - first, stride), [&](Val turn) {
        addTerm(totals, turn * stride | accumulator, activity, {});
      });
    } else {
      b.forRange(first, min(first + 2 * stride, extent), stride, [&](Val half) {
        Values parts = emitSerially(half, 2 * stride);
        for (auto [total, part] : llvm::zip_equal(totals, parts))
          total = combine(op.getCombiner(), total, part);
      });
    }
    return llvm::map_to_vector(totals, std::mem_fn(&Var::get));
  }

  Values emitInOrder() {
    SmallVector<Var> totals = startForLanes();
    b.forRange(0, extent, [&](Val k) { addTerm(totals, k, activity, {}); });
    return llvm::map_to_vector(totals, std::mem_fn(&Var::get));
  }

  /// Few terms reach only a corner of the tree, and get code of their own.
  Values emitUnrolled() {
    constexpr int64_t kFewTerms = 4;
    SmallVector<Var> totals = startForLanes();
    auto emitWith = [&](int64_t count) {
      auto parts = llvm::map_to_vector(
          llvm::seq(count), [&](int64_t) { return startForLanes(); });
      if (count < kFoldAccumulators)
        b.ifThen(extent > 0, [&] { addTerms(parts, b.typed(0, b.index)); });
      else
        b.forRange(0, extent, count, [&](Val k) { addTerms(parts, k); });
      for (int64_t half = count / 2; half > 0; half /= 2)
        for (int64_t low : llvm::seq(half))
          for (auto [part, other] : llvm::zip(parts[low], parts[low + half]))
            part = combine(op.getCombiner(), part, other);
      for (auto [total, part] : llvm::zip(totals, parts.front()))
        total = part.get();
    };
    b.ifThen(
        extent <= kFewTerms, [&] { emitWith(kFewTerms); },
        [&] { emitWith(kFoldAccumulators); });
    return llvm::map_to_vector(totals, std::mem_fn(&Var::get));
  }

  Values emitShared(const FoldSchedule &schedule) {
    Values totals = emitSerially(schedule.accumulator, kFoldAccumulators);
    for (int64_t bit = kFoldAccumulators / 2; bit > 0; bit /= 2)
      for (Val &total : totals)
        total = combine(op.getCombiner(), total, schedule.exchange(total, bit));
    return totals;
  }

private:
  Var startOne(int64_t lanes) {
    return b.var(
        b.constant(getIdentity(op.getCombiner(), op.getType())).spread(lanes));
  }

  SmallVector<Var> start(int64_t lanes) {
    return llvm::map_to_vector(frames,
                               [&](Frame *) { return startOne(lanes); });
  }

  SmallVector<Var> startForLanes() {
    return llvm::map_to_vector(frames, [&](Frame *frame) {
      return startOne(evaluator.varies(op, *frame) ? activity.lanes : 1);
    });
  }

  /// Gives each of `parts` one term, from `k` on, while there are any.
  void addTerms(MutableArrayRef<SmallVector<Var>> parts, const Val &k) {
    addTerm(parts.front(), k, activity, {});
    if (parts.size() == 1)
      return;
    Val next = k + 1;
    b.ifThen(next < extent, [&] { addTerms(parts.drop_front(), next); });
  }

  /// Lanes outside `termMask` keep their totals.
  void addTerm(MutableArrayRef<Var> totals, const Lanes &k,
               const Activity &termActivity, const Val &termMask) {
    Block &body = op.getBody().front();
    for (Frame *frame : frames)
      (*frame)[body.getArgument(0)] = k;

    Value term = body.getTerminator()->getOperand(0);
    auto magnitude = term.getDefiningOp<math::AbsFOp>();
    auto product = (magnitude ? magnitude.getOperand() : term)
                       .getDefiningOp<arith::MulFOp>();
    bool isFused = op.getCombiner() == Combiner::Sum && !op.getInOrder() &&
                   product && product->getBlock() == &body;
    evaluator.emitBlock(body, frames, termActivity, [&](size_t replica) {
      Val before = totals[replica], after;
      auto get = [&](Value value) {
        return evaluator.lookup(*frames[replica], value)
            .widen(before.getLanes());
      };
      if (isFused) {
        Val lhs = get(product.getLhs()), rhs = get(product.getRhs());
        if (magnitude) {
          lhs = abs(lhs);
          rhs = abs(rhs);
        }
        after = fma(lhs, rhs, before);
      } else {
        after = combine(op.getCombiner(), before, get(term));
      }
      totals[replica] =
          termMask.isNull() ? after : select(termMask, after, before);
    });
  }

  Evaluator &evaluator;
  KernelBuilder &b;
  FoldOp op;
  Frames frames;
  Activity activity;
  Val extent;
};

void Evaluator::emitFold(FoldOp op, Frames frames, const Activity &activity) {
  FoldSchedule outer = schedule;
  llvm::SaveAndRestore inner(schedule.kind, FoldSchedule::Serial);
  Fold fold(*this, op, frames, activity);
  Fold::Values totals;
  if (op.getInOrder())
    totals = fold.emitInOrder();
  else if (outer.kind == FoldSchedule::Unrolled)
    totals = fold.emitUnrolled();
  else if (activity.lanes > 1 || outer.kind == FoldSchedule::Serial)
    totals = fold.emitSerially(b.typed(0, b.index), 1);
  else if (outer.kind == FoldSchedule::Vector)
    totals = fold.emitAsVector();
  else
    totals = fold.emitShared(outer);
  for (auto [frame, total] : llvm::zip_equal(frames, totals))
    (*frame)[op.getResult()] = withOneZero(total);
}
