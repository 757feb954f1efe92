//===- Cells.cpp - Loop nests over memrefs, in one form -------------------===//
//
// A C front end keeps a running sum or a best value in memory: in a variable of
// its own, or in `out[i]`. Such a cell becomes a value that the loops carry.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/raising/Raising.h"

#include "mlir/Conversion/AffineToStandard/AffineToStandard.h"
#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/Dialect/Linalg/Transforms/Transforms.h"
#include "mlir/Dialect/SCF/Transforms/Patterns.h"
#include "mlir/Dialect/SCF/Transforms/Transforms.h"
#include "mlir/IR/Dominance.h"
#include "mlir/Transforms/CSE.h"
#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "mlir/Transforms/LoopInvariantCodeMotionUtils.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::raising;

static LogicalResult lowerCopy(memref::CopyOp op, PatternRewriter &rewriter) {
  if (!isa<MemRefType>(op.getSource().getType()) ||
      !isa<MemRefType>(op.getTarget().getType()))
    return rewriter.notifyMatchFailure(op, "it is unranked");
  rewriter.replaceOpWithNewOp<linalg::CopyOp>(op, op.getSource(),
                                              op.getTarget());
  return success();
}

static LogicalResult lowerParallel(scf::ParallelOp op,
                                   PatternRewriter &rewriter) {
  return scf::parallelForToNestedFors(rewriter, op);
}

/// The value of a variable that has not been set.
static LogicalResult lowerUndefined(LLVM::UndefOp op,
                                    PatternRewriter &rewriter) {
  if (!op.getType().isIntOrFloat())
    return rewriter.notifyMatchFailure(op, "it is no number");
  rewriter.replaceOpWithNewOp<arith::ConstantOp>(
      op, rewriter.getZeroAttr(op.getType()));
  return success();
}

/// Gives a loop an `index` that counts from 0.
static void countFromZero(scf::ForOp loop) {
  Value counter = loop.getInductionVar();
  Type type = counter.getType();
  if (loop.getUnsignedCmp() || getNumber(loop.getStep()) != 1 ||
      (type.isIndex() && getNumber(loop.getLowerBound()) == 0))
    return;
  ArrayBuilder b(loop);
  Type index = b.getIndexType();
  Scalar first(b, loop.getLowerBound());
  loop.setUpperBound(Scalar(b, loop.getUpperBound()).to(index) -
                     first.to(index));
  loop.setLowerBound(b.index(0));
  loop.setStep(b.index(1));
  SmallVector<OpOperand *> uses =
      llvm::to_vector(llvm::make_pointer_range(counter.getUses()));
  counter.setType(index);
  b.setInsertionPointToStart(loop.getBody());
  Value old = Scalar(b, counter).to(type) + first;
  for (OpOperand *use : uses)
    use->set(old);
}

static SmallVector<Operation *> findAccesses(Value buffer, Operation *root) {
  return llvm::filter_to_vector(buffer.getUsers(), [&](Operation *user) {
    return root->isAncestor(user) &&
           !isa<memref::DeallocOp, memref::DimOp>(user);
  });
}

/// Gives what the one cell of `buffer` holds after `block`, and drops its
/// accesses.
static Value promote(Block &block, Value buffer, Value held) {
  for (Operation &op : llvm::make_early_inc_range(block.without_terminator())) {
    SmallVector<Operation *> accesses = findAccesses(buffer, &op);
    if (accesses.empty())
      continue;
    if (auto store = dyn_cast<memref::StoreOp>(op)) {
      held = store.getValue();
      store.erase();
    } else if (llvm::none_of(accesses, llvm::IsaPred<memref::StoreOp>)) {
      for (Operation *load : accesses) {
        load->getResult(0).replaceAllUsesWith(held);
        load->erase();
      }
    } else {
      held = carry(&op, held, [&](Block &inner, ValueRange before) {
        return Values{promote(inner, buffer, before[0])};
      })[0];
    }
  }
  return held;
}

