//===- MetricAnalysis.cpp - What a formula is -----------------------------===//
//
// A formula is never rewritten to the metric that it spells, since that would
// change its bits. It only gets that metric's name, and with it the bounds.
// Their margins allow each form that is named here: they hold for any order of
// summation, fused or not, and for a dozen roundings more.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/search/Analysis.h"

#include "llvm/Support/Format.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::analysis;

/// No term is followed further, so that shared values cannot take forever.
constexpr size_t kMostSteps = 64;

namespace {
/// `a[subscript]` or `b[subscript]`.
struct Coordinate {
  unsigned row;
  Value subscript;
};

/// A weight times a power of one difference.
struct Monomial {
  double power, roundings;
  /// It takes the sign of the difference.
  bool isOdd;
};

class Recognizer {
public:
  explicit Recognizer(SearchOp search);

  /// Whether `value` is a known distance, which `metric` and `formula` tell.
  bool recognize(Value value);
  /// The one value through which `value` depends on the rows, or null.
  Value getSource(Value value) const;

  Metric metric = Metric::Custom;
  Formula formula;

private:
  FoldOp matchFold(Value value) const;
  bool spansRows(FoldOp fold, Value subscript) const;
  std::optional<Coordinate> matchCoordinate(Value value) const;
  Value matchPair(Value lhs, Value rhs) const;

  bool isProduct(Value value, unsigned firstRow, unsigned secondRow) const;
  bool isNorm(Value value, unsigned row) const;
  bool isCosine(Value value) const;
  bool isHamming(Value value) const;

  std::optional<Monomial> matchMonomial(Value value, Minkowski &form);
  std::optional<Monomial> matchStep(Operation *op, Minkowski &form);
  std::optional<Monomial> matchPower(math::PowFOp op, Minkowski &form);
  bool isMinkowski(Value value);

  SearchOp search;
  Region &region;
  llvm::SetVector<Value> ofRows;
  bool areRowsWidened;
  size_t stepsLeft = 0;
};
} // namespace

template <typename Op>
static Value skip(Value value) {
  auto op = value.getDefiningOp<Op>();
  return op ? op->getOperand(0) : value;
}

/// The margins are those of `f32`, which serve for `f64` too.
static bool isWide(Value value) {
  return value.getType().isF32() || value.getType().isF64();
}

static Value getTerm(FoldOp fold) {
  return skip<arith::ExtFOp>(fold.getBody().front().back().getOperand(0));
}

/// Whether `rows` are `f32` values in a wider type, as those of a `mean` are.
static bool isWidened(Value rows) {
  auto copy = rows.getDefiningOp<MapOp>();
  if (!copy)
    return false;
  Value element = copy.getBody().front().back().getOperand(0);
  return skip<arith::ExtFOp>(element).getType().isF32();
}

Recognizer::Recognizer(SearchOp search)
    : search(search), region(search.getFormula()),
      ofRows(findDependents(region, region.getArguments())),
      areRowsWidened(isWidened(search.getQueries()) &&
                     isWidened(search.getPoints())) {}

Value Recognizer::getSource(Value value) const {
  Operation *op = value.getDefiningOp();
  if (!op || op->getNumRegions() || isa<tensor::ExtractOp>(op))
    return nullptr;
  llvm::SmallSetVector<Value, 2> sources;
  for (Value operand : op->getOperands())
    if (ofRows.contains(operand))
      sources.insert(operand);
  return sources.size() == 1 ? sources.front() : nullptr;
}

/// A fold, perhaps in a wider type, whose length the host knows.
FoldOp Recognizer::matchFold(Value value) const {
  auto fold = skip<arith::TruncFOp>(value).getDefiningOp<FoldOp>();
  if (!fold || !isWide(value) ||
      region.isAncestor(fold.getExtent().getParentRegion()))
    return nullptr;
  return fold;
}

/// Whether `subscript` takes each coordinate once as `fold` runs.
bool Recognizer::spansRows(FoldOp fold, Value subscript) const {
  SearchOp op = search;
  return subscript == fold.getBody().getArgument(0) &&
         (isExtentOf(fold.getExtent(), op.getQueries(), 1, op) ||
          isExtentOf(fold.getExtent(), op.getPoints(), 1, op));
}

