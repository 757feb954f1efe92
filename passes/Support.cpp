//===- Support.cpp - What the planning passes share -----------------------===//

#include "trigon/passes/Support.h"
#include "trigon/dialect/ir/GraphOps.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Remarks.h"

using namespace mlir;
using namespace trigon;

bool trigon::isKernel(Operation *op) {
  return isa<AggregateOp, DistanceOp, FoldOp, ForAllOp, MapOp, RelaxOp,
             SearchOp, SortOp, SweepOp>(op);
}

Region *trigon::getKernelRegion(Operation *op) {
  if (op->hasTrait<BoundTrait>())
    return getKernelRegion(op->getParentOp());
  Region *outermost = nullptr;
  for (Region *region = op->getParentRegion(); region;
       region = region->getParentRegion()) {
    if (region->getParentOp()->hasTrait<BoundTrait>())
      return region;
    if (isKernel(region->getParentOp()))
      outermost = region;
  }
  return outermost;
}

bool trigon::isFormula(Region &region) {
  return isa<AggregateOp, DistanceOp, RelaxOp, SearchOp, SortOp>(
             region.getParentOp()) &&
         region.getRegionNumber() == 0;
}

Value trigon::findDynamicSize(Value array, int64_t axis) {
  while (auto producer = array.getDefiningOp<DestinationStyleOpInterface>())
    array = producer.getTiedOpOperand(cast<OpResult>(array))->get();
  auto empty = array.getDefiningOp<tensor::EmptyOp>();
  return empty && empty.getType().isDynamicDim(axis)
             ? empty.getDynamicSize(axis)
             : nullptr;
}

SmallVector<Value> trigon::findResults(const OpGroup &group) {
  Block *block = group.front()->getBlock();
  auto isOutside = [&](Operation *user) {
    return !group.contains(block->findAncestorOpInBlock(*user));
  };
  for (Operation *op : group)
    if (isa<tensor::EmptyOp>(op))
      for (OpOperand &use : llvm::make_early_inc_range(op->getUses()))
        if (isOutside(use.getOwner()))
          use.set(OpBuilder(use.getOwner()).clone(*op)->getResult(0));

  SmallVector<Value> results;
  for (Operation *op : group)
    for (Value result : op->getResults())
      if (llvm::any_of(result.getUsers(), isOutside))
        results.push_back(result);
  return results;
}

void trigon::replaceGroup(const OpGroup &group, ValueRange results,
                          ValueRange replacements) {
  for (auto [result, replacement] : llvm::zip_equal(results, replacements))
    result.replaceAllUsesWith(replacement);
  for (Operation *op : llvm::reverse(group))
    op->erase();
}

void trigon::freeByHand(memref::AllocOp buffer, Operation *last) {
  ArrayBuilder b(last);
  b.setInsertionPointAfter(last);
  for (Operation *op : {buffer.getOperation(),
                        memref::DeallocOp::create(b, buffer).getOperation()})
    op->setAttr("bufferization.manual_deallocation", b.getUnitAttr());
}

//===----------------------------------------------------------------------===//
// Remarks
//===----------------------------------------------------------------------===//

static remark::RemarkOpts getRemarkOptions(Operation *op, StringRef name) {
  return remark::RemarkOpts::name(name).category("trigon").function(
      op->getParentOfType<func::FuncOp>().getName());
}

void trigon::remarkPassed(Operation *op, StringLiteral name,
                          const Twine &text) {
  remark::passed(op->getLoc(), getRemarkOptions(op, name))
      << StringRef(text.str());
}

void trigon::remarkMissed(Operation *op, StringLiteral name,
                          const Twine &text) {
  remark::missed(op->getLoc(), getRemarkOptions(op, name))
      << StringRef(text.str());
}

//===----------------------------------------------------------------------===//
// ArrayBuilder
//===----------------------------------------------------------------------===//

Value ArrayBuilder::constant(TypedAttr value) {
  return arith::ConstantOp::create(*this, value);
}

Value ArrayBuilder::extent(Value array, int64_t axis) {
  auto type = cast<ShapedType>(array.getType());
  if (!type.isDynamicDim(axis))
    return index(type.getDimSize(axis));
  if (Value size = findDynamicSize(array, axis))
    return size;
  return tensor::DimOp::create(*this, array, axis);
}

