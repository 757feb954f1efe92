//===- Distances.cpp - A distance joins the kernels that read it ----------===//

#include "trigon/passes/BuiltinMetrics.h"
#include "trigon/passes/fusion/Fusion.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::fusion;

//===----------------------------------------------------------------------===//
// One pair, scored on the spot
//===----------------------------------------------------------------------===//

static Value convertCoordinate(ArrayBuilder &b, Value coordinate, Type type,
                               bool isUnsigned) {
  Type given = coordinate.getType();
  if (given == type || isa<FloatType>(given))
    return convertFloat(b, coordinate, type);
  if (isUnsigned || given.isInteger(1))
    return arith::UIToFPOp::create(b, type, coordinate);
  return arith::SIToFPOp::create(b, type, coordinate);
}

/// Makes the users of `row`, a formula's argument, read `array[index, :]`.
static void bindRow(Value row, Value array, Value index, bool isUnsigned) {
  for (Operation *user : llvm::make_early_inc_range(row.getUsers())) {
    ArrayBuilder b(user);
    auto read = dyn_cast<tensor::ExtractOp>(user);
    user->getResult(0).replaceAllUsesWith(
        read
            ? convertCoordinate(b, b.read(array, {index, read.getIndices()[0]}),
                                read.getType(), isUnsigned)
            : b.extent(array, 1));
    user->erase();
  }
}

/// Inlines the formula for the query and the point of `pair`.
template <typename Op>
static Value inlineFormula(OpBuilder &builder, Op distance, Value queries,
                           Value points, ValueRange pair, bool withChecks) {
  Region formula;
  IRMapping mapping;
  if (distance.getFormula().empty())
    spellFormula(formula, distance.getMetric(), distance.getQueries().getType(),
                 distance.getLoc());
  else
    distance.getFormula().cloneInto(&formula, mapping);
  if (!withChecks)
    formula.walk([](CheckOp check) { check.erase(); });

  Block &body = formula.front();
  bool isUnsigned = distance.getIsUnsigned();
  bindRow(body.getArgument(0), queries, pair[0], isUnsigned);
  bindRow(body.getArgument(1), points, pair[1], isUnsigned);
  Value score = body.getTerminator()->getOperand(0);
  body.getTerminator()->erase();
  builder.getInsertionBlock()->getOperations().splice(
      builder.getInsertionPoint(), body.getOperations());
  return score;
}

Value fusion::scorePair(OpBuilder &builder, DistanceOp distance,
                        ValueRange pair, bool withChecks) {
  return inlineFormula(builder, distance, distance.getQueries(),
                       distance.getPoints(), pair, withChecks);
}

Value fusion::scoreRows(OpBuilder &builder, SearchOp search, Value queries,
                        Value points, ValueRange pair, bool withChecks) {
  return inlineFormula(builder, search, queries, points, pair, withChecks);
}

//===----------------------------------------------------------------------===//
// Searches
//===----------------------------------------------------------------------===//

/// Whether the two-dimensional `kernel` runs over all of `distance`.
static bool coversAllPairs(Operation *kernel, DistanceOp distance,
                           bool transposed) {
  SmallVector<OpFoldResult> sizes = getSizes(distance.getResult(0));
  if (transposed)
    std::swap(sizes[0], sizes[1]);
  return isEqualConstantIntOrValueArray(getIndexSpace(kernel), sizes);
}

/// Whether `read` is at the row and the column of its `kernel`.
static bool readsOwnPair(tensor::ExtractOp read, Operation *kernel,
                         bool transposed) {
  SmallVector<OpFoldResult> space = getIndexSpace(kernel);
  if (space.size() != 2)
    return false;
  return llvm::all_of(llvm::seq(2), [&](int axis) {
    Value subscript = read.getIndices()[transposed ? 1 - axis : axis];
    return subscript == kernel->getRegion(0).getArgument(axis) ||
           (isOneInteger(space[axis]) && isZeroInteger(subscript));
  });
}

static void swapRows(SearchOp search) {
  Value queries = search.getQueries();
  search.getQueriesMutable().assign(search.getPoints());
  search.getPointsMutable().assign(queries);
  Region &formula = search.getFormula();
  if (formula.empty())
    return;
  BlockArgument first = formula.getArgument(0);
  first.replaceAllUsesWith(
      formula.addArgument(first.getType(), first.getLoc()));
  formula.eraseArgument(0);
}