std::optional<Coordinate> Recognizer::matchCoordinate(Value value) const {
  if (areRowsWidened && value.getType().isF32())
    value = skip<arith::TruncFOp>(value);
  auto read = skip<arith::ExtFOp>(value).getDefiningOp<tensor::ExtractOp>();
  auto row = read ? dyn_cast<BlockArgument>(read.getTensor()) : nullptr;
  if (!row || row.getParentRegion() != &region ||
      ofRows.contains(read.getIndices().front()))
    return std::nullopt;
  return Coordinate{row.getArgNumber(), read.getIndices().front()};
}

/// The subscript at which these are a coordinate of each row, or null.
Value Recognizer::matchPair(Value lhs, Value rhs) const {
  std::optional<Coordinate> x = matchCoordinate(lhs), y = matchCoordinate(rhs);
  return x && y && x->row != y->row && x->subscript == y->subscript
             ? x->subscript
             : nullptr;
}

//===----------------------------------------------------------------------===//
// Inner products
//===----------------------------------------------------------------------===//

bool Recognizer::isProduct(Value value, unsigned firstRow,
                           unsigned secondRow) const {
  FoldOp fold = matchFold(value);
  if (!fold || fold.getCombiner() != Combiner::Sum)
    return false;
  Value term = getTerm(fold);
  // A sum with zero only keeps the product from being fused.
  if (auto sum = term.getDefiningOp<arith::AddFOp>();
      sum && getConstant(sum.getRhs()) == 0)
    term = sum.getLhs();
  auto product = term.getDefiningOp<arith::MulFOp>();
  if (!product)
    return false;
  std::optional<Coordinate> x = matchCoordinate(product.getLhs());
  std::optional<Coordinate> y = matchCoordinate(product.getRhs());
  return x && y && std::min(x->row, y->row) == firstRow &&
         std::max(x->row, y->row) == secondRow &&
         x->subscript == y->subscript && spansRows(fold, x->subscript);
}

bool Recognizer::isNorm(Value value, unsigned row) const {
  auto root = value.getDefiningOp<math::SqrtOp>();
  return root && isProduct(root.getOperand(), row, row);
}

/// `1 - a.b / (|a| |b|)`, with one root or two, and one division or two.
bool Recognizer::isCosine(Value value) const {
  auto complement = value.getDefiningOp<arith::SubFOp>();
  if (!complement || getConstant(complement.getLhs()) != 1)
    return false;
  auto ratio = complement.getRhs().getDefiningOp<arith::DivFOp>();
  if (!ratio)
    return false;
  Value product = ratio.getLhs(), divisor = ratio.getRhs(), x, y;
  Value squares = skip<math::SqrtOp>(divisor);
  bool sharesRoot = false;
  if (auto first = product.getDefiningOp<arith::DivFOp>()) {
    std::tie(product, x, y) =
        std::tuple(first.getLhs(), first.getRhs(), divisor);
  } else if (auto both = squares.getDefiningOp<arith::MulFOp>()) {
    std::tie(x, y) = std::pair(both.getLhs(), both.getRhs());
    sharesRoot = squares != divisor;
  } else {
    return false;
  }
  auto isOf = [&](Value size, unsigned row) {
    return sharesRoot ? isProduct(size, row, row) : isNorm(size, row);
  };
  return isProduct(product, 0, 1) &&
         ((isOf(x, 0) && isOf(y, 1)) || (isOf(x, 1) && isOf(y, 0)));
}

//===----------------------------------------------------------------------===//
// Minkowski forms
//===----------------------------------------------------------------------===//

bool Recognizer::isHamming(Value value) const {
  auto count = value.getDefiningOp<arith::SIToFPOp>();
  auto fold = count ? count.getIn().getDefiningOp<FoldOp>() : nullptr;
  if (!fold || fold.getCombiner() != Combiner::Sum ||
      !fold.getType().isInteger(64))
    return false;
  auto test =
      skip<arith::ExtUIOp>(getTerm(fold)).getDefiningOp<arith::CmpFOp>();
  return test && test.getPredicate() == arith::CmpFPredicate::UNE &&
         matchPair(test.getLhs(), test.getRhs()) &&
         !ofRows.contains(fold.getExtent());
}

