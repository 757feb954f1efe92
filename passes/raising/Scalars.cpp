//===- Scalars.cpp - Scalar code on its way to arrays ---------------------===//

#include "trigon/passes/Dataflow.h"
#include "trigon/passes/raising/Raising.h"

#include "mlir/Dialect/Utils/StructuredOpsUtils.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::raising;

std::optional<double> raising::getNumber(Value value) {
  Attribute number;
  if (!matchPattern(value, m_Constant(&number)))
    return std::nullopt;
  if (auto real = dyn_cast<FloatAttr>(number))
    return real.getValueAsDouble();
  auto integer = dyn_cast<IntegerAttr>(number);
  if (!integer)
    return std::nullopt;
  return integer.getValue().roundToDouble(
      /*isSigned=*/!value.getType().isInteger(1));
}

Value raising::getZero(ArrayBuilder &b, Type type) {
  return b.constant(b.getZeroAttr(type));
}

Value raising::skipCasts(Value value) {
  // An index is taken to fit 32 bits, if the source keeps it in them.
  while (isa_and_present<arith::IndexCastOp, arith::ExtSIOp, arith::TruncIOp>(
             value.getDefiningOp()) &&
         (value.getType().isIndex() ||
          value.getType().getIntOrFloatBitWidth() >= 32))
    value = value.getDefiningOp()->getOperand(0);
  return value;
}

llvm::SetVector<Value> raising::findArguments(Region &region, Value value) {
  llvm::SetVector<Value> inputs, arguments;
  inputs.insert(value);
  for (size_t next = 0; next < inputs.size(); ++next) {
    Value input = inputs[next];
    if (!region.isAncestor(input.getParentRegion()))
      continue;
    if (Operation *op = input.getDefiningOp()) {
      inputs.insert_range(op->getOperands());
      getUsedValuesDefinedAbove(op->getRegions(), inputs);
    } else {
      arguments.insert(input);
    }
  }
  return arguments;
}

Value raising::getTotalOrderKey(ArrayBuilder &b, Value real) {
  unsigned width = real.getType().getIntOrFloatBitWidth();
  Type type = b.getIntegerType(width);
  Value bits = arith::BitcastOp::create(b, type, real);
  Value magnitude =
      b.constant(b.getIntegerAttr(type, APInt::getSignedMaxValue(width)));
  Scalar flipped(b, arith::XOrIOp::create(b, bits, magnitude));
  return select(Scalar(b, bits) < 0, flipped, Scalar(b, bits));
}

//===----------------------------------------------------------------------===//
// Cleaning
//===----------------------------------------------------------------------===//

static LogicalResult speculate(scf::IfOp op, PatternRewriter &rewriter) {
  auto isCheap = [](Operation &inner) {
    return isPure(&inner) && !inner.getNumRegions() &&
           !isa<tensor::ExtractOp>(inner);
  };
  if (op.getNumResults() == 0 ||
      llvm::any_of(op.getResultTypes(), llvm::IsaPred<ShapedType>) ||
      !llvm::all_of(*op.thenBlock(), isCheap) ||
      !llvm::all_of(*op.elseBlock(), isCheap))
    return rewriter.notifyMatchFailure(op, "an arm is not cheap and safe");
  scf::YieldOp first = op.thenYield(), second = op.elseYield();
  Values chosen;
  rewriter.inlineBlockBefore(op.thenBlock(), op);
  rewriter.inlineBlockBefore(op.elseBlock(), op);
  for (auto [one, other] : llvm::zip(first.getOperands(), second.getOperands()))
    chosen.push_back(arith::SelectOp::create(rewriter, op.getLoc(),
                                             op.getCondition(), one, other));
  rewriter.eraseOp(first);
  rewriter.eraseOp(second);
  rewriter.replaceOp(op, chosen);
  return success();
}

/// A square as a product, whatever the sign was turned into.
static LogicalResult dropMagnitude(arith::MulFOp op,
                                   PatternRewriter &rewriter) {
  auto magnitude = op.getLhs().getDefiningOp<math::AbsFOp>();
  if (!magnitude || op.getLhs() != op.getRhs())
    return rewriter.notifyMatchFailure(op, "not the square of a magnitude");
  rewriter.replaceOpWithNewOp<arith::MulFOp>(op, magnitude.getOperand(),
                                             magnitude.getOperand());
  return success();
}

