//===- Distances.cpp - A sum over two rows is a distance ------------------===//

#include "trigon/passes/Dataflow.h"
#include "trigon/passes/fusion/Fusion.h"
#include "trigon/passes/raising/Raising.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::raising;

/// Expressions may share their operands, so none is followed further.
constexpr int kMostDepth = 8;

//===----------------------------------------------------------------------===//
// Differences and products
//===----------------------------------------------------------------------===//

/// For each of the two axes, the one value through which `term` depends on it.
static std::optional<std::array<Value, 2>>
findCoordinates(const IndexSpace &space, scf::ForOp loop, Value term) {
  std::array<Value, 2> found;
  llvm::SetVector<Value> mixed;
  mixed.insert(term);
  for (size_t next = 0; next < mixed.size(); ++next) {
    Value value = mixed[next];
    llvm::SetVector<Value> used =
        findArguments(space.place->getRegion(0), value);
    bool isOfFirst = used.contains(space.axes[0]),
         isOfSecond = used.contains(space.axes[1]);
    if (isOfFirst && isOfSecond) {
      if (value.getDefiningOp()->getNumRegions() ||
          value.getDefiningOp<tensor::ExtractOp>())
        return std::nullopt;
      mixed.insert_range(value.getDefiningOp()->getOperands());
    } else if (isOfFirst || isOfSecond) {
      Value &coordinate = found[isOfSecond];
      if (coordinate || !used.contains(loop.getInductionVar()) ||
          !isa<FloatType>(value.getType()) ||
          value.getType().getIntOrFloatBitWidth() >
              term.getType().getIntOrFloatBitWidth())
        return std::nullopt;
      coordinate = value;
    }
  }
  return found;
}

static Metric nameMetric(Value term, const std::array<Value, 2> &coordinates) {
  auto takesBoth = [&](Operation *op) {
    return op && llvm::all_of(op->getOperands(), [&](Value operand) {
             return llvm::is_contained(coordinates, operand);
           });
  };
  auto isGap = [&](Value value) {
    return takesBoth(value.getDefiningOp<arith::SubFOp>());
  };
  if (auto magnitude = term.getDefiningOp<math::AbsFOp>())
    return isGap(magnitude.getOperand()) ? Metric::L1 : Metric::Custom;
  auto product = term.getDefiningOp<arith::MulFOp>();
  if (takesBoth(product))
    return Metric::Dot;
  return product && product.getLhs() == product.getRhs() &&
                 isGap(product.getLhs())
             ? Metric::SquaredL2
             : Metric::Custom;
}

/// Drops each `max(square, 0)`, which guarded an expanded form against
/// cancellation.
static void dropClamps(Value square) {
  for (Operation *user : llvm::to_vector(square.getUsers())) {
    auto isOfZero = [&](Operation *op) {
      return op->getOperand(0) == square && getNumber(op->getOperand(1)) == 0;
    };
    bool isClamp =
        isa<arith::MaximumFOp, arith::MaxNumFOp>(user) && isOfZero(user);
    if (auto choice = dyn_cast<arith::SelectOp>(user)) {
      using enum arith::CmpFPredicate;
      auto test = choice.getCondition().getDefiningOp<arith::CmpFOp>();
      bool keepsIfTrue = choice.getTrueValue() == square;
      isClamp =
          test && isOfZero(test) &&
          getNumber(choice.getOperand(keepsIfTrue ? 2 : 1)) == 0 &&
          (keepsIfTrue
               ? llvm::is_contained({OGT, OGE, UGT, UGE}, test.getPredicate())
               : llvm::is_contained({OLT, OLE, ULT, ULE}, test.getPredicate()));
    }
    if (isClamp)
      user->getResult(0).replaceAllUsesWith(square);
  }
}

/// The root that alone uses `square`, or null.
static Operation *findRoot(Value square) {
  Operation *root = nullptr;
  for (Operation *user : square.getUsers()) {
    if (llvm::all_of(user->getUsers(), isOpTriviallyDead) &&
        wouldOpBeTriviallyDead(user))
      continue;
    if (root || !isa<math::SqrtOp>(user))
      return nullptr;
    root = user;
  }
  return root;
}

static void writeFormula(DistanceOp distance, Region &source, scf::ForOp loop,
                         Value term, Value extent,
                         const std::array<Value, 2> &coordinates,
                         bool isInOrder) {
  ArrayBuilder b(distance);
  Type row = RankedTensorType::get(
      distance.getQueries().getType().getDimSize(1), term.getType());
  Block *formula = b.createBlock(&distance.getFormula(), {}, {row, row},
                                 {b.getLoc(), b.getLoc()});
  Value total = b.fold(Combiner::Sum, extent, [&](Value k) {
    IRMapping mapping;
    mapping.map(loop.getInductionVar(), k);
    for (auto [coordinate, given] :
         llvm::zip_equal(coordinates, formula->getArguments()))
      mapping.map(coordinate, fusion::convertFloat(b, b.read(given, k),
                                                   coordinate.getType()));
    return cloneSlice(b, source, term, mapping);
  });
  total.getDefiningOp<FoldOp>().setInOrder(isInOrder);
  YieldOp::create(b, total);
}