std::optional<Monomial> Recognizer::matchPower(math::PowFOp op,
                                               Minkowski &form) {
  std::optional<double> exponent = getConstant(op.getRhs());
  std::optional<Monomial> base = matchMonomial(op.getLhs(), form);
  if (!base)
    return std::nullopt;
  if (!exponent || !std::isfinite(*exponent)) {
    formula.refusal = "p is no constant, so it may be below 1";
    return std::nullopt;
  }
  if (base->isOdd && std::fmod(*exponent, 2) != 0)
    return std::nullopt;
  // `pow` errs by an ulp, which is two roundings.
  return Monomial{base->power * *exponent, base->roundings * *exponent + 2,
                  false};
}

std::optional<Monomial> Recognizer::matchStep(Operation *op, Minkowski &form) {
  if (auto power = dyn_cast<math::PowFOp>(op))
    return matchPower(power, form);
  if (auto difference = dyn_cast<arith::SubFOp>(op)) {
    // Rows that are rounded first have a metric too, but not the built-in one.
    Value lhs = skip<arith::TruncFOp>(difference.getLhs());
    Value rhs = skip<arith::TruncFOp>(difference.getRhs());
    bool isOnly = form.steps.empty() || form.steps.front() == difference;
    if (!isOnly || lhs.getType() != rhs.getType() || !matchPair(lhs, rhs))
      return std::nullopt;
    return Monomial{1, 1, true};
  }
  if (op->getNumOperands() == 0)
    return std::nullopt;

  Value lhs = op->getOperand(0), rhs = op->getOperands().back();
  if (isa<arith::MulFOp>(op) && !ofRows.contains(lhs))
    std::swap(lhs, rhs);
  std::optional<Monomial> x = matchMonomial(lhs, form);
  if (!x || (isa<arith::AddFOp>(op) && getConstant(rhs) == 0))
    return x;
  if (isa<math::AbsFOp>(op))
    return Monomial{x->power, x->roundings, false};
  if (isa<math::SqrtOp>(op) && !x->isOdd)
    return Monomial{x->power / 2, x->roundings + 1, false};
  if (isa<arith::MulFOp, arith::DivFOp>(op) && !ofRows.contains(rhs)) {
    form.isWeighted = true;
    return Monomial{x->power, x->roundings + 1, x->isOdd};
  }
  if (!isa<arith::MulFOp>(op))
    return std::nullopt;
  std::optional<Monomial> y = lhs == rhs ? x : matchMonomial(rhs, form);
  if (!y)
    return std::nullopt;
  return Monomial{x->power + y->power, x->roundings + y->roundings + 1,
                  x->isOdd != y->isOdd};
}

std::optional<Monomial> Recognizer::matchMonomial(Value value,
                                                  Minkowski &form) {
  Operation *op = value.getDefiningOp();
  if (!op || !isWide(value) || !ofRows.contains(value) || stepsLeft == 0)
    return std::nullopt;
  --stepsLeft;
  std::optional<Monomial> monomial = matchStep(op, form);
  if (!monomial)
    return std::nullopt;
  if (monomial->power < 1) {
    formula.refusal = llvm::formatv(
        "a Minkowski form with p = {0} is no metric; pruning needs p >= 1",
        llvm::format("%g", monomial->power));
    return std::nullopt;
  }
  form.steps.push_back(value);
  form.power = std::max(form.power, monomial->power);
  return monomial;
}

