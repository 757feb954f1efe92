//===- Expansions.cpp - Relaxations in terms of other ops -----------------===//

#include "trigon/passes/graph/Traversal.h"
#include "trigon/passes/graph/VertexWork.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;
using Body = function_ref<Value(ValueRange)>;

static void buildRegion(ArrayBuilder &b, Region &region, TypeRange arguments,
                        Body body) {
  OpBuilder::InsertionGuard guard(b);
  Block *block =
      b.createBlock(&region, {}, arguments,
                    SmallVector<Location>(arguments.size(), b.getLoc()));
  YieldOp::create(b, body(block->getArguments()));
}

/// The message of `relax`, for the arguments of its region.
static Value inlineMessage(ArrayBuilder &b, RelaxOp relax, Value value,
                           Value weight, Scalar source, Scalar target) {
  Block &message = relax.getMessage().front();
  IRMapping mapping;
  mapping.map(message.getArguments(),
              Values{value, weight, source.to(b.getIndexType()),
                     target.to(b.getIndexType())});
  for (Operation &op : message.without_terminator())
    b.clone(op, mapping);
  return mapping.lookupOrDefault(message.getTerminator()->getOperand(0));
}

/// An array with an element for each vertex of `relax`.
static Value blankLike(ArrayBuilder &b, RelaxOp relax, Type element) {
  Value state = relax.getState();
  return b.emptyOfType(cast<ShapedType>(state.getType()).clone(element),
                       b.extents(state));
}

static Value mapVertices(ArrayBuilder &b, RelaxOp relax, Type type, Body body) {
  return b.map(blankLike(b, relax, type), body);
}

static Value numberVertices(ArrayBuilder &b, RelaxOp relax) {
  return mapVertices(b, relax, b.getI32Type(), [&](ValueRange at) {
    return Scalar(b, at[0]).to(b.getI32Type());
  });
}

static Scalar isActive(ArrayBuilder &b, RelaxOp relax, ValueRange at) {
  Value mask = relax.getActive();
  return {b, mask ? b.read(mask, at) : b.constant(b.getBoolAttr(true))};
}

/// Whether two arrays differ at an index, where NaN equals NaN.
static Scalar differ(ArrayBuilder &b, Value first, Value second,
                     ValueRange at) {
  Scalar x(b, b.read(first, at)), y(b, b.read(second, at));
  if (!isa<FloatType>(x.getType()))
    return x != y;
  auto isNumber = [&](Value value) -> Scalar {
    return {b,
            arith::CmpFOp::create(b, arith::CmpFPredicate::ORD, value, value)};
  };
  return (x != y) & (isNumber(x) | isNumber(y));
}

namespace {
/// The operands of an aggregate over the graph of a relaxation.
struct Gathering {
  Combiner combiner;
  Values sent, own;
  Type result;
};
} // namespace

static AggregateOp buildAggregate(ArrayBuilder &b, RelaxOp relax,
                                  const Gathering &gathering, Body message,
                                  Body apply) {
  Value init = blankLike(b, relax, gathering.result);
  auto op = AggregateOp::create(b, init.getType(), gathering.combiner,
                                relax.getGraph(), gathering.sent, gathering.own,
                                init, /*lanes=*/IntegerAttr());
  SmallVector<Type> arguments;
  for (Value array : llvm::concat<const Value>(gathering.sent, gathering.own))
    arguments.push_back(getElementTypeOrSelf(array));
  arguments.push_back(relax.getWeight().getType());
  buildRegion(b, op.getMessage(), arguments, message);
  Type total = op.getMessage().front().getTerminator()->getOperand(0).getType();
  buildRegion(b, op.getApply(), {total, b.getIndexType()}, apply);
  hoistVertexWork(op);
  return op;
}

