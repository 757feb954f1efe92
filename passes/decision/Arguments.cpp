//===- Arguments.cpp - Arguments that a profile may choose ----------------===//

#include "trigon/passes/decision/Decision.h"
#include "trigon/passes/decision/Tuning.h"
#include "trigon/runtime/Runtime.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

/// An array's extents, and the keys that begin its rows.
static void addArray(ArrayBuilder &b, DecisionBuilder &decision, Value array,
                     const std::string &name) {
  Values extents = b.extents(array);
  Scalar length(b, extents.front());
  for (auto [axis, extent] : llvm::enumerate(extents)) {
    std::string feature = name + ".extent" + std::to_string(axis);
    decision.addSizes({{feature, {b, extent}}});
    length = select(Scalar(b, extent) == 0, 0, length);
  }
  decision.addKeys(name + ".", length, [&](Value row) {
    Values indices(extents.size(), b.index(0));
    indices.front() = row;
    return b.read(array, indices);
  });
}

void trigon::leaveArgumentsOpen(func::FuncOp function,
                                ArrayRef<std::string> names,
                                ArrayRef<Tunable> tunables) {
  Values open;
  SmallVector<Parameter> parameters;
  for (const auto &[name, values] : tunables) {
    size_t position = llvm::find(names, name) - names.begin();
    open.push_back(function.getArgument(position));
    parameters.push_back({name, values, {kArgumentsDecision.str()}});
  }
  auto oldUses = llvm::map_to_vector(open, [](Value argument) {
    return llvm::to_vector(llvm::make_pointer_range(argument.getUses()));
  });

  ArrayBuilder b(&function.front().front());
  b.setLoc(function.getLoc());
  DecisionBuilder decision(b, kArgumentsDecision, kArgumentsDecision,
                           {kArgumentsDecision}, parameters);
  for (auto [name, argument] : llvm::zip(names, function.getArguments())) {
    auto array = dyn_cast<RankedTensorType>(argument.getType());
    if (array && array.getRank() > 0)
      addArray(b, decision, argument, name);
    else if (argument.getType().isIntOrFloat() &&
             !llvm::is_contained(open, argument))
      decision.addSizes({{name, {b, argument}}});
  }
  Values decided = decision.build([&]() -> Values { return {b.index(0)}; });

  Scalar unset(b, b.constant(b.getI64IntegerAttr(TRIGON_TUNED)));
  for (auto [argument, uses, value] :
       llvm::zip_equal(open, oldUses, llvm::drop_begin(decided))) {
    Scalar given(b, argument);
    Value taken =
        select(given == unset, Scalar(b, value).to(given.getType()), given);
    for (OpOperand *use : uses)
      use->set(taken);
  }
}
