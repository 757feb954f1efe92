//===- Sweeps.cpp - Selections, reductions and compactions as sweeps ------===//
//
// A sweep reads its input in a region, so the input no longer has to exist.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/fusion/Fusion.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::fusion;
using Values = ArrayBuilder::Values;

static Value readMask(ArrayBuilder &b, Value mask, ValueRange at) {
  return mask ? b.read(mask, at) : nullptr;
}

static Values toSweeps(ArrayBuilder &b, TopKOp topk) {
  Values space = b.extents(topk.getInput());
  Value segments = topk.getSegments();
  if (segments)
    space.insert(space.begin(), b.extent(topk.getOuts().front(), 0));
  auto score = [&](ValueRange at) {
    at = at.drop_front(segments ? 1 : 0);
    return Score{b.read(topk.getInput(), at), readMask(b, topk.getMask(), at)};
  };
  SweepOp sweep = b.select(topk.getDirection(), space, topk.getOuts(), score);
  if (segments)
    sweep.getSegmentsMutable().assign(segments);
  return sweep.getResults();
}

static Value reduceAxis(ArrayBuilder &b, Combiner combiner, Value input,
                        size_t axis, Value init) {
  Consumer consumer = combiner == Combiner::Sum   ? Consumer::Sum
                      : combiner == Combiner::Min ? Consumer::Min
                                                  : Consumer::Max;
  Values space = b.extents(input);
  std::rotate(space.begin() + axis, space.begin() + axis + 1, space.end());
  auto score = [&](ValueRange at) {
    Values subscripts = at.drop_back();
    subscripts.insert(subscripts.begin() + axis, at.back());
    return Score{b.read(input, subscripts), nullptr};
  };
  return b.sweep(consumer, space, init, score).getResult(0);
}

static Values toSweeps(ArrayBuilder &b, ReduceOp reduce) {
  Combiner combiner = reduce.getCombiner();
  Value input = reduce.getInput(), init = reduce.getOuts();
  if (std::optional<uint64_t> axis = reduce.getAxis())
    return {reduceAxis(b, combiner, input, *axis, init)};

  Values shape = b.extents(input);
  Type partial = getElementTypeOrSelf(init);
  if (shape.empty())
    return {b.map(init, [&](ValueRange) {
      return convertFloat(b, b.read(input, {}), partial);
    })};
  // A float sum is rounded once, at the end.
  if (combiner == Combiner::Sum && isa<FloatType>(partial))
    partial = b.getF64Type();
  for (shape.pop_back(); !shape.empty(); shape.pop_back())
    input =
        reduceAxis(b, combiner, input, shape.size(), b.empty(shape, partial));
  return {reduceAxis(b, combiner, input, 0, init)};
}

namespace {
/// Count, scan, allocate, fill: the kept entries of one row or of many.
class Compaction {
public:
  Compaction(ArrayBuilder &b, ValueRange space,
             function_ref<Score(ValueRange)> score);

  /// The entries' columns and, if there is a second type, their values.
  ValueRange fill(TypeRange types);

  /// How many entries precede a part of a row.
  Value getStart(Value row, Value part);

private:
  Value scanCounts(Value counts, Value tasks);

  ArrayBuilder &b;
  Values space, partsShape;
  function_ref<Score(ValueRange)> score;
  Value parts, bounds, total;
};
} // namespace

Compaction::Compaction(ArrayBuilder &b, ValueRange space,
                       function_ref<Score(ValueRange)> score)
    : b(b), space(space), partsShape(space), score(score) {
  Value rows = space.size() == 1 ? b.index(1) : space.front();
  parts = partsShape.back() = b.countParts(rows, space.back());
  Value tasks = b.createOrFold<arith::MulIOp>(rows, parts);
  Value init = b.empty(partsShape, b.getI64Type());
  bounds = scanCounts(b.sweep(Consumer::Count, space, init, score).getResult(0),
                      tasks);
  total =
      arith::IndexCastOp::create(b, b.getIndexType(), b.read(bounds, tasks));
}

