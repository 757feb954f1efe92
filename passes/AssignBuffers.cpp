//===- AssignBuffers.cpp - Tensors become reference-counted buffers -------===//

#include "trigon/passes/Support.h"

using namespace mlir;
using namespace trigon;

//===----------------------------------------------------------------------===//
// Buffers
//===----------------------------------------------------------------------===//

static Type getBufferType(Type type, Attribute space) {
  auto tensor = dyn_cast<RankedTensorType>(type);
  return tensor ? MemRefType::get(tensor.getShape(), tensor.getElementType(),
                                  AffineMap(), space)
                : type;
}

/// Makes `op` write to fresh buffers, which stand in for its results.
static void allocateResults(DestinationStyleOpInterface op, Attribute space) {
  ArrayBuilder b(op);
  SmallVector<Value> buffers;
  for (OpOperand &init : op.getDpsInitsMutable()) {
    auto empty = init.get().getDefiningOp<tensor::EmptyOp>();
    buffers.push_back(AllocOp::create(b, getBufferType(empty.getType(), space),
                                      empty.getDynamicSizes()));
    init.set(buffers.back());
    if (empty.use_empty())
      empty.erase();
  }
  Operation *onBuffers = b.insert(Operation::create(
      op.getLoc(), op->getName(), /*resultTypes=*/{}, op->getOperands(),
      op->getDiscardableAttrDictionary(), op->getPropertiesStorage(),
      /*successors=*/{}, op->getNumRegions()));
  for (auto [from, to] :
       llvm::zip_equal(op->getRegions(), onBuffers->getRegions()))
    to.takeBody(from);
  op->replaceAllUsesWith(buffers);
  op.erase();
}

static void retype(Operation *op, Attribute space) {
  for (Value result : op->getResults())
    result.setType(getBufferType(result.getType(), space));
  for (Region &region : op->getRegions())
    // A row is not in memory: the emitter says where its elements come from.
    for (Value argument : region.getArguments())
      argument.setType(getBufferType(argument.getType(),
                                     isFormula(region) ? Attribute() : space));
}

static void accessBuffer(Operation *op, bool onDevice) {
  if (!isa<tensor::DimOp, tensor::ExtractOp>(op))
    return;
  IRRewriter rewriter(op);
  Value buffer = op->getOperand(0);
  ValueRange indices = op->getOperands().drop_front();
  if (isa<tensor::DimOp>(op))
    rewriter.replaceOpWithNewOp<memref::DimOp>(op, buffer, indices.front());
  else if (onDevice && !getKernelRegion(op))
    rewriter.replaceOpWithNewOp<ReadBackOp>(op, op->getResultTypes(), buffer,
                                            indices);
  else
    rewriter.replaceOpWithNewOp<memref::LoadOp>(op, buffer, indices);
}

static void convertToBuffers(func::FuncOp function, bool onDevice) {
  Builder builder(function.getContext());
  Attribute space =
      onDevice ? builder.getI64IntegerAttr(kDeviceMemorySpace) : Attribute();
  for (auto op : collect<DestinationStyleOpInterface>(function))
    allocateResults(op, space);
  function.walk([&](Operation *op) { retype(op, space); });
  function.walk([&](Operation *op) { accessBuffer(op, onDevice); });
  Block &body = function.front();
  function.setType(builder.getFunctionType(
      body.getArgumentTypes(), body.getTerminator()->getOperandTypes()));
}

//===----------------------------------------------------------------------===//
// References
//
// A block owns one reference to each buffer that it defines, and borrows the
// others. Terminators and loops take one for each operand. An owner hands its
// own over at the last use, and all other takers get a new one.
//===----------------------------------------------------------------------===//

static bool isCounted(Value value) {
  return isa<MemRefType>(value.getType()) || isHandle(value.getType());
}

static bool takesReferences(Operation *op) {
  return op->hasTrait<OpTrait::IsTerminator>() ||
         isa<scf::ForOp, scf::WhileOp>(op);
}

/// The last op of `block` that uses `value` or holds a use of it, or null.
static Operation *findLastUser(Value value, Block &block) {
  Operation *last = nullptr;
  for (Operation *user : value.getUsers())
    if (Operation *op = block.findAncestorOpInBlock(*user))
      if (!last || last->isBeforeInBlock(op))
        last = op;
  return last;
}

static void countReferences(Block &block, ValueRange owned);

/// Counts at `op`, the last user of the owned buffers in `dying`.
static void countReferences(Operation *op, llvm::SetVector<Value> dying) {
  ArrayBuilder b(op);
  if (takesReferences(op)) {
    for (Value operand :
         llvm::make_filter_range(op->getOperands(), isCounted)) {
      bool isCaptured = llvm::any_of(operand.getUsers(), [&](Operation *user) {
        return op->isProperAncestor(user);
      });
      if (isCaptured || !dying.remove(operand))
        RetainOp::create(b, operand);
    }
  }

  // Exactly one branch runs, so it can own the earlier buffers that die here.
  SmallVector<Value> inherited;
  if (auto branch = dyn_cast<scf::IfOp>(op); branch && branch.elseBlock()) {
    llvm::copy_if(dying, std::back_inserter(inherited),
                  [&](Value buffer) { return buffer.getDefiningOp() != op; });
    dying.set_subtract(inherited);
  }
  if (!isKernel(op))
    for (Region &region : op->getRegions())
      for (Block &block : region)
        countReferences(block, isa<scf::IfOp>(op)
                                   ? ValueRange(inherited)
                                   : ValueRange(block.getArguments()));

  b.setInsertionPointAfter(op);
  for (Value buffer : dying)
    ReleaseOp::create(b, buffer);
}

/// Counts in `block`, which is entered with a reference to each of `owned`.
static void countReferences(Block &block, ValueRange owned) {
  SmallVector<Operation *> ops(llvm::make_pointer_range(block));
  DenseMap<Operation *, llvm::SetVector<Value>> dying;
  for (Operation *op : ops) {
    for (Value buffer : llvm::make_filter_range(op->getResults(), isCounted)) {
      Operation *last = findLastUser(buffer, block);
      dying[last ? last : op].insert(buffer);
    }
  }
  ArrayBuilder entry(ops.front());
  for (Value buffer : llvm::make_filter_range(owned, isCounted)) {
    if (Operation *last = findLastUser(buffer, block))
      dying[last].insert(buffer);
    else
      ReleaseOp::create(entry, buffer);
  }
  for (Operation *op : ops)
    countReferences(op, dying.lookup(op));
}

namespace trigon {
#define GEN_PASS_DEF_ASSIGNBUFFERSPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct AssignBuffers : trigon::impl::AssignBuffersPassBase<AssignBuffers> {
  using AssignBuffersPassBase::AssignBuffersPassBase;

  void runOnOperation() final {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      if (function.isExternal())
        continue;
      simplify(function);
      convertToBuffers(function, gpu);
      countReferences(function.front(), /*owned=*/{});
    }
  }
};
} // namespace