/// Rebuilds `kernel`, a sweep or a map, as a search that is given the distance.
static void formSearch(Operation *kernel, DistanceOp distance,
                       bool transposed) {
  SmallVector<tensor::ExtractOp> reads = getReads(distance.getResult(0));
  llvm::erase_if(reads, [&](tensor::ExtractOp read) {
    return !kernel->isAncestor(read) || !readsOwnPair(read, kernel, transposed);
  });

  ArrayBuilder b(kernel);
  auto sweep = dyn_cast<SweepOp>(kernel);
  ValueRange outs = cast<DestinationStyleOpInterface>(kernel).getDpsInits();
  ArrayBuilder::Values space =
      sweep ? ArrayBuilder::Values{sweep.getRows()[0], sweep.getColumns()}
            : b.extents(outs.front());
  SearchOp search = b.search(sweep ? sweep.getConsumer() : Consumer::Store,
                             distance, space[0], space[1], outs);
  if (sweep && sweep.getStarts())
    search.getStartsMutable().assign(sweep.getStarts());
  IRMapping mapping;
  distance.getFormula().cloneInto(&search.getFormula(), mapping);
  if (transposed)
    swapRows(search);

  Region &score = search.getScore();
  score.takeBody(kernel->getRegion(0));
  Value given = score.addArgument(getElementTypeOrSelf(distance.getOuts()),
                                  distance.getLoc());
  for (tensor::ExtractOp read : reads) {
    read.replaceAllUsesWith(given);
    read.erase();
  }
  if (!sweep) {
    Operation *yield = score.front().getTerminator();
    b.setInsertionPoint(yield);
    yield->insertOperands(1, b.constant(b.getBoolAttr(true)));
  }
  kernel->replaceAllUsesWith(search.getResults());
  kernel->erase();
}

namespace {
/// A kernel that can become a search.
struct Searcher {
  Operation *kernel;
  bool transposed;
};
} // namespace

static std::optional<Searcher> findSearcher(DistanceOp distance) {
  for (bool transposed : {false, true}) {
    for (tensor::ExtractOp read : getReads(distance.getResult(0))) {
      Operation *kernel = getKernelRegion(read)->getParentOp();
      // A search scores each pair of its kernel, whatever guards the read.
      if (isa<SweepOp, MapOp>(kernel) && !isRagged(kernel) &&
          readsOwnPair(read, kernel, transposed) &&
          (read->getParentOp() == kernel ||
           coversAllPairs(kernel, distance, transposed)))
        return Searcher{kernel, transposed};
    }
  }
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Distances
//===----------------------------------------------------------------------===//

static std::string describeNeed(Operation *user) {
  if (isa<func::ReturnOp>(user))
    return "it is returned";
  if (isa<scf::SCFDialect>(user->getDialect()))
    return "a loop or a branch carries it";
  return ("'" + user->getName().getStringRef() + "' takes it whole").str();
}

/// Leaves `distance` one reader, a copy, which all its users then share.
static void copyIntoMemory(DistanceOp distance) {
  Value array = distance.getResult(0);
  ArrayBuilder b(distance);
  b.setInsertionPointAfter(distance);
  Value element;
  Value copy = b.map(distance.getOuts(), [&](ValueRange at) {
    return element = b.read(array, at);
  });
  array.replaceAllUsesExcept(copy, element.getDefiningOp());
}

static void remarkOnSearch(Operation *kernel, DistanceOp distance) {
  if (auto sweep = dyn_cast<SweepOp>(kernel)) {
    if (sweep.getConsumer() != Consumer::Count)
      remarkPassed(distance, "Fused",
                   "the distances are fused into '" +
                       stringifyEnum(sweep.getConsumer()) +
                       "' and never stored");
  } else if (Operation *user = findStoringUser(kernel->getResult(0))) {
    remarkMissed(kernel, "Stored",
                 "this m x n matrix is stored, because " + describeNeed(user));
  }
}

static void fuseDistance(DistanceOp distance) {
  Value array = distance.getResult(0);
  if (findStoringUser(array))
    copyIntoMemory(distance);
  moveReadsIntoKernels(array);

  bool owesChecks = canFault(distance.getFormula());
  while (std::optional<Searcher> searcher = findSearcher(distance)) {
    auto [kernel, transposed] = *searcher;
    if (kernel->getBlock() == distance->getBlock() &&
        coversAllPairs(kernel, distance, transposed))
      owesChecks = false;
    remarkOnSearch(kernel, distance);
    formSearch(kernel, distance, transposed);
  }

  if (!array.use_empty())
    remarkPassed(distance, "Inlined",
                 "a distance is computed where it is read, pair by pair, and "
                 "never stored");
  for (tensor::ExtractOp read : getReads(array)) {
    OpBuilder builder(read);
    read.replaceAllUsesWith(
        scorePair(builder, distance, read.getIndices(), /*withChecks=*/false));
    read.erase();
  }

  if (owesChecks) {
    ArrayBuilder b(distance);
    ForAllOp::create(b, b.extents(array),
                     [&](OpBuilder &builder, Location, ValueRange pair) {
                       scorePair(builder, distance, pair, /*withChecks=*/true);
                     });
  }
  distance.erase();
}

void fusion::fuseDistances(func::FuncOp function) {
  // A formula may read an earlier distance, so the later one goes first.
  SmallVector<DistanceOp> distances = collect<DistanceOp>(function);
  for (DistanceOp distance : llvm::reverse(distances))
    fuseDistance(distance);
}