/// A leading zero makes the scan exclusive, and its last entry the total.
Value Compaction::scanCounts(Value counts, Value tasks) {
  Type i64 = b.getI64Type();
  Value one = b.index(1);
  Value init = b.empty(b.createOrFold<arith::AddIOp>(tasks, one), i64);
  Value shifted = b.map(init, [&](ValueRange at) {
    Value isFirst =
        arith::CmpIOp::create(b, arith::CmpIPredicate::eq, at[0], b.index(0));
    auto branch = scf::IfOp::create(b, i64, isFirst, /*withElseRegion=*/true);
    OpBuilder::InsertionGuard guard(b);
    b.setInsertionPointToStart(branch.thenBlock());
    scf::YieldOp::create(b, b.constant(b.getZeroAttr(i64)));
    b.setInsertionPointToStart(branch.elseBlock());
    Value task = arith::SubIOp::create(b, at[0], one);
    Values subscripts{task};
    if (space.size() == 2)
      subscripts = {arith::DivUIOp::create(b, task, parts),
                    arith::RemUIOp::create(b, task, parts)};
    scf::YieldOp::create(b, b.read(counts, subscripts));
    return branch.getResult(0);
  });
  return ScanOp::create(b, init.getType(), shifted, init).getResult(0);
}

Value Compaction::getStart(Value row, Value part) {
  Value first = arith::MulIOp::create(b, row, parts);
  return b.read(bounds, arith::AddIOp::create(b, first, part).getResult());
}

ValueRange Compaction::fill(TypeRange types) {
  Value starts = b.map(b.empty(partsShape, b.getI64Type()), [&](ValueRange at) {
    return getStart(at.size() == 1 ? b.index(0) : at.front(), at.back());
  });
  Values outs;
  for (Type type : types)
    outs.push_back(b.emptyOfType(type, total));
  return b.sweep(Consumer::Fill, space, outs, score, starts).getResults();
}

static Value isAtMost(ArrayBuilder &b, Value value, Value radius) {
  if (isa<FloatType>(value.getType()))
    return arith::CmpFOp::create(b, arith::CmpFPredicate::OLE, value, radius);
  return arith::CmpIOp::create(b,
                               value.getType().isInteger(1)
                                   ? arith::CmpIPredicate::ule
                                   : arith::CmpIPredicate::sle,
                               value, radius);
}

static Values toSweeps(ArrayBuilder &b, WithinOp within) {
  auto score = [&](ValueRange at) {
    Score entry{b.read(within.getInput(), at),
                readMask(b, within.getMask(), at)};
    if (Value radius = within.getRadius()) {
      Value isNear = isAtMost(b, entry.value, radius);
      entry.keep =
          entry.keep ? arith::AndIOp::create(b, isNear, entry.keep) : isNear;
    }
    return entry;
  };
  Values space = b.extents(within.getInput());
  Compaction compaction(b, space, score);
  bool wantsValues = !within.getValues().use_empty();
  Values results = compaction.fill(
      TypeRange(within->getResults().slice(1, wantsValues ? 2 : 1)));

  Value fences = arith::AddIOp::create(b, space.front(), b.index(1));
  Value init = b.emptyOfType(within.getOffsets().getType(), fences);
  results.insert(results.begin(), b.map(init, [&](ValueRange at) {
    return compaction.getStart(at.front(), b.index(0));
  }));
  return results;
}

static Values toSweeps(ArrayBuilder &b, CompactOp compact) {
  auto score = [&](ValueRange at) {
    Value isSet = b.read(compact.getMask(), at);
    return Score{isSet, isSet};
  };
  return Compaction(b, b.extents(compact.getMask()), score)
      .fill(compact->getResultTypes());
}

Values fusion::buildSweeps(ArrayBuilder &b, Operation *op) {
  return llvm::TypeSwitch<Operation *, Values>(op)
      .Case<TopKOp, ReduceOp, WithinOp, CompactOp>(
          [&](auto consumer) { return toSweeps(b, consumer); })
      .Default(Values());
}

void fusion::formSweeps(func::FuncOp function) {
  function.walk([](Operation *op) {
    ArrayBuilder b(op);
    Values sweeps = buildSweeps(b, op);
    for (auto [result, replacement] : llvm::zip(op->getResults(), sweeps))
      result.replaceAllUsesWith(replacement);
    if (!sweeps.empty())
      op->erase();
  });
}
