//===- Broadcasts.cpp - A distance that is written as a broadcast ---------===//
//
// `sum((a[:, None] - b[None]) ** 2, axis=2)` is by now a sweep over [m, n]
// whose score reads one array by (i, k) and one by (j, k). That score is the
// term of a formula, whatever it computes.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/Dataflow.h"
#include "trigon/passes/fusion/Fusion.h"

#include "mlir/IR/Matchers.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Interfaces/CastInterfaces.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::fusion;

/// The float through which alone the score of `sweep` depends on its row along
/// `axis`: one read, perhaps converted, by that row and the column. Or null.
static Value findCoordinate(SweepOp sweep, unsigned axis) {
  Region &score = sweep.getScore();
  auto dependentsOf = [&](unsigned argument) {
    return findDependents(score, score.getArgument(argument));
  };
  llvm::SetVector<Value> ofRow = dependentsOf(axis);
  auto reads = score.getOps<tensor::ExtractOp>();
  auto found = llvm::find_if(
      reads, [&](tensor::ExtractOp read) { return ofRow.contains(read); });
  if (found == reads.end())
    return nullptr;
  tensor::ExtractOp read = *found;
  // The rows may have to be stored, which a distance must not be.
  if (read.getTensor().getDefiningOp<DistanceOp>() ||
      dependentsOf(1 - axis).contains(read) || !dependentsOf(2).contains(read))
    return nullptr;

  Value coordinate = read;
  while (coordinate.hasOneUse() &&
         isa<CastOpInterface>(*coordinate.user_begin()) &&
         coordinate.user_begin()->getParentOp() == sweep)
    coordinate = coordinate.user_begin()->getResult(0);
  IRMapping known;
  known.map(coordinate, coordinate);
  Value term = score.front().back().getOperand(0);
  for (Operation *op : findSlice(score, term, known))
    for (Operation *user : score.getArgument(axis).getUsers())
      if (op->isAncestor(user))
        return nullptr;
  return isa<FloatType>(coordinate.getType()) ? coordinate : nullptr;
}

/// Whether a distance in place of `sweep` would be computed at each turn of a
/// loop that the sweep is outside of.
static bool isReadInInnerLoop(SweepOp sweep) {
  auto loop = sweep->getParentOfType<LoopLikeOpInterface>();
  llvm::SetVector<Value> lazy;
  lazy.insert(sweep.getResult(0));
  for (size_t next = 0; next < lazy.size(); ++next) {
    for (tensor::ExtractOp read : getReads(lazy[next])) {
      Region *kernel = getKernelRegion(read);
      Operation *reader = kernel ? kernel->getParentOp() : read;
      if (reader->getParentOfType<LoopLikeOpInterface>() != loop)
        return true;
      if (isa<MapOp>(reader) && countFactors(reader->getResult(0)) >= 2)
        lazy.insert(reader->getResult(0));
    }
  }
  return false;
}

/// The array whose rows hold `coordinate`: the one that is read, or a copy.
static Value getRows(ArrayBuilder &b, SweepOp sweep, unsigned axis,
                     Value coordinate, Type element) {
  Region &score = sweep.getScore();
  SmallVector<Value> at{score.getArgument(axis), score.getArgument(2)};
  SmallVector<Value> sizes{sweep.getRows()[axis], sweep.getColumns()};
  if (auto read = coordinate.getDefiningOp<tensor::ExtractOp>();
      read && read.getType() == element && llvm::equal(read.getIndices(), at) &&
      isExtentOf(sizes[0], read.getTensor(), 0, sweep) &&
      isExtentOf(sizes[1], read.getTensor(), 1, sweep))
    return read.getTensor();
  return b.map(b.empty(sizes, element), [&](ValueRange place) {
    IRMapping mapping;
    mapping.map(at, place);
    return convertFloat(b, cloneSlice(b, score, coordinate, mapping), element);
  });
}

/// A sweep sums floats in `f64`, fuses no product, and rounds once. So does
/// this.
static void writeFormula(DistanceOp distance, SweepOp sweep,
                         ArrayRef<Value> coordinates) {
  ShapedType queries = distance.getQueries().getType();
  Type element = queries.getElementType();
  Type row = RankedTensorType::get(queries.getDimSize(1), element);
  Region &score = sweep.getScore();
  Combiner combiner = *symbolizeCombiner(stringifyEnum(sweep.getConsumer()));
  ArrayBuilder b(distance);
  Block *formula = b.createBlock(&distance.getFormula(), {}, {row, row},
                                 {b.getLoc(), b.getLoc()});
  Value total = b.fold(combiner, sweep.getColumns(), [&](Value k) -> Value {
    IRMapping mapping;
    mapping.map(score.getArgument(2), k);
    for (auto [coordinate, given] :
         llvm::zip_equal(coordinates, formula->getArguments()))
      mapping.map(coordinate,
                  convertFloat(b, b.read(given, k), coordinate.getType()));
    Value term =
        cloneSlice(b, score, score.front().back().getOperand(0), mapping);
    if (combiner != Combiner::Sum)
      return term;
    if (!term.getType().isF64())
      return convertFloat(b, term, b.getF64Type());
    return arith::AddFOp::create(b, term, b.real(term.getType(), 0));
  });
  total = convertFloat(b, total, getElementTypeOrSelf(sweep.getResult(0)));
  YieldOp::create(b, convertFloat(b, total, element));
}

static bool formDistance(SweepOp sweep) {
  if (sweep.getRows().size() != 2 ||
      !llvm::is_contained({Consumer::Sum, Consumer::Min, Consumer::Max},
                          sweep.getConsumer()) ||
      !matchPattern(sweep.getScore().front().back().getOperand(1), m_One()) ||
      canFault(sweep.getScore()))
    return false;
  Type result = getElementTypeOrSelf(sweep.getResult(0));
  SmallVector<Value> coordinates{findCoordinate(sweep, 0),
                                 findCoordinate(sweep, 1)};
  if (!isa<FloatType>(result) || llvm::is_contained(coordinates, Value()))
    return false;
  if (isReadInInnerLoop(sweep)) {
    remarkMissed(sweep, "Stored",
                 "this m x n matrix is stored, because a loop reads it");
    return false;
  }
  remarkPassed(
      sweep, "Broadcast",
      "this broadcast compares pairs of rows, so it runs as a distance");

  ArrayBuilder b(sweep);
  Type element = getDistanceType(result);
  for (Value coordinate : coordinates)
    if (coordinate.getType().isF64())
      element = coordinate.getType();
  Value queries = getRows(b, sweep, 0, coordinates[0], element);
  Value points = getRows(b, sweep, 1, coordinates[1], element);
  Value shape = sweep.getOuts().front();
  Value init = b.emptyOfType(cast<ShapedType>(shape.getType()).clone(element),
                             sweep.getRows());
  auto distance = DistanceOp::create(b, init.getType(), Metric::Custom, queries,
                                     points, init, false, false);
  writeFormula(distance, sweep, coordinates);
  Value pairs = distance.getResult(0);
  if (element != result)
    pairs = b.map(shape, [&](ValueRange at) {
      return convertFloat(b, b.read(distance.getResult(0), at), result);
    });
  sweep.getResult(0).replaceAllUsesWith(pairs);
  sweep.erase();
  return true;
}

bool fusion::formDistances(func::FuncOp function) {
  return llvm::count_if(collect<SweepOp>(function), formDistance) > 0;
}
