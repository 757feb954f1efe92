//===- Outline.cpp - Parts Trigon's ops from a host's ---------------------===//

#include "trigon/passes/Support.h"

using namespace mlir;
using namespace trigon;

namespace {
enum class Owner : uint8_t { Host, Either, Trigon };
} // namespace

static Owner findOwner(Operation *op) {
  bool holdsOurs = false, holdsOthers = op->hasTrait<OpTrait::IsTerminator>();
  op->walk([&](Operation *inner) {
    holdsOurs |= isTrigons(inner);
    holdsOthers |= !isCompilable(inner) || !hasCompilableTypes(inner);
  });
  return holdsOthers ? Owner::Host : holdsOurs ? Owner::Trigon : Owner::Either;
}

/// Whether `op` gives a size or a constant, which the planner should see.
static bool isCopied(Operation *op) {
  if (auto dim = dyn_cast<tensor::DimOp>(op))
    return isCompilable(dim.getSource().getType()) && dim.getConstantIndex();
  return isa<tensor::EmptyOp>(op) ||
         (isa_and_present<arith::ArithDialect>(op->getDialect()) &&
          isPure(op) &&
          llvm::all_of(op->getResultTypes(),
                       [&](Type type) {
                         return isCompilable(type) &&
                                (op->getNumOperands() ? type.isIntOrIndex()
                                                      : !isa<TensorType>(type));
                       }) &&
          llvm::all_of(op->getOperandTypes(), [](Type type) {
            return type.isIntOrIndex() && isCompilable(type);
          }));
}

static llvm::SetVector<Value> findInputs(Operation *op) {
  llvm::SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

/// The call takes the place of the last op.
static func::FuncOp outline(const OpGroup &run, func::FuncOp host,
                            SymbolTable &symbols) {
  constexpr int kMostDepth = 8;
  SmallVector<Value> results = findResults(run), arguments;
  ArrayBuilder b(run.back());
  auto function =
      func::FuncOp::create(b.getLoc(), (host.getName() + "_trigon").str(),
                           b.getFunctionType({}, {}));
  function.setPrivate();
  function->setAttr(kOutlinedAttrName, b.getUnitAttr());
  symbols.insert(function, host->getIterator());
  OpBuilder inside = OpBuilder::atBlockEnd(function.addEntryBlock());

  IRMapping mapping;
  SmallVector<Operation *> copied;
  std::function<void(Value, int)> bringIn = [&](Value value, int depth) {
    Operation *op = value.getDefiningOp();
    if (mapping.contains(value))
      return;
    if (!op || !isCopied(op) ||
        (depth > kMostDepth && !isa<tensor::EmptyOp>(op))) {
      arguments.push_back(value);
      return mapping.map(
          value, function.front().addArgument(value.getType(), value.getLoc()));
    }
    for (Value operand : op->getOperands())
      bringIn(operand, depth + 1);
    inside.clone(*op, mapping);
    copied.push_back(op);
  };
  for (Operation *op : run) {
    for (Value input : findInputs(op))
      bringIn(input, 0);
    inside.clone(*op, mapping);
  }
  func::ReturnOp::create(inside, b.getLoc(),
                         llvm::map_to_vector(results, [&](Value result) {
                           return mapping.lookup(result);
                         }));
  function.setType(b.getFunctionType(ValueRange(arguments).getTypes(),
                                     ValueRange(results).getTypes()));
  replaceGroup(run, results,
               func::CallOp::create(b, function, arguments).getResults());
  for (Operation *op : llvm::reverse(copied))
    if (op->use_empty())
      op->erase();
  return function;
}

static void findRuns(Block &block, SmallVector<OpGroup> &runs) {
  OpGroup run;
  auto close = [&] {
    while (!run.empty() && findOwner(run.back()) != Owner::Trigon)
      run.pop_back();
    if (!run.empty())
      runs.push_back(std::exchange(run, {}));
  };
  for (Operation &op : block) {
    Owner owner = findOwner(&op);
    bool usesRun = llvm::any_of(findInputs(&op), [&](Value input) {
      return run.contains(input.getDefiningOp());
    });
    if (owner == Owner::Trigon || (owner == Owner::Either && usesRun))
      run.insert(&op);
    else if (usesRun || !isMemoryEffectFree(&op))
      close();
    // A call from inside what may be a symbol table would not find its
    // function.
    bool mayHoldSymbols = op.hasTrait<OpTrait::SymbolTable>() ||
                          (!op.getDialect() && op.getNumRegions() == 1);
    if (owner == Owner::Host && !isTrigons(&op) && !mayHoldSymbols)
      for (Region &region : op.getRegions())
        for (Block &inner : region)
          findRuns(inner, runs);
  }
  close();
}

SmallVector<func::FuncOp> trigon::outlineFunction(func::FuncOp function,
                                                  SymbolTable &symbols) {
  SmallVector<OpGroup> runs;
  if (!function->hasAttr(kOutlinedAttrName))
    for (Block &block : function)
      findRuns(block, runs);
  return llvm::map_to_vector(runs, [&](const OpGroup &run) {
    return outline(run, function, symbols);
  });
}

namespace trigon {
#define GEN_PASS_DEF_OUTLINEPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct Outline : trigon::impl::OutlinePassBase<Outline> {
  void runOnOperation() final {
    SymbolTable symbols(getOperation());
    for (auto function : llvm::to_vector(getOperation().getOps<func::FuncOp>()))
      outlineFunction(function, symbols);
  }
};
} // namespace
