//===- Windows.cpp - The score of a search, run backwards -----------------===//
//
// The goal is a *cut*: that some value of the score be strictly above, or
// strictly below, a number. Each rule turns a cut on the result of an op into
// one on its operand that implies it, until the distance itself is reached.
//
// A value that passes a cut is no NaN, and NaN in the cut's place makes it pass
// nothing. So a rule whose premise can only be tested at run time, such as the
// sign of a factor, puts NaN there if it fails, and the later rules carry that.
//
// Each rule starts by moving the cut outward, by more than its op can err. What
// then passes in real arithmetic passes strictly as computed, even where the op
// rounds many operands to one result, underflows or saturates. The same move
// takes up the error with which the rule before computed the cut.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/search/Analysis.h"

#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::analysis;

/// No score is followed further, so that shared values cannot take forever.
constexpr int kMostSteps = 256;
/// In units in the last place: more than any op errs (docs/math.md), and more
/// than a rule and the move itself do.
constexpr double kOpError = 2, kRuleError = 6;
constexpr double kNaN = std::numeric_limits<double>::quiet_NaN();
constexpr double kInfinity = std::numeric_limits<double>::infinity();

namespace {
struct Cut {
  /// The same side of another number, and the other side of it.
  Cut at(Scalar number) const { return {isAbove, number}; }
  Cut opposite(Scalar number) const { return {!isAbove, number}; }
  Cut provided(Scalar premise) const {
    return at(select(premise, place, kNaN));
  }

  bool isAbove;
  Scalar place;
};

/// Writes the body of a window. A *reach* is a distance beyond which a goal is
/// met, and is null if none is found.
class Inverter {
public:
  Inverter(SearchOp search, const Formula &formula, Region &body);

  /// The reach of the pairs that the consumer has no use for.
  Value findLosers(Direction direction);
  /// The reach, on the other side, of the pairs that are stored as true.
  Value findWinners();
  void finish(ValueRange reaches);

  Refusal refusal;

private:
  Value invertPredicate(Value predicate, bool truth);
  Value invertComparison(arith::CmpFOp comparison, bool truth);
  Value invert(Value number, Cut cut);
  Value invertArithmetic(Operation *op, Cut cut);
  Value invertFunction(Operation *op, Cut cut);
  Value invertPower(Value base, double exponent, Cut cut);
  Value invertProduct(arith::MulFOp product, Cut cut);
  Value invertClamp(Operation *op, Value x, Scalar other, Cut cut);
  Value invertNonNegative(Value x, Cut cut, StringRef what);
  Value invertChoice(arith::SelectOp choice,
                     function_ref<Value(Value)> invertArm);

  Cut moveOutward(Cut cut, Type type, double error = kOpError);
  Value testNonNegative(Value number);
  Value where(Scalar condition);
  Value both(Value first, Value second);
  Value either(Value first, Value second);
  Value refuse(const Twine &reason);
  Value refuse(Operation *op);

  bool varies(Value value) const { return ofDistance.contains(value); }
  Scalar copy(Value value);

  SearchOp search;
  const Formula &formula;
  Region &body;
  ArrayBuilder b;
  llvm::SetVector<Value> ofDistance;
  IRMapping copies;
  /// The type of the cuts.
  Type working;
  /// Whether the distances above a reach are the ones that meet the goal.
  bool wantsAbove = true;
  int stepsLeft = 0;
};
} // namespace

template <typename Op>
static Scalar call(Scalar x) {
  return x.apply<Op>(Value(x));
}

/// Which way a factor is taken to turn the score. A wrong guess costs only
/// time.
static bool looksNegative(Value factor, int depth = 4) {
  if (std::optional<double> known = getConstant(factor))
    return *known < 0;
  Operation *op = factor.getDefiningOp();
  if (depth == 0 ||
      !isa_and_present<arith::NegFOp, arith::MulFOp, arith::DivFOp,
                       arith::ExtFOp, arith::TruncFOp>(op))
    return false;
  bool isNegative = isa<arith::NegFOp>(op);
  for (Value operand : op->getOperands())
    isNegative ^= looksNegative(operand, depth - 1);
  return isNegative;
}