void trigon::expandParents(RelaxOp whole) {
  ArrayBuilder b(whole);
  Type i32 = b.getI32Type();
  Value state = whole.getState(), init = whole.getOuts().front();
  auto relax = RelaxOp::create(b, init.getType(), whole.getDirection(),
                               whole.getGraph(), state, whole.getActive(), init,
                               RelaxScheduleAttr(), /*delta=*/{});
  relax.getMessage().takeBody(whole.getMessage());
  Value values = relax.getResult(0);
  Scalar none(b, b.constant(b.getI32IntegerAttr(INT32_MAX)));

  // Hops from the unchanged active vertices, along edges that deliver.
  Value roots = mapVertices(b, relax, b.getI1Type(), [&](ValueRange at) {
    return isActive(b, relax, at) & !differ(b, values, state, at);
  });
  Value start = mapVertices(b, relax, i32, [&](ValueRange at) {
    return select({b, b.read(roots, at)}, 0, none);
  });
  init = blankLike(b, relax, i32);
  auto search = RelaxOp::create(
      b, init.getType(), Direction::Smallest, relax.getGraph(), start, roots,
      init, RelaxScheduleAttr::get(b.getContext(), RelaxSchedule::Buckets),
      /*delta=*/{});
  Type index = b.getIndexType();
  buildRegion(
      b, search.getMessage(), {i32, relax.getWeight().getType(), index, index},
      [&](ValueRange edge) {
        Value source = edge[2], target = edge[3];
        Scalar sent(b, inlineMessage(b, relax, b.read(values, source), edge[1],
                                     {b, source}, {b, target}));
        Scalar delivers = sent == Scalar(b, b.read(values, target));
        delivers = delivers & differ(b, values, state, target);
        return select(delivers, Scalar(b, edge[0]) + 1, none);
      });
  arrange(search, GraphLayout::Out);

  Values ends{values, search.getResult(0), numberVertices(b, relax)};
  AggregateOp parents = buildAggregate(
      b, relax, {Combiner::Min, ends, ends, b.getI64Type()},
      [&](ValueRange edge) {
        Scalar source(b, edge[2]);
        Scalar sent(
            b, inlineMessage(b, relax, edge[0], edge[6], source, {b, edge[5]}));
        Scalar isNext = Scalar(b, edge[1]) + 1 == Scalar(b, edge[4]);
        return select(isNext & (sent == Scalar(b, edge[3])), source, none);
      },
      [&](ValueRange lowest) {
        Scalar parent(b, lowest[0]);
        return select(parent == none, -1, parent).to(b.getI64Type());
      });
  whole->replaceAllUsesWith(Values{values, parents.getResult(0)});
  whole.erase();
}

static Value keepBest(ArrayBuilder &b, Direction direction, Value x, Value y) {
  bool isMin = direction == Direction::Smallest;
  using Kind = arith::AtomicRMWKind;
  Kind kind = isa<FloatType>(x.getType())
                  ? (isMin ? Kind::minnumf : Kind::maximumf)
                  : (isMin ? Kind::mins : Kind::maxs);
  return arith::getReductionOp(kind, b, b.getLoc(), x, y);
}

/// A vertex that has ever changed sends in every round, since to repeat a
/// message changes nothing. Gives the next values, and who sends them.
static Values buildRound(ArrayBuilder &b, RelaxOp relax, Value values,
                         Value sends, Value numbers,
                         function_ref<void(AggregateOp)> plan) {
  Type type = relax.getValue().getType();
  Combiner combiner = getCombiner(relax.getDirection());
  AggregateOp round = buildAggregate(
      b, relax, {combiner, {values, sends, numbers}, {numbers}, type},
      [&](ValueRange edge) -> Value {
        auto send = [&]() -> Values {
          return {inlineMessage(b, relax, edge[0], edge[4], {b, edge[2]},
                                {b, edge[3]})};
        };
        Scalar doesSend = Scalar(b, edge[1]) != 0;
        Values silence{b.constant(getIdentity(combiner, type))};
        if (canFault(relax.getMessage()))
          return buildIf(b, doesSend, send, [&] { return silence; }).front();
        return select(doesSend, {b, send().front()}, {b, silence.front()});
      },
      [&](ValueRange best) {
        return keepBest(b, relax.getDirection(), b.read(values, best[1]),
                        best[0]);
      });
  plan(round);
  Value next = round.getResult(0);
  return {next, mapVertices(b, relax, b.getI32Type(), [&](ValueRange at) {
            return differ(b, next, values, at).to(b.getI32Type()) |
                   Scalar(b, b.read(sends, at));
          })};
}

Value trigon::expandRounds(ArrayBuilder &b, RelaxOp relax,
                           function_ref<void(AggregateOp)> plan) {
  Type type = relax.getValue().getType();
  Scalar vertices(b, b.extent(relax.getState(), 0));
  Value numbers = numberVertices(b, relax);
  Values start{// Adding zero leaves one of the two zeros.
               mapVertices(b, relax, type,
                           [&](ValueRange at) {
                             return Scalar(b, b.read(relax.getState(), at)) + 0;
                           }),
               mapVertices(b, relax, b.getI32Type(),
                           [&](ValueRange at) {
                             return isActive(b, relax, at).to(b.getI32Type());
                           }),
               vertices > 0, b.index(0)};
  auto test = [&](OpBuilder &, Location, ValueRange state) {
    Scalar isChanging(b, state[2]), rounds(b, state[3]);
    CheckOp::create(b, (!isChanging) | (rounds < vertices), kUnsettledMessage,
                    state[3]);
    scf::ConditionOp::create(b, isChanging, state);
  };
  auto turn = [&](OpBuilder &, Location, ValueRange state) {
    Values next = buildRound(b, relax, state[0], state[1], numbers, plan);
    SweepOp any = b.sweep(
        Consumer::Max, Value(vertices), b.empty({}, b.getI1Type()),
        [&](ValueRange at) { return Score{differ(b, next[0], state[0], at)}; });
    next.append({b.read(any.getResult(0), {}), Scalar(b, state[3]) + 1});
    scf::YieldOp::create(b, next);
  };
  return scf::WhileOp::create(b, ValueRange(start).getTypes(), start, test,
                              turn)
      .getResult(0);
}
