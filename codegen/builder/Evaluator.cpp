//===- Evaluator.cpp - Inlining the user's code into kernels --------------===//

#include "trigon/codegen/builder/Evaluator.h"

#include "mlir/Dialect/MemRef/IR/MemRef.h"
#include "mlir/IR/TypeUtilities.h"
#include "mlir/Transforms/RegionUtils.h"
#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace trigon;

Val Lanes::widen(int64_t count) const {
  if (!isConsecutive)
    return value.spread(count);
  return value + value.getBuilder().iota(value.getType(), count);
}

/// The values from outside that `op` or its regions take.
static SetVector<Value> getInputs(Operation *op) {
  SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

Evaluator::Evaluator(KernelBuilder &b, Operation *op) : b(b) {
  SetVector<Value> captured;
  getUsedValuesDefinedAbove(op->getRegions(), captured);
  for (Value value : captured)
    if (isa<MemRefType>(value.getType()))
      arrays[value] = b.array(value);
}

void Evaluator::bindRows(Region &formula, const RowStorage &queries,
                         const RowStorage &points) {
  rows[formula.getArgument(0)] = queries;
  rows[formula.getArgument(1)] = points;
}

bool Evaluator::hasFold(Region &region) {
  return region.walk([](FoldOp) { return WalkResult::interrupt(); })
      .wasInterrupted();
}

Evaluator::Results Evaluator::evaluate(Region &region,
                                       ArrayRef<Lanes> arguments,
                                       const Activity &activity) {
  return evaluateAll(region, Arguments(arguments), activity).front();
}

SmallVector<Evaluator::Results>
Evaluator::evaluateAll(Region &region, ArrayRef<Arguments> replicas,
                       const Activity &activity) {
  SmallVector<Frame> frames(replicas.size());
  for (auto [frame, arguments] : llvm::zip_equal(frames, replicas))
    for (auto [parameter, argument] :
         llvm::zip_equal(region.getArguments(), arguments)) {
      Lanes &bound = frame[parameter] = argument;
      bound.isConsecutive &= activity.lanes > 1;
      if (!isa<FloatType, IntegerType>(parameter.getType()))
        bound.value = bound.value.isLiteral() ? b.typed(bound.value, b.index)
                                              : bound.value.toIndex();
    }
  emitBlock(region.front(), llvm::to_vector(llvm::make_pointer_range(frames)),
            activity);

  SmallVector<Results> results;
  for (Frame &frame : frames) {
    Results &yielded = results.emplace_back();
    for (Value value : region.front().getTerminator()->getOperands())
      yielded.push_back(lookup(frame, value).widen(activity.lanes));
  }
  return results;
}

Lanes Evaluator::lookup(const Frame &frame, Value value) {
  auto found = frame.find(value);
  return found == frame.end() ? Lanes(b.wrap(value)) : found->second;
}

bool Evaluator::varies(Operation *op, const Frame &frame) {
  return llvm::any_of(getInputs(op), [&](Value input) {
    return !lookup(frame, input).isUniform();
  });
}

/// A replica among `others` that gives `op` the same inputs as `frame` does.
Evaluator::Frame *Evaluator::findTwin(Operation *op, const Frame &frame,
                                      Frames others) {
  if (others.empty())
    return nullptr;
  SetVector<Value> inputs = getInputs(op);
  const auto *twin = llvm::find_if(others, [&](Frame *other) {
    return llvm::all_of(inputs, [&](Value input) {
      Lanes lhs = lookup(frame, input), rhs = lookup(*other, input);
      return lhs.value.get() == rhs.value.get() &&
             lhs.isConsecutive == rhs.isConsecutive;
    });
  });
  return twin == others.end() ? nullptr : *twin;
}

void Evaluator::emitBlock(Block &block, Frames frames, const Activity &activity,
                          function_ref<void(size_t)> afterReplica) {
  auto emitOrShare = [&](Operation &op, size_t replica) {
    Frame &frame = *frames[replica];
    Frame *twin = findTwin(&op, frame, frames.take_front(replica));
    if (!twin)
      return emitOp(&op, frame, activity);
    for (Value result : op.getResults())
      frame[result] = twin->at(result);
  };

  // Between folds, one replica ends before the next begins, since LLVM keeps
  // that order and would else hold the temporaries of all at once.
  for (auto begin = block.begin();;) {
    auto end = std::find_if(begin, block.end(), [](Operation &op) {
      return isa<FoldOp>(op) || !op.getNextNode();
    });
    auto fold = dyn_cast<FoldOp>(*end);
    for (size_t replica : llvm::seq(frames.size())) {
      for (Operation &op : llvm::make_range(begin, end))
        emitOrShare(op, replica);
      if (!fold && afterReplica)
        afterReplica(replica);
    }
    if (!fold)
      return;
    begin = std::next(end);

    SmallVector<Frame *> distinct;
    Value extent = lookup(*frames.front(), fold.getExtent()).value.get();
    for (Frame *frame : frames)
      if (Lanes own = lookup(*frame, fold.getExtent());
          own.isUniform() && own.value.get() == extent &&
          !findTwin(fold, *frame, distinct))
        distinct.push_back(frame);
    if (!distinct.empty())
      emitFold(fold, distinct, activity);
    for (auto [replica, frame] : llvm::enumerate(frames))
      if (!llvm::is_contained(distinct, frame))
        emitOrShare(*fold, replica);
  }
}

void Evaluator::emitOp(Operation *op, Frame &frame, const Activity &activity) {
  auto define = [&](const Lanes &result) { frame[op->getResult(0)] = result; };
  auto areUniform = [&](ValueRange values) {
    return llvm::all_of(
        values, [&](Value value) { return lookup(frame, value).isUniform(); });
  };
  if (isa<memref::LoadOp>(op))
    return define(emitLoad(op, frame, activity));
  if (isa<memref::DimOp>(op))
    return define(emitDim(op, frame));
  if (auto fold = dyn_cast<FoldOp>(op); fold && areUniform(fold.getExtent()))
    return emitFold(fold, &frame, activity);
  if (auto branch = dyn_cast<scf::IfOp>(op);
      branch && areUniform(branch.getCondition()))
    return emitIf(branch, frame, activity);
  if (auto loop = dyn_cast<scf::ForOp>(op);
      loop && areUniform(op->getOperands().take_front(3)))
    return emitFor(loop, frame, activity);

  if (varies(op, frame)) {
    if (OpTrait::hasElementwiseMappableTraits(op) && op->getNumResults() == 1)
      return define(emitElementwise(op, frame, activity));
    return emitLaneByLane(op, frame, activity);
  }
  if (auto loop = dyn_cast<scf::WhileOp>(op))
    return emitWhile(loop, frame);

  IRMapping mapping;
  for (Value input : getInputs(op))
    mapping.map(input, lookup(frame, input).value.get());
  Operation *copy = b.getOpBuilder().clone(*op, mapping);
  for (auto [result, copied] : llvm::zip(op->getResults(), copy->getResults()))
    frame[result] = b.wrap(copied);
}

Lanes Evaluator::emitElementwise(Operation *op, const Frame &frame,
                                 const Activity &activity) {
  auto operands = llvm::map_to_vector(
      op->getOperands(), [&](Value value) { return lookup(frame, value); });
  Type type = op->getResult(0).getType();

  // Consecutive subscripts make a vector load rather than a gather.
  if (isa<arith::AddIOp>(op) && operands[0].isUniform())
    std::swap(operands[0], operands[1]);
  if (operands[0].isConsecutive) {
    Val first = operands[0].value;
    if (isa<arith::IndexCastOp>(op) && getStorageBytes(type) == 8)
      return Lanes::consecutive(first.to(type));
    if (isa<arith::AddIOp>(op) && operands[1].isUniform())
      return Lanes::consecutive(first + operands[1].value);
    if (isa<arith::SubIOp>(op) && operands[1].isUniform())
      return Lanes::consecutive(first - operands[1].value);
  }

  SmallVector<Value> vectors;
  for (const Lanes &operand : operands)
    vectors.push_back(operand.widen(activity.lanes).get());
  // An idle lane may hold anything, and must not divide by it.
  if (!activity.mask.isNull() &&
      isa<arith::DivSIOp, arith::DivUIOp, arith::RemSIOp, arith::RemUIOp,
          arith::FloorDivSIOp, arith::CeilDivSIOp, arith::CeilDivUIOp>(op))
    vectors[1] = select(activity.mask, b.wrap(vectors[1]), 1).get();
  Operation *copy = b.getOpBuilder().clone(*op);
  copy->setOperands(vectors);
  copy->getResult(0).setType(KernelBuilder::lanesOf(type, activity.lanes));
  return b.wrap(copy->getResult(0));
}

Val Evaluator::emitLoad(Operation *op, const Frame &frame,
                        const Activity &activity) {
  auto load = cast<memref::LoadOp>(op);
  auto widen = [&](const Lanes &lanes) {
    return lanes.isUniform() ? lanes.value : lanes.widen(activity.lanes);
  };
  auto add = [&](const Lanes &lhs, const Lanes &rhs) -> Lanes {
    if ((lhs.isUniform() && rhs.isConsecutive) ||
        (lhs.isConsecutive && rhs.isUniform()))
      return Lanes::consecutive(lhs.value + rhs.value);
    Val left = widen(lhs);
    return left + widen(rhs);
  };
  auto read = [&](const Ptr &data, const Lanes &offset) {
    return offset.isUniform()
               ? data[offset.value]
               : data.load(offset.value, activity.lanes, activity.mask);
  };

  if (auto found = rows.find(load.getMemRef()); found != rows.end()) {
    const RowStorage &row = found->second;
    Lanes k = lookup(frame, load.getIndices().front());
    Lanes start = lookup(frame, load.getMemRef());
    Val stored =
        row.readVector && k.isConsecutive
            ? row.readVector(start.value, k.value)
            : read(row.data, add(start, row.place ? row.place(widen(k)) : k));
    return row.isUnsigned ? stored.toUnsigned(load.getType())
                          : stored.to(load.getType());
  }

  const Array &array = arrays.at(load.getMemRef());
  Lanes offset = b.typed(0, b.index);
  for (auto [extent, subscript] : llvm::zip(array.extents, load.getIndices())) {
    if (extent.getConstant() != 1)
      offset = widen(offset) * extent;
    offset = add(offset, lookup(frame, subscript));
  }
  return read(array.data, offset);
}

Val Evaluator::emitDim(Operation *op, const Frame &frame) {
  auto dim = cast<memref::DimOp>(op);
  if (auto found = rows.find(dim.getSource()); found != rows.end())
    return b.typed(found->second.extent, b.index);
  Val axis = lookup(frame, dim.getIndex()).value, result;
  for (auto [position, extent] :
       llvm::enumerate(arrays.at(dim.getSource()).extents))
    result =
        result.isNull() ? extent : select(axis == position, extent, result);
  return result;
}

//===----------------------------------------------------------------------===//
// Control flow
//===----------------------------------------------------------------------===//

SmallVector<Var> Evaluator::declareResults(Operation *op, int64_t lanes) {
  SmallVector<Var> variables;
  for (Type type : op->getResultTypes())
    variables.push_back(b.var(0, KernelBuilder::lanesOf(type, lanes)));
  return variables;
}

void Evaluator::assign(ArrayRef<Var> variables, ValueRange values,
                       const Frame &frame, int64_t lanes) {
  for (auto [variable, value] : llvm::zip_equal(variables, values))
    variable.set(lookup(frame, value).widen(lanes));
}

static void define(DenseMap<Value, Lanes> &frame, ValueRange values,
                   ArrayRef<Var> variables) {
  for (auto [value, variable] : llvm::zip_equal(values, variables))
    frame[value] = variable.get();
}

void Evaluator::emitIf(scf::IfOp op, Frame &frame, const Activity &activity) {
  int64_t lanes = varies(op, frame) ? activity.lanes : 1;
  SmallVector<Var> results = declareResults(op, lanes);
  auto emitArm = [&](Block *arm) {
    if (!arm)
      return;
    emitBlock(*arm, &frame, lanes == 1 ? Activity() : activity);
    assign(results, arm->getTerminator()->getOperands(), frame, lanes);
  };
  b.ifThen(
      lookup(frame, op.getCondition()).value, [&] { emitArm(op.thenBlock()); },
      [&] { emitArm(op.elseBlock()); });
  define(frame, op.getResults(), results);
}

void Evaluator::emitFor(scf::ForOp op, Frame &frame, const Activity &activity) {
  int64_t lanes = varies(op, frame) ? activity.lanes : 1;
  SmallVector<Var> carried = declareResults(op, lanes);
  assign(carried, op.getInitArgs(), frame, lanes);
  b.forRange(lookup(frame, op.getLowerBound()).value,
             lookup(frame, op.getUpperBound()).value,
             lookup(frame, op.getStep()).value, [&](Val counter) {
               frame[op.getInductionVar()] = counter;
               define(frame, op.getRegionIterArgs(), carried);
               emitBlock(*op.getBody(), &frame,
                         lanes == 1 ? Activity() : activity);
               assign(carried, op.getYieldedValues(), frame, lanes);
             });
  define(frame, op.getResults(), carried);
}

void Evaluator::emitWhile(scf::WhileOp op, Frame &frame) {
  SmallVector<Var> before, after = declareResults(op, 1);
  for (Value initial : op.getInits())
    before.push_back(b.var(lookup(frame, initial).value));
  b.whileLoop(
      [&] {
        define(frame, op.getBeforeArguments(), before);
        emitBlock(*op.getBeforeBody(), &frame, {});
        assign(after, op.getConditionOp().getArgs(), frame, 1);
        return lookup(frame, op.getConditionOp().getCondition()).value;
      },
      [&] {
        define(frame, op.getAfterArguments(), after);
        emitBlock(*op.getAfterBody(), &frame, {});
        assign(before, op.getYieldOp().getResults(), frame, 1);
      });
  define(frame, op.getResults(), after);
}

void Evaluator::emitLaneByLane(Operation *op, Frame &frame,
                               const Activity &activity) {
  Val active = b.typed(activity.mask.isNull() ? 1 : activity.mask,
                       KernelBuilder::lanesOf(b.i1, activity.lanes));
  if (auto check = dyn_cast<CheckOp>(op))
    active =
        active & !lookup(frame, check.getCondition()).widen(activity.lanes);

  SmallVector<Var> results = declareResults(op, activity.lanes);
  b.forEachBit(maskBits(active), [&](Val lane) {
    Frame scalars;
    for (Value input : getInputs(op)) {
      Lanes all = lookup(frame, input);
      scalars[input] = all.isConsecutive
                           ? all.value + lane.to(all.value.getType())
                           : all.value.lane(lane);
    }
    emitOp(op, scalars, {});
    for (auto [variable, result] : llvm::zip_equal(results, op->getResults()))
      variable = variable.get().withLane(lane, scalars.at(result).value);
  });
  define(frame, op->getResults(), results);
}