Inverter::Inverter(SearchOp search, const Formula &formula, Region &body)
    : search(search), formula(formula), body(body), b(search),
      ofDistance(findDependents(search.getScore(), search.getDistance())) {
  Block &score = search.getScore().front();
  Block *block = b.createBlock(&body);
  for (Value index : score.getArguments().take_front(2))
    copies.map(index, block->addArgument(index.getType(), b.getLoc()));
  Type type = score.back().getOperand(0).getType();
  if (isSelection(search.getConsumer()))
    block->addArgument(type, b.getLoc());
  auto isDouble = [](Value value) { return value.getType().isF64(); };
  working = type.isF64() || llvm::any_of(ofDistance, isDouble)
                ? Type(b.getF64Type())
                : b.getF32Type();
}

//===----------------------------------------------------------------------===//
// Reaches
//===----------------------------------------------------------------------===//

Value Inverter::refuse(const Twine &reason) {
  if (refusal.empty())
    refusal = reason.str();
  return nullptr;
}

Value Inverter::refuse(Operation *op) {
  if (isa<scf::SCFDialect>(op->getDialect()))
    return refuse("the distance passes through a branch or a loop");
  StringRef name = isa<arith::RemFOp>(op) ? "%" : op->getName().stripDialect();
  return refuse("the distance passes through '" + name +
                "', which is not known to be monotone");
}

/// A value of the score that the distance has no part in.
Scalar Inverter::copy(Value value) {
  Scalar result(b, cloneSlice(b, search.getScore(), value, copies));
  return isa<FloatType>(value.getType()) ? result.to(working) : result;
}

/// The reach of a goal that the distance has no part in.
Value Inverter::where(Scalar condition) {
  Scalar everywhere(b, b.real(working, wantsAbove ? -kInfinity : kInfinity));
  return select(condition, everywhere, kNaN);
}

Value Inverter::both(Value first, Value second) {
  if (!first || !second)
    return nullptr;
  Scalar x(b, first), y(b, second);
  Scalar outer = wantsAbove ? max(x, y) : min(x, y);
  return select(x != x, x, outer);
}

Value Inverter::either(Value first, Value second) {
  if (!first || !second)
    return first ? first : second;
  // A reach that serves a whole row lets groups of points be skipped.
  llvm::SetVector<Value> ofColumn = findDependents(body, body.getArgument(1));
  if (ofColumn.contains(first) != ofColumn.contains(second))
    return ofColumn.contains(first) ? second : first;
  Scalar x(b, first), y(b, second);
  Scalar inner = wantsAbove ? min(x, y) : max(x, y);
  return select(y != y, x, inner);
}

//===----------------------------------------------------------------------===//
// Numbers
//===----------------------------------------------------------------------===//

/// A cut that a real number must pass for its rounded form to pass `cut`.
Cut Inverter::moveOutward(Cut cut, Type type, double error) {
  auto getUlp = [](Type real) {
    return std::ldexp(2.0, -int(cast<FloatType>(real).getFPMantissaWidth()));
  };
  const llvm::fltSemantics &format = cast<FloatType>(type).getFloatSemantics();
  Scalar place = cut.place;
  // What overflows a narrower type passes no cut beyond that type's range.
  if (type != working) {
    double largest = APFloat::getLargest(format).convertToDouble();
    place = cut.isAbove ? max(-largest, place) : min(largest, place);
  }
  double relative = error * getUlp(type) + kRuleError * getUlp(working);
  double absolute = APFloat::getSmallestNormalized(format).convertToDouble();
  Scalar margin = abs(place) * relative + absolute;
  return cut.at(cut.isAbove ? place + margin : place - margin);
}

/// A premise under which `number` is neither below zero nor -0, or null.
Value Inverter::testNonNegative(Value number) {
  Scalar always(b, b.constant(b.getBoolAttr(true)));
  if (!varies(number)) {
    Value isPositive = 1 / copy(number) > 0;
    return matchPattern(isPositive, m_Zero()) ? nullptr : isPositive;
  }
  if (number == search.getDistance())
    return formula.isNonNegative ? Value(always) : nullptr;
  Operation *op = number.getDefiningOp();
  if (isa<math::AbsFOp, math::ExpOp>(op) ||
      (isa<arith::MulFOp>(op) && op->getOperand(0) == op->getOperand(1)))
    return always;
  if (--stepsLeft < 0 ||
      !isa<arith::AddFOp, arith::MulFOp, arith::DivFOp, arith::ExtFOp,
           arith::TruncFOp, arith::MinNumFOp, arith::MaximumFOp,
           arith::SelectOp, math::SqrtOp, math::TanhOp, math::PowFOp>(op))
    return nullptr;

  ValueRange operands = op->getOperands();
  operands = isa<math::PowFOp>(op)
                 ? operands.take_front()
                 : operands.drop_front(isa<arith::SelectOp>(op));
  Scalar premise = always;
  for (Value operand : operands) {
    Value part = testNonNegative(operand);
    if (part && isa<arith::MaximumFOp>(op))
      return part;
    if (!part && (!isa<arith::MaximumFOp>(op) || operand == operands.back()))
      return nullptr;
    if (part)
      premise = premise & Scalar(b, part);
  }
  return premise;
}

