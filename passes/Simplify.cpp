//===- Simplify.cpp - The cleaning between the planning steps -------------===//

#include "trigon/passes/Support.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/ScopedHashTable.h"

using namespace mlir;
using namespace trigon;

namespace {
/// Upstream's CSE hashes only the operands of an op. Those are the same for all
/// maps of one shape, so it takes quadratic time. This hashes regions too.
struct SameComputation : DenseMapInfo<Operation *> {
  static unsigned getHashValue(const Operation *key) {
    auto *op = const_cast<Operation *>(key);
    auto hashCaptured = [&](Value value) {
      return op->isAncestor(value.getParentRegion()->getParentOp())
                 ? llvm::hash_code(0)
                 : hash_value(value);
    };
    llvm::hash_code hash = 0;
    op->walk([&](Operation *part) {
      hash = llvm::hash_combine(
          hash, OperationEquivalence::computeHash(
                    part, hashCaptured, OperationEquivalence::ignoreHashValue,
                    OperationEquivalence::IgnoreLocations));
    });
    return hash;
  }

  static bool isEqual(const Operation *a, const Operation *b) {
    for (Operation *reserved : {getEmptyKey(), getTombstoneKey()})
      if (a == reserved || b == reserved)
        return a == b;
    return a == b || OperationEquivalence::isEquivalentTo(
                         const_cast<Operation *>(a), const_cast<Operation *>(b),
                         OperationEquivalence::IgnoreLocations);
  }
};
using Computed =
    llvm::ScopedHashTable<Operation *, Operation *, SameComputation>;
} // namespace

static void mergeInside(Operation *parent, Computed &computed) {
  for (Region &region : parent->getRegions()) {
    Computed::ScopeTy scope(computed);
    for (Operation &op : llvm::make_early_inc_range(region.getOps())) {
      mergeInside(&op, computed);
      if (op.getNumResults() == 0 || !isMemoryEffectFree(&op))
        continue;
      if (Operation *same = computed.lookup(&op)) {
        op.replaceAllUsesWith(same);
        op.erase();
      } else {
        computed.insert(&op, &op);
      }
    }
  }
}

void trigon::mergeEqualOps(Operation *op) {
  Computed computed;
  mergeInside(op, computed);
}

static LogicalResult resolveDim(tensor::DimOp dim, PatternRewriter &rewriter) {
  std::optional<int64_t> axis = dim.getConstantIndex();
  Value size = axis ? findDynamicSize(dim.getSource(), *axis) : nullptr;
  if (!size)
    return rewriter.notifyMatchFailure(dim, "the size is not in sight");
  rewriter.replaceOp(dim, size);
  return success();
}

void trigon::simplify(func::FuncOp function) {
  function.walk([](DestinationStyleOpInterface op) {
    ArrayBuilder b(op);
    for (OpOperand &init : op.getDpsInitsMutable()) {
      Value array = init.get();
      if (isa<TensorType>(array.getType()) &&
          !array.getDefiningOp<tensor::EmptyOp>())
        init.set(b.emptyOfType(array.getType(), b.extents(array)));
    }
  });

  // Not upstream's patterns: they would bring in casts and selects of tensors.
  MLIRContext *context = function.getContext();
  RewritePatternSet patterns(context);
  patterns.add(resolveDim);
  for (RegisteredOperationName name :
       context->getRegisteredOperationsByDialect("trigon"))
    name.getCanonicalizationPatterns(patterns, context);
  auto config = GreedyRewriteConfig().setRegionSimplificationLevel(
      GreedySimplifyRegionLevel::Disabled);
  // The code is right whether or not this reaches a fixed point.
  (void)applyPatternsGreedily(function, std::move(patterns), config);
  mergeEqualOps(function);
}
