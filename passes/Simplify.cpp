//===- Simplify.cpp - The cleaning between the planning steps -------------===//

#include "trigon/passes/Support.h"

#include "mlir/Transforms/GreedyPatternRewriteDriver.h"
#include "llvm/ADT/ScopedHashTable.h"

using namespace mlir;
using namespace trigon;

/// Upstream's CSE hashes only the operands of an op. Those are the same for all
/// maps of one shape, so it takes quadratic time. This hashes regions too.
static unsigned hashWhole(Operation *op) {
  auto hashCaptured = [&](Value value) {
    return op->isAncestor(value.getParentRegion()->getParentOp())
               ? llvm::hash_code(0)
               : hash_value(value);
  };
  llvm::hash_code hash = 0;
  op->walk([&](Operation *part) {
    hash = llvm::hash_combine(hash, OperationEquivalence::computeHash(
                                        part, hashCaptured,
                                        OperationEquivalence::ignoreHashValue,
                                        OperationEquivalence::IgnoreLocations));
  });
  return hash;
}

namespace {
/// An op with its hash, which a table would compute several times.
using Hashed = std::pair<Operation *, unsigned>;

struct SameComputation : DenseMapInfo<Hashed> {
  static unsigned getHashValue(const Hashed &key) { return key.second; }

  static bool isEqual(const Hashed &a, const Hashed &b) {
    for (const Hashed &reserved : {getEmptyKey(), getTombstoneKey()})
      if (a == reserved || b == reserved)
        return a == b;
    return a == b ||
           (a.second == b.second &&
            OperationEquivalence::isEquivalentTo(
                a.first, b.first, OperationEquivalence::IgnoreLocations));
  }
};
using Computed = llvm::ScopedHashTable<Hashed, Operation *, SameComputation>;
} // namespace

static void mergeInside(Operation *parent, Computed &computed) {
  for (Region &region : parent->getRegions()) {
    Computed::ScopeTy scope(computed);
    for (Operation &op : llvm::make_early_inc_range(region.getOps())) {
      mergeInside(&op, computed);
      if (op.getNumResults() == 0 || !isMemoryEffectFree(&op))
        continue;
      Hashed key{&op, hashWhole(&op)};
      if (Operation *same = computed.lookup(key)) {
        op.replaceAllUsesWith(same);
        op.erase();
      } else {
        computed.insert(key, &op);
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