/// For the operand of an op that is monotone only from zero upward.
Value Inverter::invertNonNegative(Value x, Cut cut, StringRef what) {
  Value premise = testNonNegative(x);
  if (!premise)
    return refuse("the distance passes through " + what +
                  " of a value that may be negative, which is not monotone");
  return invert(x, cut.provided({b, premise}));
}

/// By way of logarithms, since the reciprocal of `exponent` would be rounded.
Value Inverter::invertPower(Value base, double exponent, Cut cut) {
  if (exponent == 2)
    return invertNonNegative(base, cut.at(sqrt(max(0, cut.place))), "a square");
  cut = moveOutward(cut.at(call<math::LogOp>(cut.place)), working);
  cut = {cut.isAbove == (exponent > 0), cut.place / exponent};
  cut = moveOutward(cut, working);
  return invertNonNegative(base, cut.at(call<math::ExpOp>(cut.place)),
                           "a power");
}

/// `x * x * ... * x`, which is how the front end writes a small whole power.
Value Inverter::invertProduct(arith::MulFOp product, Cut cut) {
  Value base = product.getRhs();
  int factors = 2;
  for (Value rest = product.getLhs(); rest != base; ++factors) {
    auto inner = rest.getDefiningOp<arith::MulFOp>();
    if (!inner || inner.getRhs() != base || factors == 8)
      return refuse("the distance is on both sides of a product");
    rest = inner.getLhs();
  }
  return invertPower(base, factors, moveOutward(cut, base.getType(), factors));
}

/// `maximum` gives NaN if `other` is NaN, and `minimum` passes over it.
Value Inverter::invertClamp(Operation *op, Value x, Scalar other, Cut cut) {
  bool isMaximum = isa<arith::MaximumFOp>(op);
  if (isMaximum != cut.isAbove)
    cut = cut.provided(cut.isAbove ? other > cut.place : other < cut.place);
  else if (isMaximum)
    cut = cut.provided(other == other);
  return invert(x, cut);
}

/// An op of two operands, of which only one varies.
Value Inverter::invertArithmetic(Operation *op, Cut cut) {
  bool isFirst = varies(op->getOperand(0));
  Value x = op->getOperand(isFirst ? 0 : 1);
  Value fixed = op->getOperand(isFirst ? 1 : 0);
  if (varies(fixed))
    return refuse("the distance is on both sides of '" +
                  op->getName().stripDialect() + "'");
  Scalar other = copy(fixed);
  if (isa<arith::AddFOp>(op))
    return invert(x, cut.at(cut.place - other));
  if (isa<arith::SubFOp>(op))
    return invert(x, isFirst ? cut.at(cut.place + other)
                             : cut.opposite(other - cut.place));
  if (isa<arith::MaximumFOp, arith::MinNumFOp>(op))
    return invertClamp(op, x, other, cut);

  if (isa<math::PowFOp>(op)) {
    double known = getConstant(fixed).value_or(kNaN);
    double rate = isFirst ? known : std::log(known);
    if (!std::isnormal(rate))
      return refuse(op);
    if (isFirst)
      return invertPower(x, rate, cut);
    Scalar logarithm = call<math::LogOp>(cut.place);
    return invert(x, {cut.isAbove == (rate > 0), logarithm / rate});
  }

  if (looksNegative(fixed)) {
    other = -other;
    cut = cut.opposite(-cut.place);
  }
  Scalar isPositive = other > 0;
  cut = cut.provided(isPositive & (other < kInfinity));
  if (isa<arith::MulFOp>(op))
    return invert(x, cut.at(cut.place / other));
  if (isFirst)
    return invert(x, cut.at(cut.place * other));
  cut = cut.provided(cut.place > 0);
  return invertNonNegative(x, cut.opposite(other / cut.place), "a reciprocal");
}

