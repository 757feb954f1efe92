//===- Raise.cpp - Finds distances and selections in a host's IR ----------===//

#include "trigon/passes/raising/Reader.h"

#include "mlir/Dialect/Affine/IR/AffineOps.h"
#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Linalg/IR/Linalg.h"
#include "mlir/IR/RegionKindInterface.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::raising;

/// Inlining JAX's helpers may add this many ops to a function.
constexpr size_t kMostInlinedOps = 20000;

bool raising::holdsHostCode(Operation *op) {
  if (llvm::is_contained({"stablehlo.while", "stablehlo.if", "stablehlo.case"},
                         getForeignName(op)))
    return true;
  return op->isRegistered() &&
         !isa<linalg::LinalgOp, tensor::GenerateOp, FunctionOpInterface,
              RegionKindInterface>(op) &&
         !llvm::is_contained({"trigon", "stablehlo", "tm_tensor"},
                             op->getName().getDialectNamespace());
}

namespace {
/// JAX exports `argmin`, `norm` and their like as private functions.
class Helpers {
public:
  explicit Helpers(SymbolTableCollection &symbols) : symbols(symbols) {}

  /// Inlines those that `function` calls, and gives them.
  llvm::SetVector<Operation *> inlineInto(func::FuncOp function,
                                          Operation *scope);
  bool areCalledBy(func::FuncOp function) {
    return llvm::any_of(
        collect<func::CallOp>(function),
        [&](func::CallOp call) { return find(call, function); });
  }

private:
  func::FuncOp find(func::CallOp call, Operation *scope);

  SymbolTableCollection &symbols;
  DenseMap<Operation *, bool> known;
};
} // namespace

func::FuncOp Helpers::find(func::CallOp call, Operation *scope) {
  auto callee = symbols.lookupNearestSymbolFrom<func::FuncOp>(
      scope, call.getCalleeAttr());
  if (!callee || !callee.isPrivate() || !callee.getBody().hasOneBlock())
    return nullptr;
  auto [entry, isNew] = known.try_emplace(callee);
  if (isNew)
    entry->second = llvm::any_of(callee.front(), [](Operation &op) {
      return llvm::is_contained({"stablehlo", "chlo"},
                                op.getName().getDialectNamespace());
    });
  return entry->second ? callee : nullptr;
}

llvm::SetVector<Operation *> Helpers::inlineInto(func::FuncOp function,
                                                 Operation *scope) {
  llvm::SetVector<Operation *> inlined;
  SmallVector<func::CallOp> calls = collect<func::CallOp>(function);
  for (size_t added = 0; !calls.empty() && added < kMostInlinedOps;) {
    func::CallOp call = calls.pop_back_val();
    func::FuncOp callee = find(call, scope);
    if (!callee)
      continue;
    inlined.insert(callee);
    for (Operation *copy : inlineCallee(call, callee))
      copy->walk([&](Operation *op) {
        ++added;
        if (auto inner = dyn_cast<func::CallOp>(op))
          calls.push_back(inner);
      });
  }
  return inlined;
}

/// Adds to `inlined` the functions that may have lost their last call.
static LogicalResult raise(func::FuncOp function,
                           const RaisePassOptions &options, Helpers &helpers,
                           llvm::SetVector<Operation *> &inlined) {
  if (failed(raiseBuffers(function, options)))
    return failure();
  if (!helpers.areCalledBy(function))
    return raiseTensors(function, options);
  // On a copy, so that nothing is inlined in vain.
  OwningOpRef<func::FuncOp> copy = function.clone();
  llvm::SetVector<Operation *> callees = helpers.inlineInto(*copy, function);
  FailureOr<bool> hasRaised = raiseTensors(*copy, options);
  if (hasRaised == true) {
    function.getBody().takeBody(copy->getBody());
    inlined.set_union(callees);
  }
  return hasRaised;
}

LogicalResult trigon::raiseFunction(func::FuncOp function,
                                    const RaisePassOptions &options) {
  if (function.isDeclaration())
    return success();
  SymbolTableCollection symbols;
  Helpers helpers(symbols);
  llvm::SetVector<Operation *> inlined;
  return raise(function, options, helpers, inlined);
}

static LogicalResult raise(ModuleOp module, const RaisePassOptions &options) {
  if (options.whole && failed(inlineCalls(module)))
    return failure();
  SymbolTableCollection symbols;
  Helpers helpers(symbols);
  llvm::SetVector<Operation *> inlined;
  SmallVector<func::FuncOp> functions = collect<func::FuncOp>(module);
  // Callers come first, so that a helper is raised together with its input.
  for (bool isPublic : {true, false})
    for (func::FuncOp function : functions)
      if (function.isPublic() == isPublic && !function.isDeclaration() &&
          !inlined.contains(function) &&
          failed(raise(function, options, helpers, inlined)))
        return failure();

  if (inlined.empty())
    return success();
  // Through ops that it does not know, MLIR's own search for uses gives up.
  DenseSet<Attribute> named;
  SmallVector<Operation *> pending;
  llvm::copy_if(llvm::make_pointer_range(module.getOps()),
                std::back_inserter(pending),
                [&](Operation *op) { return !inlined.contains(op); });
  auto visit = [&](SymbolRefAttr symbol) {
    if (Operation *target = symbols.lookupSymbolIn(module, symbol);
        named.insert(symbol).second && target && inlined.remove(target))
      pending.push_back(target);
  };
  while (!pending.empty())
    pending.pop_back_val()->walk([&](Operation *op) {
      op->getAttrDictionary().walk(visit);
      if (Attribute properties =
              op->isRegistered() ? nullptr : op->getPropertiesAsAttribute())
        properties.walk(visit);
    });
  for (Operation *helper : inlined)
    if (helper->getParentOp() == module)
      helper->erase();
  return success();
}

namespace trigon {
#define GEN_PASS_DEF_RAISEPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct Raise : trigon::impl::RaisePassBase<Raise> {
  using RaisePassBase::RaisePassBase;

  void runOnOperation() final {
    if (failed(raise(getOperation(), {inexact, distinctArguments, whole})))
      signalPassFailure();
  }
};
} // namespace
