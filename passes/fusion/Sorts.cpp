//===- Sorts.cpp - A sort that is read at one end is a selection ----------===//
//
// Each read's last subscript is written as a linear function of its kernel's
// indices, which gives the columns that it can reach. That bound makes the
// rewrite legal. Whether it pays is judged by which end the reads are tied to.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/fusion/Fusion.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Dominance.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::fusion;

/// Deeper arithmetic is taken as it is, since it may share its operands.
constexpr int kMaxDepth = 12;

namespace {
/// A constant plus multiples of 64-bit values. It wraps, as they do.
struct Linear {
  Linear &add(const Linear &other, uint64_t factor = 1) {
    constant += factor * other.constant;
    for (auto [value, multiple] : other.terms)
      if ((terms[value] += factor * multiple) == 0)
        terms.erase(value);
    return *this;
  }

  /// Whether it does not follow from any array's size or contents.
  bool isFixed() const {
    return llvm::all_of(llvm::make_first_range(terms),
                        llvm::IsaPred<BlockArgument>);
  }

  uint64_t constant = 0;
  llvm::SmallMapVector<Value, uint64_t, 4> terms = {};
};

/// How many columns of a row a read skips at its front, and at its back.
struct Margins {
  Linear front, back;
};
} // namespace

static Linear linearize(OpFoldResult number, int depth = 0) {
  if (std::optional<int64_t> constant = getConstantIntValue(number))
    return {static_cast<uint64_t>(*constant)};
  auto value = cast<Value>(number);
  Operation *op = depth < kMaxDepth ? value.getDefiningOp() : nullptr;
  auto operand = [&](unsigned i) {
    return linearize(op->getOperand(i), depth + 1);
  };
  if (isa_and_present<arith::AddIOp, arith::SubIOp>(op))
    return operand(0).add(operand(1), isa<arith::AddIOp>(op) ? 1 : -1);
  if (isa_and_present<arith::MulIOp>(op))
    if (std::optional<int64_t> factor = getConstantIntValue(op->getOperand(1)))
      return Linear().add(operand(0), *factor);
  if (isa_and_present<arith::IndexCastOp>(op) &&
      (value.getType().isInteger(64) ||
       op->getOperand(0).getType().isInteger(64)))
    return operand(0);
  Linear leaf;
  leaf.terms[value] = 1;
  return leaf;
}

static std::optional<Margins> findMargins(tensor::ExtractOp read,
                                          const Linear &columns) {
  Linear first = linearize(read.getIndices().back()), last = first;
  Region *region = getKernelRegion(read);
  if (region && !isFormula(*region)) {
    for (auto [extent, index] : llvm::zip(getIndexSpace(region->getParentOp()),
                                          region->getArguments())) {
      auto step = static_cast<int64_t>(first.terms.lookup(index));
      // A wider step tends to span the whole row.
      if (step < -1 || step > 1)
        return std::nullopt;
      first.terms.erase(index);
      last.terms.erase(index);
      Linear lastIndex = linearize(extent).add({1}, -1);
      (step < 0 ? first : last).add(lastIndex, step);
    }
  }
  return Margins{first, Linear(columns).add(last, -1).add({1}, -1)};
}

/// `linear` as it is on a long row, where a slice's clamps have no effect.
static Linear ignoreClamps(const Linear &linear) {
  Linear result{linear.constant};
  for (auto [value, multiple] : linear.terms) {
    Value unclamped = value;
    if (auto floor = value.getDefiningOp<arith::MaxSIOp>();
        floor && isZeroInteger(floor.getRhs()))
      unclamped = floor.getLhs();
    if (auto ceiling = value.getDefiningOp<arith::MinSIOp>();
        ceiling && getConstantIntValue(ceiling.getRhs()))
      unclamped = ceiling.getRhs();
    result.add(linearize(unclamped), multiple);
  }
  return result;
}

/// Whether a read with these margins stays by the `near` one's end, and may
/// leave much of the row unread.
static bool staysNear(const Linear &near, const Linear &far,
                      const Linear &columns) {
  if (near.terms.empty() && far.terms.empty())
    return columns.terms.empty() && 2 * far.constant >= columns.constant;
  return near.isFixed() && !far.isFixed();
}

/// Collects the scalar ops that must move up for `value` to reach `place`.
static bool planHoisting(Value value, Operation *place,
                         const DominanceInfo &dominance, OpGroup &moved) {
  Operation *op = value.getDefiningOp();
  if (dominance.properlyDominates(value, place) || moved.contains(op))
    return true;
  if (!op || !isa<arith::ArithDialect>(op->getDialect()) || !isPure(op) ||
      !llvm::all_of(op->getOperands(), [&](Value operand) {
        return planHoisting(operand, place, dominance, moved);
      }))
    return false;
  moved.insert(op);
  return true;
}