bool Recognizer::isMinkowski(Value value) {
  Minkowski form;
  Value total = skip<math::SqrtOp>(value);
  form.isRooted = total != value;
  form.fold = matchFold(total);
  if (!form.fold || form.fold.getCombiner() == Combiner::Min)
    return false;
  stepsLeft = kMostSteps;
  std::optional<Monomial> term = matchMonomial(getTerm(form.fold), form);
  // The limits on underflow and overflow take the last power for the highest.
  if (!term || term->isOdd || term->power != form.power ||
      (form.isRooted && form.power != 2))
    return false;
  form.roundings = term->roundings;

  formula.isNonNegative = true;
  Operation *difference = form.steps.front().getDefiningOp();
  Value subscript =
      matchPair(difference->getOperand(0), difference->getOperand(1));
  if (form.power == 2 && !form.isWeighted && form.roundings <= 8 &&
      form.fold.getCombiner() == Combiner::Sum && subscript &&
      spansRows(form.fold, subscript)) {
    metric = form.isRooted ? Metric::L2 : Metric::SquaredL2;
    return true;
  }
  formula.description = llvm::formatv(
      "the formula is a {0}Minkowski form with p = {1}{2}",
      form.isWeighted ? "weighted " : "",
      form.fold.getCombiner() == Combiner::Max
          ? "inf"
          : llvm::formatv("{0}", llvm::format("%g", form.power)).str(),
      form.isWeighted ? ", so a metric unless a weight is negative"
                      : ", so a metric");
  formula.minkowski = std::move(form);
  return true;
}

//===----------------------------------------------------------------------===//
// Formulas
//===----------------------------------------------------------------------===//

bool Recognizer::recognize(Value value) {
  if (value.getType() != search.getDistance().getType())
    return false;
  if (isProduct(value, 0, 1)) {
    metric = Metric::Dot;
  } else if (isCosine(value)) {
    metric = Metric::Cosine;
  } else if (isHamming(value)) {
    formula = {.minkowski = Minkowski(),
               .isNonNegative = true,
               .description = "the formula counts the coordinates that differ, "
                              "so it is a metric"};
  } else if (!isMinkowski(value)) {
    return false;
  }
  if (metric != Metric::Custom)
    formula.description = ("the formula is '" + stringifyEnum(metric) +
                           "' written out; it keeps its own bits")
                              .str();
  formula.refusal.clear();
  return true;
}

/// Ends the formula at `distance`, and starts the score with the rest of it.
static void moveTailIntoScore(SearchOp search, Value distance) {
  Region &formula = search.getFormula();
  Operation *yield = formula.front().getTerminator();
  SmallVector<OpOperand *> uses =
      llvm::to_vector(llvm::make_pointer_range(search.getDistance().getUses()));
  OpBuilder builder(search.getScore());
  IRMapping mapping;
  mapping.map(distance, search.getDistance());
  Value tail = cloneSlice(builder, formula, yield->getOperand(0), mapping);
  for (OpOperand *use : uses)
    use->set(tail);
  yield->setOperand(0, distance);
}

static Formula describeBuiltin(SearchOp search) {
  Metric metric = search.getMetric();
  Formula formula;
  // Only the built-in cosine is clamped.
  formula.isNonNegative =
      metric != Metric::Dot &&
      (metric != Metric::Cosine || search.getFormula().empty());
  if (!isProductMetric(metric) && metric != Metric::Haversine) {
    formula.minkowski.emplace();
    formula.minkowski->isSeparable = metric != Metric::BitHamming;
  }
  return formula;
}

Formula analysis::analyzeMetric(SearchOp search) {
  if (search.getMetric() != Metric::Custom)
    return describeBuiltin(search);

  Recognizer recognizer(search);
  Value whole = search.getFormula().front().back().getOperand(0);
  // A promise, or a limit, speaks of the whole formula.
  bool mayShorten = !search.getTriangle() && !search.getLimit();
  for (Value part = whole; part;
       part = mayShorten ? recognizer.getSource(part) : nullptr) {
    if (!recognizer.recognize(part))
      continue;
    search.setMetric(recognizer.metric);
    if (part != whole) {
      moveTailIntoScore(search, part);
      recognizer.formula.description.insert(0, "but for its last steps, ");
    }
    return recognizer.formula;
  }

  if (search.getTriangle())
    return {.isPromised = true,
            .description = "'@metric' promises the triangle inequality"};
  if (recognizer.formula.refusal.empty())
    return {.refusal = "the formula is not known to be a metric; if it is one, "
                       "say so with '@metric'"};
  return {.refusal = recognizer.formula.refusal};
}
