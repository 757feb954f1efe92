//===- Proof.cpp - When the order of a relaxation does not matter ---------===//
//
// A message f that is monotone and never better than its input has one fixed
// point, which any order reaches, and rounds reach in time. Both properties
// hold for the input itself, and last through the steps below, rounding
// included.
//
// A value that is sent has improved each vertex along a path, which therefore
// repeats none. So integers take fewer steps than there are vertices.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/Dataflow.h"
#include "trigon/passes/graph/Traversal.h"

#include <cmath>

using namespace mlir;
using namespace trigon;

Proof::Proof(RelaxOp op)
    : relax(op), isMin(op.getDirection() == Direction::Smallest),
      dependents(findDependents(op.getMessage(), op.getValue())) {
  Region &message = op.getMessage();
  if (canFault(message))
    failure = "it has a check, which another order could trip";
  else if (op.readsEnds())
    failure = "it reads the numbers of its edge's ends";
  else if (!prove(message.front().getTerminator()->getOperand(0), true))
    return;
  else if (!isMin && has(Role::Factor) &&
           (has(Role::Added) || has(Role::Subtracted) || has(Role::Limit)))
    failure = "it scales a value that may have turned negative";
}

bool Proof::has(Role role) const {
  return llvm::is_contained(llvm::map_range(terms, std::mem_fn(&Term::role)),
                            role);
}

bool Proof::prove(Value value, bool isMessage) {
  if (value == relax.getValue() || proved.contains(value))
    return true;
  auto refuse = [&](const Twine &reason) {
    failure = reason.str();
    return false;
  };
  if (!dependents.contains(value))
    return refuse("it does not depend on the value, and so may be better");
  Operation *op = value.getDefiningOp();
  StringRef name = op->getName().stripDialect();
  bool takesLess = isa<arith::MinSIOp, arith::MinNumFOp>(op);
  bool picks = takesLess || isa<arith::MaxSIOp, arith::MaximumFOp>(op);
  bool selects = isa<arith::SelectOp>(op);
  bool subtracts = isa<arith::SubIOp, arith::SubFOp>(op);
  if (!picks && !selects && !subtracts &&
      !isa<arith::AddIOp, arith::AddFOp, arith::MulFOp>(op))
    return refuse("the value passes through '" + name + "'");
  if (selects && dependents.contains(op->getOperand(0)))
    return refuse("it chooses by the value");

  Value rest = op->getOperand(selects), term = op->getOperand(selects + 1);
  if (!dependents.contains(rest) && !subtracts)
    std::swap(rest, term);
  proved.insert(value);
  if (dependents.contains(term))
    return picks || selects
               ? prove(rest, false) && prove(term, false)
               : refuse("the value is on the wrong side of '" + name + "'");
  Role role = selects                  ? Role::Fallback
              : subtracts              ? Role::Subtracted
              : isa<arith::MulFOp>(op) ? Role::Factor
              : !picks                 ? Role::Added
              : takesLess == isMin     ? Role::Cap
                                       : Role::Limit;
  if (!isMessage && (role == Role::Fallback || role == Role::Cap))
    return refuse("an inner '" + name + "' may improve the value");
  terms.push_back({role, term});
  return prove(rest, false);
}

static Extremes buildExtremes(ArrayBuilder &b, Value count, Type type,
                              function_ref<Score(ValueRange)> score) {
  auto reduce = [&](Consumer consumer) -> Scalar {
    SweepOp sweep = b.sweep(consumer, count, b.empty({}, type), score);
    return {b, b.read(sweep.getResult(0), {})};
  };
  return {reduce(Consumer::Min), reduce(Consumer::Max)};
}

Extremes Proof::buildSeeds(ArrayBuilder &b) const {
  Value state = relax.getState(), active = relax.getActive();
  return buildExtremes(
      b, b.extent(state, 0), relax.getValue().getType(), [&](ValueRange at) {
        return Score{b.read(state, at), active ? b.read(active, at) : nullptr};
      });
}

Extremes Proof::buildRange(ArrayBuilder &b, Value term) const {
  Value graph = relax.getGraph();
  Region &message = relax.getMessage();
  auto get = [&](GraphProperty kind) -> Scalar {
    return {b, PropertyOp::create(b, kind, graph)};
  };
  if (term.getParentRegion() != &message)
    return {{b, term}, {b, term}};
  if (term == relax.getWeight())
    return {get(GraphProperty::LeastWeight),
            get(GraphProperty::GreatestWeight)};

  Value edges = get(GraphProperty::Edges);
  Value init = b.empty(edges, relax.getWeight().getType());
  auto weights = TabulateOp::create(b, init.getType(), /*gives_weights=*/true,
                                    graph, init);
  arrange(weights, GraphLayout::Out);
  return buildExtremes(b, edges, term.getType(), [&](ValueRange at) {
    IRMapping mapping;
    mapping.map(relax.getWeight(), b.read(weights.getResult(0), at));
    return Score{cloneSlice(b, message, term, mapping)};
  });
}

Scalar Proof::buildCondition(ArrayBuilder &b, const Extremes &seeds) const {
  Type type = seeds.least.getType(), f64 = b.getF64Type();
  bool isReal = isa<FloatType>(type);
  auto getBest = [&](const Extremes &of) {
    return isMin ? of.least : of.greatest;
  };
  auto getWorst = [&](const Extremes &of) {
    return isMin ? of.greatest : of.least;
  };
  // Like every comparison here, it fails for NaN.
  auto isNoBetter = [&](Scalar x, Scalar y) { return isMin ? x >= y : x <= y; };

  Scalar holds = seeds.least <= seeds.greatest, stride(b, b.real(f64, 0));
  for (auto [role, value] : terms) {
    Extremes term = buildRange(b, value);
    holds = holds & (term.least <= term.greatest);
    if (role == Role::Added || role == Role::Subtracted) {
      bool rises = isMin == (role == Role::Added);
      holds = holds & (rises ? term.least >= 0 : term.greatest <= 0);
      // Infinities of both signs would meet in NaN.
      Scalar longest = rises ? term.greatest : term.least;
      if (isReal)
        holds = holds &
                ((abs(getBest(seeds)) < HUGE_VAL) | (abs(longest) < HUGE_VAL));
    } else if (role == Role::Factor) {
      holds = holds & (seeds.least >= 0) & (term.least >= (isMin ? 1 : 0));
      holds =
          holds & (isMin ? term.greatest < HUGE_VAL
                         : (term.greatest <= 1) & (seeds.greatest < HUGE_VAL));
    } else if (role == Role::Cap) {
      holds = holds & (term.least == term.greatest) &
              isNoBetter(term.least, getWorst(seeds));
    } else if (role == Role::Fallback) {
      Value worst = isReal ? b.real(type, isMin ? HUGE_VAL : -HUGE_VAL)
                           : b.constant(getIdentity(
                                 getCombiner(relax.getDirection()), type));
      holds = holds & isNoBetter(getBest(term), {b, worst});
    }
    if (role < Role::Cap)
      stride =
          stride + max(abs(term.least.to(f64)), abs(term.greatest.to(f64)));
  }
  if (isReal || !(has(Role::Added) || has(Role::Subtracted)))
    return holds;
  Scalar vertices(b, b.extent(relax.getState(), 0));
  Scalar reach = abs(getWorst(seeds).to(f64)) + vertices.to(f64) * stride;
  int bits = static_cast<int>(type.getIntOrFloatBitWidth());
  return holds & (reach < std::ldexp(1 - 0x1p-40, bits - 1));
}