template <typename Power>
static LogicalResult multiplyOut(Power op, PatternRewriter &rewriter) {
  if (getNumber(op.getRhs()) != 2)
    return rewriter.notifyMatchFailure(op, "not a square");
  rewriter.replaceOpWithNewOp<arith::MulFOp>(op, op.getLhs(), op.getLhs());
  return success();
}

/// What a loop or a branch passes to `value`, one of its results or arguments.
static Values getSources(Value value) {
  auto argument = dyn_cast<BlockArgument>(value);
  Operation *op =
      argument ? argument.getOwner()->getParentOp() : value.getDefiningOp();
  unsigned number = argument ? argument.getArgNumber()
                             : cast<OpResult>(value).getResultNumber();
  if (auto loop = dyn_cast<scf::ForOp>(op)) {
    Values sources{loop.getLowerBound(), loop.getUpperBound(), loop.getStep()};
    if (!argument || number-- > 0)
      sources.append(
          {loop.getInitArgs()[number], loop.getYieldedValues()[number]});
    return sources;
  }
  if (auto branch = dyn_cast<scf::IfOp>(op))
    return {branch.getCondition(), branch.thenYield().getOperand(number),
            branch.elseYield().getOperand(number)};
  if (auto loop = dyn_cast<scf::WhileOp>(op)) {
    if (argument && argument.getOwner() == loop.getBeforeBody())
      return {loop.getOperand(number), loop.getYieldOp().getOperand(number)};
    return {loop.getConditionOp().getArgs()[number]};
  }
  return op->getOperands();
}

/// Makes each loop pass on unchanged what it carries in vain, for folding to
/// drop.
static void cutDeadCycles(Operation *root) {
  llvm::SetVector<Value> live;
  root->walk([&](Operation *op) {
    if (isa<scf::ForOp, scf::IfOp, scf::ConditionOp>(op))
      live.insert_range(
          op->getOperands().take_front(isa<scf::ForOp>(op) ? 3 : 1));
    else if (isa<scf::YieldOp>(op)
                 ? op->getParentOp() == root
                 : !isa<scf::WhileOp>(op) && !wouldOpBeTriviallyDead(op))
      live.insert_range(op->getOperands());
  });
  for (size_t next = 0; next < live.size(); ++next)
    if (Value value = live[next];
        root->isAncestor(value.getParentRegion()->getParentOp()))
      live.insert_range(getSources(value));

  auto cut = [&](Block *body, ValueRange arguments, ValueRange results) {
    for (auto [yielded, own, target, result] :
         llvm::zip(llvm::reverse(body->getTerminator()->getOpOperands()),
                   llvm::reverse(body->getArguments()),
                   llvm::reverse(arguments), llvm::reverse(results)))
      if (!live.contains(target) && !live.contains(result) &&
          own.getType() == target.getType())
        yielded.set(own);
  };
  root->walk([&](scf::ForOp loop) {
    if (loop != root)
      cut(loop.getBody(), loop.getRegionIterArgs(), loop.getResults());
  });
  root->walk([&](scf::WhileOp loop) {
    cut(loop.getBeforeBody(), loop.getAfterArguments(), loop.getResults());
    cut(loop.getAfterBody(), loop.getBeforeArguments(),
        loop.getBeforeArguments());
  });
}

void raising::clean(Operation *root) {
  MLIRContext *context = root->getContext();
  RewritePatternSet patterns(context);
  patterns.add(speculate)
      .add(dropMagnitude)
      .add(multiplyOut<math::PowFOp>)
      .add(multiplyOut<math::FPowIOp>);
  scf::ForOp::getCanonicalizationPatterns(patterns, context);
  scf::IfOp::getCanonicalizationPatterns(patterns, context);
  scf::WhileOp::getCanonicalizationPatterns(patterns, context);
  FrozenRewritePatternSet frozen(std::move(patterns));
  auto config = GreedyRewriteConfig()
                    .setScope(&root->getRegion(0))
                    .setStrictness(GreedyRewriteStrictness::ExistingAndNewOps);
  constexpr int kMostRounds = 8;
  bool hasChanged = true;
  for (int round = 0; round < kMostRounds && hasChanged; ++round) {
    mergeEqualOps(root);
    cutDeadCycles(root);
    SmallVector<Operation *> ops = collect<Operation *>(root);
    ops.pop_back();
    (void)applyOpPatternsGreedily(ops, frozen, config, &hasChanged);
  }
}