static Value materialize(ArrayBuilder &b, const Linear &linear) {
  Value sum = b.index(static_cast<int64_t>(linear.constant));
  for (auto [value, multiple] : linear.terms) {
    Value term = value;
    if (!term.getType().isIndex())
      term = b.createOrFold<arith::IndexCastOp>(b.getIndexType(), term);
    Value factor = b.index(static_cast<int64_t>(multiple));
    sum = b.createOrFold<arith::AddIOp>(
        b.createOrFold<arith::MulIOp>(term, factor), sum);
  }
  return sum;
}

/// Replaces `sort` by a selection of its first or last `k` columns.
static void replaceBySelection(ArrayBuilder &b, SortOp sort,
                               Direction direction, Value k) {
  Value input = sort.getInput();
  Type element = getElementTypeOrSelf(input);
  ArrayBuilder::Values space = b.extents(sort.getOuts()), shape = space;
  shape.back() = k;
  bool wantsValues = sort.getOutput() == SortOutput::Values;
  bool isSuffix = direction == Direction::Largest;
  // A stable sort ends in the last of equal keys, and a selection takes the
  // first, so it has to see the row backwards. Equal integers look alike.
  bool mirrors = isSuffix && (!wantsValues || isa<FloatType>(element));
  Value lastColumn = b.createOrFold<arith::SubIOp>(space.back(), b.index(1));
  auto subscripts = [&](ValueRange at, bool backwards) {
    ArrayBuilder::Values result = at;
    if (backwards)
      result.back() = arith::SubIOp::create(b, lastColumn, at.back());
    return result;
  };

  ArrayBuilder::Values outs{b.empty(shape, element),
                            b.empty(shape, b.getI64Type())};
  SweepOp best = b.select(direction, space, outs, [&](ValueRange at) {
    return Score{b.read(input, subscripts(at, mirrors)), nullptr};
  });
  for (tensor::ExtractOp read : getReads(sort.getResult(0))) {
    b.setInsertionPoint(read);
    Value entry = b.read(best.getResult(wantsValues ? 0 : 1),
                         subscripts(read.getIndices(), isSuffix));
    if (mirrors && !wantsValues)
      entry = arith::SubIOp::create(
          b, arith::IndexCastOp::create(b, entry.getType(), lastColumn), entry);
    read.replaceAllUsesWith(entry);
    read.erase();
  }
  remarkPassed(sort, "Narrowed",
               Twine("only the ") + (isSuffix ? "end" : "start") +
                   " of this sort is read, so it becomes a selection");
  sort.erase();
}

/// The first op of the block of `sort` that holds a read of it.
static Operation *findFirstReader(SortOp sort) {
  Operation *first = sort->getBlock()->getTerminator();
  for (Operation *user : sort->getUsers())
    if (Operation *op = sort->getBlock()->findAncestorOpInBlock(*user);
        op->isBeforeInBlock(first))
      first = op;
  return first;
}

/// Selects from one end of the rows, if all the reads of `sort` stay near it.
static bool narrowSort(SortOp sort, Direction direction) {
  OpFoldResult length = getSizes(sort.getResult(0)).back();
  Linear columns = linearize(length);
  Operation *place = findFirstReader(sort);
  DominanceInfo dominance;
  OpGroup moved;
  SmallVector<Linear> reaches;
  for (tensor::ExtractOp read : getReads(sort.getResult(0))) {
    std::optional<Margins> margins = findMargins(read, columns);
    if (!margins)
      return false;
    if (direction == Direction::Largest)
      std::swap(margins->front, margins->back);
    if (!staysNear(ignoreClamps(margins->front), ignoreClamps(margins->back),
                   columns))
      return false;
    reaches.push_back(Linear(columns).add(margins->back, -1));
    for (Value value : llvm::make_first_range(reaches.back().terms))
      if (!planHoisting(value, place, dominance, moved))
        return false;
  }

  for (Operation *op : moved)
    op->moveBefore(place);
  ArrayBuilder b(sort.getLoc(), OpBuilder(place));
  Value k = b.index(0);
  for (const Linear &reach : reaches)
    k = b.createOrFold<arith::MaxSIOp>(materialize(b, reach), k);
  k = b.createOrFold<arith::MinSIOp>(k, b.extents(sort.getOuts()).back());
  replaceBySelection(b, sort, direction, k);
  return true;
}

void fusion::narrowSorts(func::FuncOp function) {
  for (SortOp sort : collect<SortOp>(function))
    if (sort.getLess().empty() && !sort.getMethod() &&
        !findStoringUser(sort.getResult(0)) &&
        !narrowSort(sort, Direction::Smallest))
      narrowSort(sort, Direction::Largest);
}
