//===- Preparation.cpp - Shares work among turns and among calls ----------===//

#include "trigon/passes/preparation/Slice.h"

using namespace mlir;
using namespace trigon;

//===----------------------------------------------------------------------===//
// Loops
//===----------------------------------------------------------------------===//

static void hoistFromLoop(Operation *loop) {
  SmallVector<Value> carried;
  for (Region &region : loop->getRegions())
    llvm::append_range(carried, region.getArguments());
  ArrayBuilder b(loop);
  Slice::find(loop, carried).moveTo(b, "before the loop");
}

/// Outer loops come first, so that work goes as far out as it can.
static void hoistWithin(Operation *parent) {
  for (Region &region : parent->getRegions()) {
    for (Operation &op : region.getOps())
      if (isa<scf::ForOp, scf::WhileOp>(op))
        hoistFromLoop(&op);
    for (Operation &op : region.getOps())
      if (isa<ChoiceOp, scf::ForOp, scf::IfOp, scf::WhileOp>(op))
        hoistWithin(&op);
  }
}

//===----------------------------------------------------------------------===//
// Bound arguments
//===----------------------------------------------------------------------===//

static std::optional<int64_t> getStage(func::FuncOp function, unsigned number) {
  auto stage = function.getArgAttrOfType<IntegerAttr>(number, kBoundAttrName);
  return stage ? std::optional(stage.getInt()) : std::nullopt;
}

static StringRef getParameterName(func::FuncOp function, unsigned number) {
  auto name = function.getArgAttrOfType<StringAttr>(number, signature::kName);
  return name ? name.getValue() : "";
}

/// Checks the extents that the arguments of `binder` name alike. The function's
/// own checks may compare each with an argument that is not there yet.
static void checkSharedExtents(ArrayBuilder &b, func::FuncOp binder) {
  DenseMap<StringAttr, std::pair<Value, std::string>> known;
  for (BlockArgument array : binder.getArguments()) {
    unsigned number = array.getArgNumber();
    auto shape = binder.getArgAttrOfType<ArrayAttr>(number, signature::kShape);
    auto type = dyn_cast<RankedTensorType>(array.getType());
    if (!shape || !type || std::ssize(shape) != type.getRank())
      continue;
    for (int64_t axis : llvm::seq(type.getRank())) {
      auto name = dyn_cast<StringAttr>(shape[axis]);
      if (!name)
        continue;
      Value extent = b.extent(array, axis);
      std::string place = ("axis " + Twine(axis) + " of '" +
                           getParameterName(binder, number) + "'")
                              .str();
      auto [entry, isNew] = known.try_emplace(name, extent, place);
      if (isNew)
        continue;
      auto &[first, origin] = entry->second;
      b.setLoc(array.getLoc());
      CheckOp::create(
          b, arith::CmpIOp::create(b, arith::CmpIPredicate::eq, first, extent),
          (name.getValue() + " is {} from " + origin + ", but " + place +
           " has size {}")
              .str(),
          ValueRange{first, extent});
    }
  }
}

/// Moves the work on the arguments of `stage`, and on all that earlier stages
/// have prepared, to a function of its own, the *binder*. `function` takes the
/// binder's results in place of those arguments.
static void bindStage(func::FuncOp function, int64_t stage,
                      SymbolTable &symbols) {
  SmallVector<Value> fixed, moving;
  SmallVector<DictionaryAttr> attributes;
  SmallVector<std::string> names;
  BitVector isFixed(function.getNumArguments());
  for (BlockArgument argument : function.getArguments()) {
    unsigned number = argument.getArgNumber();
    if (getStage(function, number) == stage) {
      names.push_back(("'" + getParameterName(function, number) + "'").str());
    } else if (!function.getArgAttr(number, kPreparedAttrName)) {
      moving.push_back(argument);
      continue;
    }
    function.removeArgAttr(number, kBoundAttrName);
    isFixed.set(number);
    fixed.push_back(argument);
    attributes.push_back(function.getArgAttrDict(number));
  }

  ArrayBuilder b(function);
  auto binder = func::FuncOp::create(
      function.getLoc(), (function.getName() + "_bind").str(),
      b.getFunctionType(ValueRange(fixed).getTypes(), {}));
  symbols.insert(binder, function->getIterator());
  binder.setAllArgAttrs(attributes);
  if (Attribute earlier = function->getDiscardableAttr(kBinderAttrName))
    binder->setDiscardableAttr(kBinderAttrName, earlier);
  Block &body = *binder.addEntryBlock();
  for (auto [old, argument] : llvm::zip_equal(fixed, body.getArguments())) {
    argument.setLoc(old.getLoc());
    old.replaceAllUsesWith(argument);
  }
  b.setInsertionPointToStart(&body);
  checkSharedExtents(b, binder);
  Slice::find(function, moving)
      .moveTo(b, "on binding " + llvm::join(names, ", "));

  auto isLeft = [&](OpOperand &use) {
    return function->isAncestor(use.getOwner());
  };
  SmallVector<Value> prepared = findEscapingValues(body);
  for (Value argument : body.getArguments())
    if (llvm::any_of(argument.getUses(), isLeft))
      prepared.push_back(argument);
  func::ReturnOp::create(b, function.getLoc(), prepared);
  binder.setType(b.getFunctionType(body.getArgumentTypes(),
                                   ValueRange(prepared).getTypes()));

  DictionaryAttr mark =
      b.getDictionaryAttr(b.getNamedAttr(kPreparedAttrName, b.getUnitAttr()));
  binder.setAllResultAttrs(SmallVector<DictionaryAttr>(prepared.size(), mark));
  (void)function.eraseArguments(isFixed);
  for (Value value : prepared) {
    unsigned number = function.getNumArguments();
    (void)function.insertArgument(number, value.getType(), mark,
                                  value.getLoc());
    value.replaceUsesWithIf(function.getArgument(number), isLeft);
  }
  function->setDiscardableAttr(kBinderAttrName, SymbolRefAttr::get(binder));
}

static void bindArguments(func::FuncOp function, SymbolTable &symbols) {
  SmallVector<int64_t> stages;
  for (unsigned number : llvm::seq(function.getNumArguments()))
    if (std::optional<int64_t> stage = getStage(function, number))
      stages.push_back(*stage);
  llvm::sort(stages);
  stages.erase(llvm::unique(stages), stages.end());
  for (int64_t stage : stages)
    bindStage(function, stage, symbols);
}

namespace trigon {
#define GEN_PASS_DEF_SHAREPREPARATIONPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct SharePreparation
    : trigon::impl::SharePreparationPassBase<SharePreparation> {
  using SharePreparationPassBase::SharePreparationPassBase;

  void runOnOperation() final {
    SymbolTable symbols(getOperation());
    Attribute firstStage = Builder(&getContext()).getI64IntegerAttr(0);
    for (func::FuncOp function : collect<func::FuncOp>(getOperation())) {
      for (unsigned number : llvm::seq(function.getNumArguments()))
        if (llvm::is_contained(bind, getParameterName(function, number)))
          function.setArgAttr(number, kBoundAttrName, firstStage);
      if (!function.isExternal())
        bindArguments(function, symbols);
    }
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      hoistWithin(function);
      function.walk([](HintOp hint) {
        hint.replaceAllUsesWith(hint.getActual());
        hint.erase();
      });
      simplify(function);
    }
  }
};
} // namespace
