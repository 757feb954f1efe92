//===- Buffers.cpp - Which of the host's loops over memrefs are raised ----===//

#include "trigon/passes/raising/Raising.h"

#include "mlir/Analysis/AliasAnalysis/LocalAliasAnalysis.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::raising;

/// A nest is tried with up to this many of those before it.
constexpr size_t kMostFeeders = 4;

static bool isMemRef(Value value) {
  return isa<BaseMemRefType>(value.getType());
}

static bool isNest(Operation *op) {
  auto structured = dyn_cast<linalg::LinalgOp>(op);
  return structured ? structured.hasPureBufferSemantics()
                    : isa<LoopLikeOpInterface>(op);
}

/// The memrefs from outside that `op` uses, and whether it may write each.
static llvm::MapVector<Value, bool> findBuffers(Operation *op) {
  llvm::MapVector<Value, bool> buffers;
  op->walk([&](Operation *inner) {
    for (Value operand : inner->getOperands())
      if (isMemRef(operand) &&
          !op->isAncestor(operand.getParentRegion()->getParentOp()))
        buffers[operand] |= hasEffect<MemoryEffects::Write>(inner, operand);
  });
  return buffers;
}

/// Whether `op` has the loops and the arithmetic of a distance or a selection.
static bool isPromising(Operation *op) {
  auto findOne = [&](Operation *inner) {
    size_t depth = 0;
    if (isa<arith::CmpFOp, arith::MaximumFOp, arith::MaxNumFOp,
            arith::MinimumFOp, arith::MinNumFOp, arith::SubFOp>(inner))
      for (Operation *outer = inner; outer != op->getParentOp();
           outer = outer->getParentOp())
        depth += isa<linalg::LinalgOp>(outer)
                     ? cast<linalg::LinalgOp>(outer).getNumLoops()
                     : isNest(outer);
    return WalkResult(failure(depth >= (isa<arith::SubFOp>(inner) ? 3 : 2)));
  };
  return isNest(op) && op->walk(findOne).wasInterrupted() &&
         !findBuffers(op).empty();
}

static bool mayAlias(Value one, Value other, const RaisePassOptions &options) {
  auto getFunction = [](Value buffer) {
    auto argument = dyn_cast<BlockArgument>(buffer);
    return argument && argument.getOwner()->isEntryBlock()
               ? dyn_cast<func::FuncOp>(argument.getOwner()->getParentOp())
               : nullptr;
  };
  auto isRestricted = [&](Value buffer) {
    return getFunction(buffer).getArgAttr(
        cast<BlockArgument>(buffer).getArgNumber(), "llvm.noalias");
  };
  if (getFunction(one) && getFunction(other))
    return !options.distinctArguments && !isRestricted(one) &&
           !isRestricted(other);
  return !LocalAliasAnalysis().alias(one, other).isNo();
}

namespace {
/// Nests of one block that are raised together, in the place of the last.
class Group {
public:
  Group(ArrayRef<Operation *> nests, const RaisePassOptions &options)
      : attempt(nests.back(), options), nests(nests), options(options) {}

  LogicalResult convert();
  void commit();

  Attempt attempt;

private:
  bool isScratch(Value buffer) const;
  void copyIn(ArrayBuilder &b, Value value, int depth = 0);

  ArrayRef<Operation *> nests;
  const RaisePassOptions &options;
  IRMapping copies;
  Values results, scratch, outputs;
};
} // namespace

bool Group::isScratch(Value buffer) const {
  Block *block = nests.back()->getBlock();
  return isa_and_present<memref::AllocOp, memref::AllocaOp>(
             buffer.getDefiningOp()) &&
         buffer.getParentBlock() == block &&
         llvm::all_of(buffer.getUsers(), [&](Operation *user) {
           return isa<memref::DeallocOp>(user) ||
                  llvm::is_contained(nests,
                                     block->findAncestorOpInBlock(*user));
         });
}

/// Sizes and constants are copied, so that equal ones are seen to be.
void Group::copyIn(ArrayBuilder &b, Value value, int depth) {
  constexpr int kMostDepth = 4;
  Operation *op = value.getDefiningOp();
  bool isOwn = llvm::is_contained(scratch, value);
  auto dim = dyn_cast_if_present<memref::DimOp>(op);
  if (copies.contains(value) || depth > kMostDepth ||
      !(isOwn || isa_and_present<arith::ConstantOp, arith::IndexCastOp>(op) ||
        (dim && isa<MemRefType>(dim.getSource().getType()))))
    return;
  for (Value operand : op->getOperands())
    copyIn(b, operand, depth + 1);
  b.clone(*op, copies);
}