bool raising::liftDistance(Attempt &attempt, const IndexSpace &space,
                           scf::ForOp loop, unsigned result) {
  auto refuse = [&](const Twine &why) { return succeeded(attempt.miss(why)); };
  Value term = matchSum(loop, result), sum = loop.getResult(result);
  Type type = term.getType();
  if (space.axes.size() != 2)
    return refuse("the distances have a third axis, such as a batch");
  if (!type.isF32() && !type.isF64())
    return refuse("the distances are summed in neither f32 nor f64");
  std::optional<std::array<Value, 2>> coordinates =
      findCoordinates(space, loop, term);
  Value extent = space.getExtent(loop);
  if (!coordinates || !extent)
    return refuse("a sum is no function of one coordinate of each of two rows");
  if (getNumber(loop.getInitArgs()[result]) != 0)
    return refuse("a distance starts from an unusual value, not from zero");

  Values rows;
  for (auto [axis, coordinate] : llvm::enumerate(*coordinates)) {
    ArrayBuilder inside(loop.getBody()->getTerminator());
    rows.push_back(
        space.keep(axis)
            .with(loop.getInductionVar(), extent)
            .tabulate(attempt, fusion::convertFloat(inside, coordinate, type)));
  }
  Metric named = nameMetric(term, *coordinates);
  if (named == Metric::SquaredL2 && attempt.isInexact) {
    dropClamps(sum);
    if (Operation *root = findRoot(sum))
      std::tie(named, sum) = std::pair(Metric::L2, root->getResult(0));
  }
  Metric metric = attempt.isInexact ? named : Metric::Custom;
  ArrayBuilder host(space.place);
  host.setLoc(loop.getLoc());
  Value init = host.empty(space.extents, type);
  auto distance = DistanceOp::create(host, init.getType(), metric, rows[0],
                                     rows[1], init, false, false);
  if (metric == Metric::Custom)
    writeFormula(distance, space.place->getRegion(0), loop, term, extent,
                 *coordinates, !attempt.isInexact);
  sum.replaceAllUsesWith(
      ArrayBuilder(loop).read(distance.getResult(0), space.axes));

  ++attempt.distances;
  attempt.products += named == Metric::Dot;
  attempt.found(loop.getLoc(),
                "this is the distance '" + stringifyEnum(named) +
                    (attempt.isInexact ? "'; it is summed in another order, so "
                                         "its rounding and its ties may change"
                                       : "'; it keeps its order of summation"));
  return true;
}

//===----------------------------------------------------------------------===//
// Expanded forms
//===----------------------------------------------------------------------===//

namespace {
/// A multiple of a value or, with a loop, of its sum of `x * y`.
struct Summand {
  double factor;
  Value x, y = nullptr;
  scf::ForOp loop = nullptr;
};
} // namespace

/// Moves the constant factors of `value` into `factor`.
static Value peelFactors(Value value, double &factor) {
  if (auto minus = value.getDefiningOp<arith::NegFOp>())
    return peelFactors(minus.getOperand(), factor *= -1);
  auto product = value.getDefiningOp<arith::MulFOp>();
  for (unsigned side : {0, 1})
    if (std::optional<double> number =
            product ? getNumber(product.getOperand(side)) : std::nullopt)
      return peelFactors(product.getOperand(1 - side), factor *= *number);
  return value;
}

static void addSummands(Value value, double factor,
                        SmallVector<Summand> &summands, int depth = 0) {
  value = peelFactors(value, factor);
  Operation *op = depth < kMostDepth ? value.getDefiningOp() : nullptr;
  if (isa_and_present<arith::AddFOp, arith::SubFOp>(op)) {
    addSummands(op->getOperand(0), factor, summands, depth + 1);
    return addSummands(op->getOperand(1),
                       isa<arith::AddFOp>(op) ? factor : -factor, summands,
                       depth + 1);
  }
  auto loop = dyn_cast_if_present<scf::ForOp>(op);
  unsigned result = loop ? cast<OpResult>(value).getResultNumber() : 0;
  Value term = loop && getNumber(loop.getLowerBound()) == 0 &&
                       getNumber(loop.getStep()) == 1
                   ? matchSum(loop, result)
                   : nullptr;
  double inner = factor;
  if (auto product =
          term ? peelFactors(term, inner).getDefiningOp<arith::MulFOp>()
               : nullptr) {
    Value x = peelFactors(product.getLhs(), inner),
          y = peelFactors(product.getRhs(), inner);
    summands.push_back({inner, x, y, loop});
    addSummands(loop.getInitArgs()[result], factor, summands, depth + 1);
  } else if (getNumber(value) != 0) {
    summands.push_back({factor, value});
  }
}

