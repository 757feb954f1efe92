//===- Order.cpp - What some comparisons amount to ------------------------===//
//
// Each producer writes its argmin and its comparator in its own way. Code that
// only compares and chooses cannot tell two numbers apart but by how they lie
// to each other, to zero and to the infinities. So running it on one pair of
// each kind proves what it does, NaN and ties included, whatever its shape.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/raising/Raising.h"

#include <cmath>

using namespace mlir;
using namespace trigon;
using namespace trigon::raising;

using Numbers = DenseMap<Value, double>;

/// No comparator or combiner is followed further.
constexpr int kMostDepth = 32;

/// Every way in which two numbers can lie to each other and to the constants.
static SmallVector<double> getProbes(Type type, bool isExact) {
  SmallVector<double> probes = {-2, -1, 0, 1, 2};
  if (isa<FloatType>(type))
    probes.append({-HUGE_VAL, HUGE_VAL});
  if (isa<FloatType>(type) && isExact)
    probes.append({-0.0, NAN, -NAN});
  return probes;
}

/// The float of which `value` is the `getTotalOrderKey`, or null.
static Value matchTotalOrderKey(Value value) {
  auto choice = value.getDefiningOp<arith::SelectOp>();
  auto bits = choice ? choice.getFalseValue().getDefiningOp<arith::BitcastOp>()
                     : nullptr;
  if (!bits)
    return nullptr;
  auto sign = choice.getCondition().getDefiningOp<arith::CmpIOp>();
  auto flip = choice.getTrueValue().getDefiningOp<arith::XOrIOp>();
  APInt mask;
  bool isKey = sign && sign.getPredicate() == arith::CmpIPredicate::slt &&
               sign.getLhs() == bits && getNumber(sign.getRhs()) == 0 && flip &&
               flip.getLhs() == bits &&
               matchPattern(flip.getRhs(), m_ConstantInt(&mask)) &&
               mask.isMaxSignedValue();
  return isKey ? bits.getIn() : nullptr;
}

static std::optional<double> apply(Operation *op, ArrayRef<double> given) {
  double x = given.front(), y = given.back();
  if (auto test = dyn_cast<arith::CmpFOp>(op))
    return arith::applyCmpPredicate(test.getPredicate(), APFloat(x),
                                    APFloat(y));
  if (auto test = dyn_cast<arith::CmpIOp>(op))
    return arith::applyCmpPredicate(test.getPredicate(), APInt(64, int64_t(x)),
                                    APInt(64, int64_t(y)));
  if (isa<arith::SelectOp>(op))
    return given[x != 0 ? 1 : 2];
  if (isa<arith::MinimumFOp, arith::MinSIOp>(op))
    return minimum(APFloat(x), APFloat(y)).convertToDouble();
  if (isa<arith::MaximumFOp, arith::MaxSIOp>(op))
    return maximum(APFloat(x), APFloat(y)).convertToDouble();
  if (isa<arith::MinNumFOp, arith::MaxNumFOp>(op))
    return x == y                      ? x
           : isa<arith::MinNumFOp>(op) ? std::fmin(x, y)
                                       : std::fmax(x, y);
  if (!isa<arith::AndIOp, arith::OrIOp, arith::XOrIOp>(op) ||
      !op->getResult(0).getType().isInteger(1))
    return std::nullopt;
  return isa<arith::AndIOp>(op)  ? x + y == 2
         : isa<arith::OrIOp>(op) ? x + y > 0
                                 : x + y == 1;
}

/// Nothing if `value` does more than compare and choose.
static std::optional<double> evaluate(Value value, Numbers &known,
                                      int depth = 0) {
  if (known.contains(value))
    return known.lookup(value);
  if (std::optional<double> number = getNumber(value))
    return *number == 0 || !std::isfinite(*number) ||
                   value.getType().isInteger(1)
               ? number
               : std::nullopt;
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumOperands() == 0 || depth > kMostDepth)
    return std::nullopt;
  if (Value real = matchTotalOrderKey(value)) {
    std::optional<double> x = evaluate(real, known, depth + 1);
    if (!x)
      return std::nullopt;
    return std::copysign(std::isnan(*x) ? 9 : std::min(std::abs(*x) + 1, 8.0),
                         *x);
  }
  SmallVector<double> given;
  for (Value operand : op->getOperands()) {
    std::optional<double> number = evaluate(operand, known, depth + 1);
    if (!number)
      return std::nullopt;
    given.push_back(*number);
  }
  std::optional<double> result = apply(op, given);
  if (result)
    known[value] = *result;
  return result;
}

static bool isBetter(const Ordering &ordering, double x, double y) {
  if (std::isnan(x) != std::isnan(y))
    return std::isnan(x) == ordering.nanWins;
  return ordering.direction == Direction::Smallest ? x < y : x > y;
}

/// The strictest ordering for which `holds` on every pair.
static std::optional<Ordering>
findOrdering(Type type,
             function_ref<bool(const Ordering &, double, double)> holds) {
  if (type.isInteger(1))
    return std::nullopt;
  for (bool isExact : {true, false})
    for (Direction direction : {Direction::Smallest, Direction::Largest})
      for (bool nanWins : {false, true}) {
        Ordering ordering{direction, isExact, nanWins};
        SmallVector<double> probes = getProbes(type, isExact);
        if (llvm::all_of(probes, [&](double x) {
              return llvm::all_of(
                  probes, [&](double y) { return holds(ordering, x, y); });
            }))
          return ordering;
      }
  return std::nullopt;
}

