//===- OutlineVariants.cpp - A variant is a unit of compilation -----------===//

#include "trigon/passes/Support.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace trigon;

/// Moves `variant` into a function that takes `arguments`, and that has its own
/// copy of `constants`.
static func::FuncOp outline(Region &variant, const Twine &name,
                            ValueRange arguments, ValueRange constants) {
  Operation *choice = variant.getParentOp();
  auto unit = func::FuncOp::create(choice->getLoc(), name.str(),
                                   FunctionType::get(choice->getContext(),
                                                     arguments.getTypes(),
                                                     choice->getResultTypes()));
  unit.setPrivate();
  Region &body = unit.getBody();
  body.takeBody(variant);
  for (Value argument : arguments)
    replaceAllUsesInRegionWith(
        argument, body.addArgument(argument.getType(), argument.getLoc()),
        body);

  IRRewriter rewriter(choice->getContext());
  rewriter.setInsertionPointToStart(&body.front());
  for (Value constant : constants)
    replaceAllUsesInRegionWith(
        constant, rewriter.clone(*constant.getDefiningOp())->getResult(0),
        body);
  Operation *yield = body.front().getTerminator();
  rewriter.setInsertionPoint(yield);
  rewriter.replaceOpWithNewOp<func::ReturnOp>(yield, yield->getOperands());
  return unit;
}

/// One of `units` that can stand for `unit`, or null. A check's location is
/// part of its message.
static func::FuncOp findEqual(ArrayRef<func::FuncOp> units, func::FuncOp unit) {
  const auto *equal = llvm::find_if(units, [&](func::FuncOp other) {
    return other.getFunctionType() == unit.getFunctionType() &&
           OperationEquivalence::isRegionEquivalentTo(
               &other.getBody(), &unit.getBody(),
               OperationEquivalence::IgnoreLocations);
  });
  return equal == units.end() || canFault(unit.getBody()) ? nullptr : *equal;
}

static void outlineVariants(func::FuncOp function, SymbolTable &symbols) {
  auto next = std::next(function->getIterator());
  SmallVector<func::FuncOp> earlier;
  llvm::StringMap<int64_t> sitesOfFamily;
  // Inner choices come first, and then move along with their variant.
  for (auto [site, choice] : llvm::enumerate(collect<ChoiceOp>(function))) {
    llvm::SetVector<Value> captured;
    getUsedValuesDefinedAbove(choice.getVariants(), captured);
    SmallVector<Value> arguments, constants;
    for (Value value : captured)
      (matchPattern(value, m_Constant()) ? constants : arguments)
          .push_back(value);

    int64_t number = sitesOfFamily[choice.getFamily()]++;
    SmallVector<Attribute> units;
    for (auto [name, variant] :
         llvm::zip_equal(choice.getNames().getAsValueRange<StringAttr>(),
                         choice.getVariants())) {
      func::FuncOp unit =
          outline(variant,
                  function.getName() + "_" + choice.getFamily() +
                      Twine(number) + "_" + name,
                  arguments, constants);
      if (func::FuncOp equal = findEqual(earlier, unit)) {
        unit.erase();
        unit = equal;
      } else {
        symbols.insert(unit, next);
        earlier.push_back(unit);
      }
      units.push_back(FlatSymbolRefAttr::get(unit));
    }
    IRRewriter rewriter(choice);
    DictionaryAttr marks = choice->getDiscardableAttrDictionary();
    auto dispatch = rewriter.replaceOpWithNewOp<DispatchOp>(
        choice, choice.getResultTypes(), choice.getFamily(), site,
        choice.getPreferred(), choice.getNames(), rewriter.getArrayAttr(units),
        choice.getDeclinedAttr(), arguments);
    dispatch->setDiscardableAttrs(marks);
    for (Value constant : constants)
      if (constant.use_empty())
        constant.getDefiningOp()->erase();
  }
}

namespace trigon {
#define GEN_PASS_DEF_OUTLINEVARIANTSPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct OutlineVariants
    : trigon::impl::OutlineVariantsPassBase<OutlineVariants> {
  void runOnOperation() final {
    SymbolTable symbols(getOperation());
    for (func::FuncOp function : collect<func::FuncOp>(getOperation()))
      outlineVariants(function, symbols);
  }
};
} // namespace