/// Turns `buffer` into a scalar, if all its accesses in `block` are to one
/// cell.
static void promoteCell(Block &block, Value buffer, Operation *root) {
  SmallVector<Operation *> accesses = findAccesses(buffer, block.getParentOp());
  llvm::erase_if(accesses, [&](Operation *access) {
    return !block.findAncestorOpInBlock(*access) || isa<scf::YieldOp>(access);
  });
  if (accesses.size() < 2 &&
      (accesses.empty() || accesses[0]->getBlock() == &block))
    return;
  if (!llvm::all_of(accesses, llvm::IsaPred<memref::LoadOp, memref::StoreOp>))
    return;
  Values cell = getSubscripts(accesses.front());
  Operation *first = block.getTerminator(), *last = &block.front();
  bool isSure = llvm::all_of(
      cell, [](Value index) { return getNumber(index).has_value(); });
  for (Operation *access : accesses) {
    Operation *holder = block.findAncestorOpInBlock(*access);
    first = holder->isBeforeInBlock(first) ? holder : first;
    last = last->isBeforeInBlock(holder) ? holder : last;
    // A branch may be what keeps the subscripts in range.
    isSure |= !isa<scf::IfOp>(holder);
    if (!llvm::equal(getSubscripts(access), cell))
      return;
  }
  if (!isSure ||
      llvm::any_of(
          llvm::concat<Value>(cell, MutableArrayRef(buffer)), [&](Value value) {
            return !value.getParentRegion()->isAncestor(block.getParent());
          }))
    return;

  Operation *next = last->getNextNode();
  ArrayBuilder b(first);
  // A stand-in, since a load would count as an access.
  auto standIn = UnrealizedConversionCastOp::create(
      b, cast<MemRefType>(buffer.getType()).getElementType(), ValueRange());
  Value held = promote(block, buffer, standIn.getResult(0));
  b.setInsertionPoint(next);
  bool endsHere =
      (buffer.getParentBlock() == &block || block.getParentOp() == root) &&
      findAccesses(buffer, root).empty();
  if (!endsHere)
    memref::StoreOp::create(b, held, buffer, cell);
  b.setInsertionPoint(standIn);
  standIn->replaceAllUsesWith(memref::LoadOp::create(b, buffer, cell));
  standIn.erase();
}

static void promoteCells(Block &block, Operation *root) {
  llvm::SetVector<Value> written;
  block.walk([&](memref::StoreOp store) { written.insert(store.getMemRef()); });
  for (Value buffer : written)
    promoteCell(block, buffer, root);
  for (Operation &op : block)
    for (Region &region : op.getRegions())
      for (Block &inner : region)
        promoteCells(inner, root);
}

ValueRange raising::getSubscripts(Operation *access) {
  return access->getOperands().drop_front(isa<memref::StoreOp>(access) ? 2 : 1);
}

LogicalResult raising::normalizeNests(Attempt &attempt) {
  Operation *root = attempt.getHolder();
  MLIRContext *context = root->getContext();
  IRRewriter rewriter(context);
  auto lower = [&] {
    RewritePatternSet patterns(context);
    populateAffineToStdConversionPatterns(patterns);
    scf::populateUpliftWhileToForPatterns(patterns);
    patterns.add(lowerCopy).add(lowerParallel).add(lowerUndefined);
    SmallVector<Operation *> ops = collect<Operation *>(root);
    ops.pop_back();
    (void)applyOpPatternsGreedily(
        ops, std::move(patterns),
        GreedyRewriteConfig()
            .setScope(&root->getRegion(0))
            .setStrictness(GreedyRewriteStrictness::ExistingAndNewOps));
  };
  lower();
  for (linalg::LinalgOp op : collect<linalg::LinalgOp>(root)) {
    rewriter.setInsertionPoint(op);
    if (op.hasPureBufferSemantics() &&
        succeeded(linalg::linalgOpToLoops(rewriter, op)))
      op.erase();
  }
  lower();

  for (Operation *op : collect<Operation *>(root)) {
    bool isKnown =
        isa_and_present<arith::ArithDialect, math::MathDialect>(
            op->getDialect()) ||
        op == root ||
        isa<scf::ConditionOp, scf::ForOp, scf::IfOp, scf::WhileOp, scf::YieldOp,
            memref::AllocaOp, memref::AllocOp, memref::DeallocOp, memref::DimOp,
            memref::LoadOp, memref::StoreOp>(op);
    bool allocates = isa<memref::AllocaOp, memref::AllocOp>(op);
    if (!isKnown)
      return attempt.miss("it holds '" + op->getName().getStringRef() + "'");
    for (Type type : op->getResultTypes())
      if (!isCompilable(allocates ? cast<MemRefType>(type).getElementType()
                                  : type) ||
          isa<TensorType>(type))
        return attempt.miss("'" + op->getName().getStringRef() +
                            "' gives a type that Trigon cannot follow");
  }
  llvm::for_each(collect<scf::ForOp>(root), countFromZero);
  clean(root);
  root->walk([](scf::ForOp loop) { moveLoopInvariantCode(loop); });
  DominanceInfo dominance;
  eliminateCommonSubExpressions(rewriter, dominance, root);
  promoteCells(attempt.getBlock(), root);
  clean(root);
  return success();
}