LogicalResult Group::convert() {
  llvm::MapVector<Value, bool> used;
  llvm::SetVector<Value> captured;
  for (Operation *nest : nests) {
    for (auto [buffer, writes] : findBuffers(nest))
      used[buffer] |= writes;
    captured.insert_range(nest->getOperands());
    getUsedValuesDefinedAbove(nest->getRegions(), captured);
    llvm::append_range(results, nest->getResults());
  }
  for (auto [buffer, writes] : used) {
    auto type = dyn_cast<MemRefType>(buffer.getType());
    if (!type || type.getMemorySpace() || !isCompilable(type.getElementType()))
      return attempt.miss("a buffer is unranked, in another memory, or of a "
                          "type that Trigon lacks");
    if (isScratch(buffer))
      scratch.push_back(buffer);
    else if (writes)
      outputs.push_back(buffer);
  }

  ArrayBuilder b = attempt.append();
  for (Value value : captured)
    copyIn(b, value);
  for (Operation *nest : nests)
    b.clone(*nest, copies);
  Values yielded = llvm::map_to_vector(
      results, [&](Value result) { return copies.lookup(result); });
  yielded.append(outputs);
  scf::YieldOp::create(b, yielded);
  if (failed(normalizeNests(attempt)))
    return failure();
  llvm::MapVector<Value, Value> contents;
  for (auto [buffer, writes] : findBuffers(attempt.getHolder()))
    contents[buffer] = nullptr;
  if (failed(convertNests(attempt, contents)))
    return failure();

  for (Value output : outputs)
    for (Value other : llvm::make_first_range(used))
      if (other != output && !llvm::is_contained(scratch, other) &&
          mayAlias(output, other, options))
        return attempt.miss("a buffer that it writes may alias another; mark "
                            "it 'llvm.noalias', or pass 'distinct-arguments'");
  return success();
}

void Group::commit() {
  // A result may be another buffer's old contents, so those are set aside.
  for (auto view : llvm::to_vector(
           attempt.getBlock().getOps<bufferization::ToTensorOp>())) {
    Value buffer = view.getBuffer();
    if (!llvm::is_contained(outputs, buffer))
      continue;
    ArrayBuilder b(nests.back());
    b.setInsertionPoint(attempt.getHolder());
    auto snapshot = memref::AllocOp::create(
        b, memref::getMixedSizes(b, b.getLoc(), buffer),
        cast<MemRefType>(buffer.getType()).getElementType());
    freeByHand(snapshot, nests.back());
    memref::CopyOp::create(b, buffer, snapshot);
    view.getBufferMutable().assign(snapshot);
  }
  Values made = attempt.commit();
  ArrayBuilder b(nests.back());
  for (auto [contents, buffer] :
       llvm::zip_equal(ArrayRef(made).drop_front(results.size()), outputs)) {
    auto type = cast<ShapedType>(contents.getType());
    Value source = bufferization::ToBufferOp::create(
        b, MemRefType::get(type.getShape(), type.getElementType()), contents,
        /*read_only=*/true);
    memref::CopyOp::create(b, source, buffer);
  }
  for (auto [result, replacement] : llvm::zip(results, made))
    result.replaceAllUsesWith(replacement);
  for (Operation *nest : llvm::reverse(nests))
    nest->erase();
  for (Value buffer : scratch) {
    if (!llvm::all_of(buffer.getUsers(), llvm::IsaPred<memref::DeallocOp>))
      continue;
    for (Operation *user : llvm::to_vector(buffer.getUsers()))
      user->erase();
    buffer.getDefiningOp()->erase();
  }
}

/// The nest before `nests` that writes what they use, if nothing lies in its
/// way.
static Operation *findFeeder(ArrayRef<Operation *> nests) {
  constexpr int kMostOpsBetween = 32;
  Operation *op = nests.front()->getPrevNode();
  for (int skipped = 0; op && !isNest(op); op = op->getPrevNode())
    if (++skipped > kMostOpsBetween ||
        !(isMemoryEffectFree(op) || isa<memref::AllocOp, memref::AllocaOp>(op)))
      return nullptr;
  if (!op || !op->use_empty())
    return nullptr;
  for (auto [buffer, writes] : findBuffers(op))
    for (Operation *nest : nests)
      if (writes && findBuffers(nest).contains(buffer))
        return op;
  return nullptr;
}