Values raising::carry(Operation *op, ValueRange values,
                      function_ref<Values(Block &, ValueRange)> through) {
  ArrayBuilder b(op);
  bool isLoop = !isa<scf::IfOp>(op);
  Values operands(op->getOperands());
  if (isLoop)
    llvm::append_range(operands, values);
  SmallVector<Type> types(op->getResultTypes());
  llvm::append_range(types, values.getTypes());
  Operation *wider = cloneWithoutRegions(b, op, types, operands);
  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), wider->getRegions())) {
    to.takeBody(from);
    scf::IfOp::ensureTerminator(to, b, b.getLoc());
  }
  op->replaceAllUsesWith(wider->getResults().drop_back(values.size()));
  op->erase();
  for (Region &region : wider->getRegions()) {
    Values inside(values);
    if (isLoop)
      for (Value &value : inside)
        value = region.addArgument(value.getType(), b.getLoc());
    inside = through(region.front(), inside);
    Operation *end = region.front().getTerminator();
    end->insertOperands(end->getNumOperands(), inside);
  }
  return Values(wider->getResults().take_back(values.size()));
}

//===----------------------------------------------------------------------===//
// Spaces
//===----------------------------------------------------------------------===//

bool raising::isSameExtent(Value one, Value other) {
  auto strip = [](Value extent) {
    auto floor = extent.getDefiningOp<arith::MaxSIOp>();
    return skipCasts(floor && getNumber(floor.getRhs()) == 0 ? floor.getLhs()
                                                             : extent);
  };
  one = strip(one);
  other = strip(other);
  auto first = one.getDefiningOp<tensor::DimOp>(),
       second = other.getDefiningOp<tensor::DimOp>();
  return one == other ||
         (getNumber(one) && getNumber(one) == getNumber(other)) ||
         (first && second && first.getSource() == second.getSource() &&
          first.getConstantIndex() &&
          first.getConstantIndex() == second.getConstantIndex());
}

Value IndexSpace::hoist(Value value) const {
  if (!findArguments(place->getRegion(0), value).empty())
    return nullptr;
  ArrayBuilder host(place);
  IRMapping mapping;
  return cloneSlice(host, place->getRegion(0), value, mapping);
}

Value IndexSpace::getExtent(scf::ForOp loop) const {
  bool isPlain = loop.getStep().getType().isIndex() &&
                 getNumber(loop.getLowerBound()) == 0 &&
                 getNumber(loop.getStep()) == 1;
  Value end = isPlain ? hoist(loop.getUpperBound()) : nullptr;
  if (!end ||
      isa_and_present<tensor::DimOp, arith::MaxSIOp>(end.getDefiningOp()))
    return end;
  ArrayBuilder host(place);
  return host.createOrFold<arith::MaxSIOp>(end, host.index(0));
}

IndexSpace IndexSpace::with(Value axis, Value extent) const {
  IndexSpace wider = *this;
  wider.axes.push_back(axis);
  wider.extents.push_back(extent);
  return wider;
}

IndexSpace IndexSpace::keep(ArrayRef<size_t> positions) const {
  IndexSpace kept{place};
  for (size_t position : positions)
    kept = kept.with(axes[position], extents[position]);
  return kept;
}

bool IndexSpace::spans(Value value) const {
  return llvm::all_of(
      findArguments(place->getRegion(0), value),
      [&](Value argument) { return llvm::is_contained(axes, argument); });
}

Value IndexSpace::tabulate(Attempt &attempt, Value value) const {
  ArrayBuilder host(place);
  host.setLoc(value.getLoc());
  Value array =
      host.map(host.empty(extents, value.getType()), [&](ValueRange at) {
        IRMapping mapping;
        mapping.map(axes, at);
        return cloneSlice(host, place->getRegion(0), value, mapping);
      });
  return liftLoops(attempt, array.getDefiningOp<MapOp>());
}