Value Inverter::invertFunction(Operation *op, Cut cut) {
  Value x = op->getOperand(0);
  if (isa<arith::TruncFOp>(op))
    return invert(x, cut);
  if (isa<math::AbsFOp>(op))
    return invertNonNegative(x, cut, "the 'abs'");
  if (isa<math::ExpOp>(op))
    return invert(x, cut.at(call<math::LogOp>(cut.place)));
  if (isa<math::TanhOp>(op)) {
    Scalar above = 1 + cut.place;
    cut = moveOutward(cut.at(above / (1 - cut.place)), working);
    return invert(x, cut.at(call<math::LogOp>(cut.place) * 0.5));
  }

  // Below zero these two give NaN, which ranks highest.
  bool isRoot = isa<math::SqrtOp>(op);
  Scalar place = isRoot ? max(0, cut.place) : cut.place;
  cut = cut.at(isRoot ? place * place : call<math::ExpOp>(place));
  return cut.isAbove
             ? invert(x, cut)
             : invertNonNegative(x, cut, isRoot ? "the 'sqrt'" : "the 'log'");
}

Value Inverter::invertChoice(arith::SelectOp choice,
                             function_ref<Value(Value)> invertArm) {
  Value ifTrue = invertArm(choice.getTrueValue());
  Value ifFalse = invertArm(choice.getFalseValue());
  // If both arms meet the goal, the mask need not be read.
  if (varies(choice.getTrueValue()) || varies(choice.getFalseValue()))
    return both(ifTrue, ifFalse);
  ifTrue = both(invertPredicate(choice.getCondition(), true), ifTrue);
  ifFalse = both(invertPredicate(choice.getCondition(), false), ifFalse);
  return either(ifTrue, ifFalse);
}

Value Inverter::invert(Value number, Cut cut) {
  if (--stepsLeft < 0)
    return refuse("the score is too long to be run backwards");
  if (number == search.getDistance())
    return cut.isAbove == wantsAbove ? Value(moveOutward(cut, working, 0).place)
                                     : nullptr;
  if (!varies(number)) {
    Scalar place = moveOutward(cut, working, 0).place;
    return where(cut.isAbove ? copy(number) > place : copy(number) < place);
  }

  Operation *op = number.getDefiningOp();
  if (isa<arith::NegFOp>(op))
    return invert(op->getOperand(0), cut.opposite(-cut.place));
  if (isa<arith::ExtFOp>(op))
    return invert(op->getOperand(0), cut);
  if (auto choice = dyn_cast<arith::SelectOp>(op))
    return invertChoice(choice, [&](Value arm) { return invert(arm, cut); });
  if (auto product = dyn_cast<arith::MulFOp>(op);
      product && varies(product.getLhs()) && varies(product.getRhs()))
    return invertProduct(product, cut);
  if (isa<arith::AddFOp, arith::SubFOp, arith::MulFOp, arith::DivFOp,
          arith::MaximumFOp, arith::MinNumFOp, math::PowFOp>(op))
    return invertArithmetic(op, moveOutward(cut, number.getType()));
  if (isa<arith::TruncFOp, math::AbsFOp, math::ExpOp, math::LogOp, math::SqrtOp,
          math::TanhOp>(op))
    return invertFunction(op, moveOutward(cut, number.getType()));
  return refuse(op);
}

//===----------------------------------------------------------------------===//
// Predicates
//===----------------------------------------------------------------------===//

/// A cut excludes NaN and equality, so only the sense of a comparison matters.
Value Inverter::invertComparison(arith::CmpFOp comparison, bool truth) {
  using enum arith::CmpFPredicate;
  Value x = comparison.getLhs(), fixed = comparison.getRhs();
  bool isFirst = varies(x);
  if (!isFirst)
    std::swap(x, fixed);
  if (varies(fixed))
    return refuse("the distance is on both sides of a comparison");
  auto is = [&](std::initializer_list<arith::CmpFPredicate> predicates) {
    return llvm::is_contained(predicates, comparison.getPredicate());
  };
  Scalar place = copy(fixed);
  if (is({OLT, OLE, ULT, ULE, OGT, OGE, UGT, UGE}))
    return invert(x, {(is({OGT, OGE, UGT, UGE}) == isFirst) == truth, place});
  if (!(truth ? is({ONE, UNE}) : is({OEQ, UEQ})))
    return refuse("the pairs that count lie on both sides of one distance");
  Value above = invert(x, {true, place});
  return either(above, invert(x, {false, place}));
}