ArrayBuilder::Values ArrayBuilder::extents(Value array) {
  Values sizes;
  for (int64_t axis : llvm::seq(cast<ShapedType>(array.getType()).getRank()))
    sizes.push_back(extent(array, axis));
  return sizes;
}

Value ArrayBuilder::read(Value array, ValueRange indices) {
  return tensor::ExtractOp::create(*this, array, indices);
}

Value ArrayBuilder::empty(ValueRange sizes, Type element) {
  SmallVector<int64_t> shape;
  for (Value size : sizes) {
    int64_t known = getConstantIntValue(size).value_or(-1);
    shape.push_back(known < 0 ? ShapedType::kDynamic : known);
  }
  return emptyOfType(RankedTensorType::get(shape, element), sizes);
}

Value ArrayBuilder::emptyOfType(Type type, ValueRange sizes) {
  Values dynamic;
  for (auto [known, size] :
       llvm::zip_equal(cast<ShapedType>(type).getShape(), sizes))
    if (ShapedType::isDynamic(known))
      dynamic.push_back(size);
  return tensor::EmptyOp::create(*this, type, dynamic);
}

Value ArrayBuilder::map(Value init, function_ref<Value(ValueRange)> element) {
  auto body = [&](OpBuilder &, Location, ValueRange at) { return element(at); };
  return MapOp::create(*this, init, body).getResult(0);
}

Value ArrayBuilder::fold(Combiner combiner, Value extent,
                         function_ref<Value(Value)> term) {
  auto body = [&](OpBuilder &, Location, ValueRange at) { return term(at[0]); };
  return FoldOp::create(*this, combiner, extent, body);
}

SweepOp ArrayBuilder::sweep(Consumer consumer, ValueRange space,
                            ValueRange outs,
                            function_ref<Score(ValueRange)> score,
                            Value starts) {
  auto op = SweepOp::create(*this, outs.getTypes(), consumer, space.drop_back(),
                            space.back(), starts, outs);
  InsertionGuard guard(*this);
  Block *body = createBlock(&op.getScore(), {}, space.getTypes(),
                            SmallVector<Location>(space.size(), getLoc()));
  auto [value, keep] = score(body->getArguments());
  YieldOp::create(*this,
                  ValueRange{value, keep ? keep : constant(getBoolAttr(true))});
  return op;
}

Value ArrayBuilder::countParts(Value rows, Value columns) {
  // Enough parts to busy every worker, but none too short to pay for its task.
  // A GPU's tile takes 128 rows at once, so long rows are cut into many more.
  constexpr std::array<std::pair<int64_t, int64_t>, 2> kTasksAndLeastColumns{
      {{1 << 10, 4 * kPartGranule}, {1 << 16, 16 * kPartGranule}}};
  Value parts = index(1), someRows = createOrFold<arith::MaxUIOp>(rows, parts);
  for (auto [tasks, leastColumns] : kTasksAndLeastColumns) {
    Value wanted = createOrFold<arith::DivUIOp>(index(tasks), someRows);
    Value most = createOrFold<arith::DivUIOp>(columns, index(leastColumns));
    parts = createOrFold<arith::MaxUIOp>(
        createOrFold<arith::MinUIOp>(wanted, most), parts);
  }
  return parts;
}

ArrayBuilder::Values
trigon::buildIf(ArrayBuilder &b, Value condition,
                function_ref<ArrayBuilder::Values()> then,
                function_ref<ArrayBuilder::Values()> otherwise) {
  auto arm = [&b](function_ref<ArrayBuilder::Values()> build) {
    return [&b, build](OpBuilder &inside, Location) {
      OpBuilder::InsertionGuard guard(b);
      Block *block = inside.getInsertionBlock();
      b.setInsertionPointToEnd(block);
      ArrayBuilder::Values results = build();
      b.setInsertionPointToEnd(block);
      scf::YieldOp::create(b, results);
    };
  };
  return scf::IfOp::create(b, condition, arm(then), arm(otherwise))
      .getResults();
}

bool trigon::isTrigons(Operation *op) {
  return isa_and_present<TrigonDialect>(op->getDialect());
}