std::optional<Ordering> raising::matchComparator(Value precedes, Value lhs,
                                                 Value rhs, bool onTies) {
  return findOrdering(
      lhs.getType(), [&](const Ordering &ordering, double x, double y) {
        Numbers known{{lhs, x}, {rhs, y}};
        return evaluate(precedes, known) ==
               (onTies ? !isBetter(ordering, y, x) : isBetter(ordering, x, y));
      });
}

namespace {
/// What a carried value is made from, but for constants.
struct Ingredients {
  void add(scf::ForOp loop, Value value, int depth = 0);

  llvm::SetVector<Value> seen, carried, masks, numbers;
};
} // namespace

void Ingredients::add(scf::ForOp loop, Value value, int depth) {
  if (!seen.insert(value) || getNumber(value))
    return;
  auto isCarried = [&](Value argument) {
    return llvm::is_contained(loop.getRegionIterArgs(), argument);
  };
  Operation *op = value.getDefiningOp();
  bool testsForNaN = isa_and_present<arith::CmpFOp>(op) &&
                     op->getOperand(0) == op->getOperand(1);
  if (isCarried(value))
    carried.insert(value);
  else if (depth < kMostDepth &&
           (testsForNaN ||
            llvm::any_of(findArguments(loop.getRegion(), value), isCarried)))
    for (Value operand : op->getOperands())
      add(loop, operand, depth + 1);
  else
    (value.getType().isInteger(1) ? masks : numbers).insert(value);
}

/// Fills in what the loop compares, or fails if it has other inputs.
static LogicalResult findOperands(scf::ForOp loop, unsigned result,
                                  Selection &selection) {
  Ingredients all, ofValue;
  all.add(loop, loop.getYieldedValues()[result]);
  Value own = loop.getRegionIterArg(result), best = own;
  if (!all.carried.remove(own) || all.carried.size() > 1)
    return failure();
  if (!all.carried.empty())
    best = all.carried.front();
  selection.valueSlot = cast<BlockArgument>(best).getArgNumber() - 1;
  ofValue.add(loop, loop.getYieldedValues()[selection.valueSlot]);
  if (ofValue.carried.size() != 1 || ofValue.numbers.size() != 1 ||
      all.masks.size() > 1)
    return failure();
  selection.candidate = ofValue.numbers.front();
  selection.mask = all.masks.empty() ? nullptr : all.masks.front();
  all.numbers.remove(selection.candidate);
  if (best != own && all.numbers.size() == 1)
    selection.position = all.numbers.front();
  return success(
      selection.candidate.getType() == best.getType() &&
      !best.getType().isIndex() &&
      (best == own || (selection.position && skipCasts(selection.position) ==
                                                 loop.getInductionVar())));
}

std::optional<Selection>
raising::matchSelection(scf::ForOp loop, unsigned result, std::string &why) {
  Selection selection;
  if (failed(findOperands(loop, result, selection)))
    return std::nullopt;
  Value best = loop.getRegionIterArg(selection.valueSlot);
  bool startsLow = getNumber(loop.getInitArgs()[result]).value_or(1) <= 0,
       lastWins = false;

  auto runTurn = [&](const Ordering &ordering, double old, double next,
                     bool counts, double position) {
    Numbers known{{best, old}, {selection.candidate, next}};
    if (selection.mask)
      known[selection.mask] = counts != selection.isMaskInverted;
    bool takes =
        counts && (isBetter(ordering, next, old) || (lastWins && next == old));
    double expected = takes ? next : old;
    std::optional<double> kept =
        evaluate(loop.getYieldedValues()[selection.valueSlot], known);
    if (!kept ||
        (*kept != expected && !(std::isnan(*kept) && std::isnan(expected))))
      return false;
    if (!selection.position)
      return expected != 0 || std::signbit(*kept) == std::signbit(expected);
    known[loop.getRegionIterArg(result)] = 2;
    known[selection.position] = position;
    return evaluate(loop.getYieldedValues()[result], known) ==
           (takes ? position : 2);
  };
  auto holds = [&](const Ordering &ordering, double old, double next) {
    // A NaN that loses is never kept. Only the initial position can be the
    // higher.
    return (std::isnan(old) && !ordering.nanWins) ||
           (runTurn(ordering, old, next, true, 3) &&
            (startsLow || runTurn(ordering, old, next, true, 1)) &&
            (!selection.mask || runTurn(ordering, old, next, false, 3)));
  };
  for (bool isInverted : {false, true}) {
    selection.isMaskInverted = isInverted;
    if (std::optional<Ordering> ordering =
            findOrdering(best.getType(), holds)) {
      selection.ordering = *ordering;
      return selection;
    }
  }
  lastWins = true;
  selection.isMaskInverted = false;
  if (findOrdering(best.getType(), holds))
    why = "of equal values it keeps the last, and Trigon keeps the first";
  return std::nullopt;
}