Value Inverter::invertPredicate(Value predicate, bool truth) {
  if (--stepsLeft < 0)
    return refuse("the score is too long to be run backwards");
  if (!varies(predicate))
    return where(truth ? copy(predicate) : !copy(predicate));
  Operation *op = predicate.getDefiningOp();
  if (auto comparison = dyn_cast<arith::CmpFOp>(op))
    return invertComparison(comparison, truth);
  if (isa<arith::XOrIOp>(op) && matchPattern(op->getOperand(1), m_One()))
    return invertPredicate(op->getOperand(0), !truth);
  if (isa<arith::CmpIOp>(op))
    return refuse("the distance passes through an integer");
  if (auto choice = dyn_cast<arith::SelectOp>(op))
    return invertChoice(choice,
                        [&](Value arm) { return invertPredicate(arm, truth); });
  if (!isa<arith::AndIOp, arith::OrIOp>(op))
    return refuse(op);

  bool needsBoth = isa<arith::AndIOp>(op) == truth;
  // Where one arm is enough, a mask is left unread.
  auto invertArm = [&](Value arm) {
    return needsBoth || varies(arm) ? invertPredicate(arm, truth) : nullptr;
  };
  Value first = invertArm(op->getOperand(0));
  Value second = invertArm(op->getOperand(1));
  return needsBoth ? both(first, second) : either(first, second);
}

//===----------------------------------------------------------------------===//
// Consumers
//===----------------------------------------------------------------------===//

Value Inverter::findLosers(Direction direction) {
  wantsAbove = direction == Direction::Smallest;
  stepsLeft = kMostSteps;
  Operation *yield = search.getScore().front().getTerminator();
  Value score = yield->getOperand(0), keep = yield->getOperand(1);
  Consumer consumer = search.getConsumer();
  if (consumer == Consumer::Store)
    keep = score;

  bool ranks = isSelection(consumer) && varies(score);
  if (!ranks && !varies(keep))
    return refuse("nothing is decided by the distance");
  Value worse;
  if (ranks) {
    Scalar limit = Scalar(b, body.getArgument(2)).to(working);
    worse = invert(score, {consumer == Consumer::Smallest, limit});
  }
  return either(worse, varies(keep) ? invertPredicate(keep, false) : nullptr);
}

Value Inverter::findWinners() {
  wantsAbove = !wantsAbove;
  stepsLeft = kMostSteps;
  Value reach =
      invertPredicate(search.getScore().front().back().getOperand(0), true);
  return reach ? reach : b.real(working, kNaN);
}

/// Rounding a reach to the nearest distance moves it past none.
void Inverter::finish(ValueRange reaches) {
  Type distance = search.getDistance().getType();
  YieldOp::create(b, llvm::map_to_vector(reaches, [&](Value reach) -> Value {
                    return Scalar(b, reach).to(distance);
                  }));
  for (Operation &op : llvm::make_early_inc_range(llvm::reverse(body.front())))
    if (isOpTriviallyDead(&op))
      op.erase();
}

Refusal analysis::addWindow(SearchOp search, const Formula &formula) {
  Region body;
  Inverter inverter(search, formula, body);
  // Of a band of distances, prefer to drop the side where most pairs lie.
  Direction direction = getAlikeEnd(search);
  SmallVector<Value> reaches{inverter.findLosers(direction)};
  if (!reaches.front()) {
    direction = direction == Direction::Smallest ? Direction::Largest
                                                 : Direction::Smallest;
    reaches = {inverter.findLosers(direction)};
  }
  if (!reaches.front())
    return inverter.refusal.empty()
               ? "both near and far pairs can count, so neither may be skipped"
               : inverter.refusal;
  if (search.getConsumer() == Consumer::Store)
    reaches.push_back(inverter.findWinners());
  inverter.finish(reaches);

  auto findLoop = [](Operation *op) {
    return WalkResult(failure(isa<FoldOp, LoopLikeOpInterface>(op)));
  };
  if (body.walk(findLoop).wasInterrupted())
    return "the threshold would cost as much as the distance";
  addBound<WindowOp>(search, direction).getBody().takeBody(body);
  return "";
}