/// Raises `nest` with as few of those before it as give a distance. Gives the
/// nests that need no further look.
static SmallVector<Operation *>
raiseNest(Operation *nest, const RaisePassOptions &options, bool isInLoop) {
  SmallVector<Operation *> nests;
  std::string missed;
  bool selects = false;
  for (Operation *next = nest; next && nests.size() <= kMostFeeders;
       next = findFeeder(nests)) {
    nests.insert(nests.begin(), next);
    Group group(nests, options);
    Attempt &attempt = group.attempt;
    bool isConverted = succeeded(group.convert()) && attempt.missed.empty();
    if (isConverted &&
        attempt.distances > (attempt.selections > 0 ? 0 : attempt.products)) {
      group.commit();
      return nests;
    }
    if (attempt.storesDistances) {
      attempt.reportMiss();
      return nests;
    }
    selects |= nests.size() == 1 && isConverted && attempt.selections > 0;
    if (missed.empty())
      missed = attempt.missed;
  }
  if (!missed.empty() && !isInLoop)
    remarkMissed(nest, "Raised", "this is left as it is: " + missed);
  // In a loop, a call for each small selection could cost more than it saves.
  if (!selects || isInLoop || !missed.empty())
    return {};
  Group group(nest, options);
  (void)group.convert();
  group.commit();
  return {nest};
}

static void raiseInside(Operation *parent, const RaisePassOptions &options,
                        bool isInLoop) {
  for (Region &region : parent->getRegions()) {
    auto ops = llvm::filter_to_vector(
        llvm::make_pointer_range(region.getOps()),
        [](Operation *op) { return op->getNumRegions() > 0; });
    DenseSet<Operation *> done;
    for (Operation *op : llvm::reverse(ops)) {
      if (!done.contains(op) && isPromising(op))
        done.insert_range(raiseNest(op, options, isInLoop));
      if (!done.contains(op) && holdsHostCode(op))
        raiseInside(op, options, isInLoop || isNest(op));
    }
  }
}

/// Gives `function` tensors for its memrefs, and a result for each that it
/// writes.
static LogicalResult raiseWhole(func::FuncOp function,
                                const RaisePassOptions &options) {
  Block &body = function.front();
  Operation *end = body.getTerminator();
  auto originals =
      llvm::to_vector(llvm::make_pointer_range(body.without_terminator()));
  Attempt attempt(end, options);
  ArrayBuilder b = attempt.append();
  IRMapping copies;
  for (Operation *op : originals)
    b.clone(*op, copies);
  Values yielded = llvm::map_to_vector(end->getOperands(), [&](Value result) {
    return copies.lookupOrDefault(result);
  });
  llvm::MapVector<Value, bool> used = findBuffers(attempt.getHolder());
  llvm::MapVector<Value, Value> contents;
  for (Value buffer :
       llvm::filter_to_vector(ValueRange(body.getArguments()), isMemRef)) {
    Type type = memref::getTensorTypeFromMemRefType(buffer.getType());
    if (!isCompilable(type))
      return function.emitError()
             << "cannot compile a value of type " << buffer.getType();
    contents[buffer] = body.addArgument(type, buffer.getLoc());
    if (used.lookup(buffer))
      yielded.push_back(buffer);
  }
  scf::YieldOp::create(b, yielded);
  if (failed(normalizeNests(attempt)) ||
      failed(convertNests(attempt, contents)))
    return function.emitError() << "cannot compile '" << function.getName()
                                << "': " << attempt.missed;

  end->setOperands(attempt.commit());
  for (Operation *op : llvm::reverse(originals))
    op->erase();
  for (auto [buffer, tensor] : contents) {
    Value(buffer).setType(tensor.getType());
    tensor.replaceAllUsesWith(buffer);
  }
  body.eraseArguments(function.getNumArguments(), contents.size());
  function.removeResAttrsAttr();
  function.setType(
      b.getFunctionType(body.getArgumentTypes(), end->getOperandTypes()));
  return success();
}

LogicalResult raising::raiseBuffers(func::FuncOp function,
                                    const RaisePassOptions &options) {
  if (!options.whole) {
    raiseInside(function, options, /*isInLoop=*/false);
    return success();
  }
  bool hasBuffers = llvm::any_of(function.getArguments(), isMemRef);
  function.walk([&](Operation *op) {
    hasBuffers |= llvm::any_of(op->getResults(), isMemRef);
  });
  return hasBuffers ? raiseWhole(function, options) : success();
}
