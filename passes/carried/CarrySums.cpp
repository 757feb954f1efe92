//===- CarrySums.cpp - Sums by label that follow the labels' changes ------===//
//
//   if the sums are exact, and the last turn left them:
//     sums, counts = regroup(rows, labels, last labels, last sums, last counts)
//   else:
//     sums, counts = group_sum(rows, labels), histogram(labels)
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/carried/Loops.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

namespace {
/// What the loop carries. The groups are counted as the last turn had them.
enum Slot : uint8_t { kIsWarm, kIsExact, kGroups, kLabels, kSums, kCounts };
} // namespace

static bool sumsFloats(GroupSumOp op) {
  return isa<FloatType>(getElementTypeOrSelf(op.getInput()));
}

/// The histogram of a `group_mean`, or null.
static HistogramOp findCounts(GroupSumOp op) {
  Value groups = findDynamicSize(op.getOuts(), 0);
  int64_t known = op.getOuts().getType().getDimSize(0);
  for (Operation *user : op.getLabels().getUsers())
    if (auto counts = dyn_cast<HistogramOp>(user);
        counts && counts->getBlock() == op->getBlock() &&
        op->isBeforeInBlock(counts) &&
        counts.getOuts().getType().getDimSize(0) == known &&
        findDynamicSize(counts.getOuts(), 0) == groups)
      return counts;
  return nullptr;
}

static SmallVector<Type> getStateTypes(GroupSumOp op) {
  Builder b(op);
  ShapedType result = op.getOuts().getType();
  Type i64 = b.getI64Type();
  return {b.getI1Type(),
          b.getI1Type(),
          b.getIndexType(),
          op.getLabels().getType(),
          result.clone(sumsFloats(op) ? b.getF64Type() : i64),
          result.clone(result.getDimSize(0), i64)};
}

static Value addsExactly(ArrayBuilder &b, GroupSumOp op) {
  if (!sumsFloats(op))
    return b.constant(b.getBoolAttr(true));
  Value rows = op.getInput();
  Value width =
      op.getInput().getType().getRank() == 1 ? b.index(1) : b.extent(rows, 1);
  Value init = b.empty(width, b.getI1Type());
  Value columns =
      AddsExactlyOp::create(b, init.getType(), rows, init).getResult(0);
  auto score = [&](ValueRange at) { return Score{b.read(columns, at), {}}; };
  SweepOp all =
      b.sweep(Consumer::Min, width, b.empty({}, b.getI1Type()), score);
  return b.read(all.getResult(0), {});
}

static Values updateSums(GroupSumOp op, ValueRange state) {
  ArrayBuilder b(op);
  Value rows = op.getInput(), labels = op.getLabels();
  Values shape = b.extents(op.getOuts());
  Values outs{b.emptyOfType(state[kSums].getType(), shape),
              b.emptyOfType(state[kCounts].getType(), shape.front())};

  Scalar isWarm(b, state[kIsWarm]), groups(b, shape.front());
  Value isExact = buildIf(
      b, isWarm, [&] { return Values{state[kIsExact]}; },
      [&] { return Values{addsExactly(b, op)}; })[0];
  Values next = buildIf(
      b, isWarm & Scalar(b, isExact) & (groups == Scalar(b, state[kGroups])),
      [&]() -> Values {
        return RegroupOp::create(b, ValueRange(outs).getTypes(), rows, labels,
                                 state[kLabels], state[kSums], state[kCounts],
                                 outs)
            .getResults();
      },
      [&]() -> Values {
        auto sums =
            GroupSumOp::create(b, outs[0].getType(), rows, labels, outs[0]);
        auto counts =
            HistogramOp::create(b, outs[1].getType(), labels, outs[1]);
        return {sums.getResult(0), counts.getResult(0)};
      });

  Value result = next[0];
  if (Type element = getElementTypeOrSelf(op.getOuts());
      element != getElementTypeOrSelf(result))
    result = b.map(op.getOuts(), [&](ValueRange at) -> Value {
      return Scalar(b, b.read(next[0], at)).to(element);
    });
  if (HistogramOp counts = findCounts(op)) {
    counts.getResult(0).replaceAllUsesWith(next[1]);
    counts.erase();
  }
  op.getResult(0).replaceAllUsesWith(result);
  Value isStarted = b.constant(b.getBoolAttr(true));
  op.erase();
  return {isStarted, isExact, groups, labels, next[0], next[1]};
}

static void carrySums(GroupSumOp op) {
  for (Operation *loop : getLoopsAround(op)) {
    Dependence dependence = findMoving(loop);
    if (dependence.moves(op.getInput()))
      return remarkMissed(op, "Regroup",
                          "each turn sums every row: the rows change");
    if (!dependence.moves(op.getLabels()))
      continue;
    remarkPassed(op, "Regroup",
                 Twine("only the rows whose label has changed are summed") +
                     (sumsFloats(op) ? ", if their bits show that no sum is "
                                       "rounded in f64"
                                     : ""));
    return carryState(
        loop, op.getOperation(), getStateTypes(op),
        [&](Operation *, ValueRange state) { return updateSums(op, state); });
  }
}

namespace trigon {
#define GEN_PASS_DEF_CARRYSUMSPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct CarrySums : trigon::impl::CarrySumsPassBase<CarrySums> {
  void runOnOperation() final {
    for (GroupSumOp op : collect<GroupSumOp>(getOperation()))
      carrySums(op);
  }
};
} // namespace