/// Whether two values of two loops are equal in equal turns.
static bool isSame(Value one, Value other, scf::ForOp first, scf::ForOp second,
                   int depth = 0) {
  if (one == other ||
      (one == first.getInductionVar() && other == second.getInductionVar()))
    return true;
  Operation *x = one.getDefiningOp(), *y = other.getDefiningOp();
  return x && y && depth < kMostDepth && first->isProperAncestor(x) &&
         x->getNumRegions() == 0 && x->getNumResults() == 1 &&
         x->getName() == y->getName() && one.getType() == other.getType() &&
         x->getAttrDictionary() == y->getAttrDictionary() &&
         llvm::all_of_zip(
             x->getOperands(), y->getOperands(),
             [&](Value a, Value b) {
               return isSame(a, b, first, second, depth + 1);
             });
}

/// Whether the loops have as many turns, by construction or by a check.
static bool haveSameTurns(scf::ForOp first, scf::ForOp second, MapOp map) {
  Value one = first.getUpperBound(), other = second.getUpperBound();
  auto isChecked = [&](Value size, Value extent) {
    auto dim = extent.getDefiningOp<tensor::DimOp>();
    return dim && dim.getConstantIndex() &&
           isExtentOf(size, dim.getSource(), *dim.getConstantIndex(), map);
  };
  return isSameExtent(one, other) || isChecked(one, other) ||
         isChecked(other, one);
}

/// A loop like that of `model`, which sums what `combine` makes of its
/// operands.
static Scalar rebuildSum(ArrayBuilder &b, Summand model,
                         function_ref<Value(Scalar, Scalar)> combine) {
  auto body = [&](OpBuilder &, Location, Value k, ValueRange total) {
    IRMapping mapping;
    mapping.map(model.loop.getInductionVar(), k);
    Scalar x(b, cloneSlice(b, model.loop.getRegion(), model.x, mapping));
    Scalar y(b, cloneSlice(b, model.loop.getRegion(), model.y, mapping));
    scf::YieldOp::create(b,
                         Value(Scalar(b, total[0]) + Scalar(b, combine(x, y))));
  };
  Value zero = getZero(b, model.x.getType());
  auto loop = scf::ForOp::create(
      b, model.loop.getLoc(), model.loop.getLowerBound(),
      model.loop.getUpperBound(), model.loop.getStep(), zero, body);
  return {b, loop.getResult(0)};
}

static bool contractExpandedForm(Attempt &attempt, MapOp map, Value root) {
  SmallVector<Summand> summands;
  addSummands(root, 1, summands);
  auto getLastAxis = [&](Value value) {
    int64_t last = -1;
    for (Value used : findArguments(map.getBody(), value))
      if (used.getParentRegion() == &map.getBody())
        last =
            std::max<int64_t>(last, cast<BlockArgument>(used).getArgNumber());
    return last;
  };
  auto *cross = llvm::find_if(summands, [&](const Summand &each) {
    return each.loop && getLastAxis(each.x) != getLastAxis(each.y);
  });
  if (cross == summands.end())
    return false;
  Summand product = *cross;
  summands.erase(cross);
  if (getLastAxis(product.x) > getLastAxis(product.y))
    std::swap(product.x, product.y);

  // A row's own norm may be missing, as it changes no argmin.
  double scale = -product.factor / 2;
  for (Value side : {product.y, product.x}) {
    auto *norm = llvm::find_if(summands, [&](const Summand &each) {
      return each.loop && each.x == each.y && each.factor == scale &&
             haveSameTurns(product.loop, each.loop, map) &&
             isSame(side, each.x, product.loop, each.loop);
    });
    if (norm != summands.end())
      summands.erase(norm);
    else if (side == product.y)
      return false;
    else
      summands.push_back({-scale, side, side, product.loop});
  }

  ArrayBuilder b(root.getDefiningOp());
  b.setInsertionPointAfterValue(root);
  Scalar total = rebuildSum(b, product, [](Scalar x, Scalar y) {
    Scalar gap = x - y;
    return gap * gap;
  });
  total = scale == -1 ? -total : total * scale;
  for (const Summand &each : summands)
    total = total + (each.loop ? rebuildSum(b, each, std::multiplies())
                               : Scalar(b, each.x)) *
                        each.factor;
  root.replaceAllUsesWith(total);
  attempt.found(root.getLoc(), "norms and a product become a sum of squared "
                               "differences, which is rounded otherwise");
  return true;
}

void raising::contractExpandedForms(Attempt &attempt, MapOp map) {
  // From the last, so that a sum is taken whole.
  auto contractsOne = [&] {
    for (Operation &op : llvm::reverse(map.getBody().front()))
      if (isa<arith::AddFOp, arith::SubFOp, scf::ForOp>(op) &&
          op.getNumResults() == 1 &&
          contractExpandedForm(attempt, map, op.getResult(0)))
        return true;
    return false;
  };
  while (contractsOne())
    clean(map);
}
