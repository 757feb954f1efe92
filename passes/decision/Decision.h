//===- Decision.h - What a planner leaves to a classifier -------*- C++ -*-===//

#ifndef TRIGON_PASSES_DECISION_DECISION_H
#define TRIGON_PASSES_DECISION_DECISION_H

#include "trigon/dialect/ir/DecisionOps.h"
#include "trigon/passes/Scalar.h"

namespace trigon {

/// Collects the parts of a `trigon.decide`. Inside a variant, which is the
/// compiler's own code, and where there is nothing to decide, it builds the
/// cost model alone.
class DecisionBuilder {
public:
  using Values = ArrayBuilder::Values;

  /// Only the `parameters` that one of the `variants` reads are left open.
  DecisionBuilder(ArrayBuilder &b, llvm::StringRef name, llvm::StringRef family,
                  llvm::ArrayRef<llvm::StringRef> variants,
                  llvm::ArrayRef<Parameter> parameters = {});

  struct Size {
    llvm::StringRef name;
    Scalar value;
  };
  /// Features that cost nothing.
  void addSizes(llvm::ArrayRef<Size> sizes);
  /// Features that `extract` gives at once, for one of `costs`.
  void addSampled(llvm::ArrayRef<llvm::StringRef> names,
                  llvm::ArrayRef<double> costs,
                  llvm::function_ref<Values(Scalar cost)> extract);
  /// How sorted `length` keys are, how many repeat and how far they spread. The
  /// features' names start with `prefix`.
  void addKeys(llvm::StringRef prefix, Scalar length,
               llvm::function_ref<mlir::Value(mlir::Value position)> read);

  /// Says that `variant` cannot take the input unless `condition` holds.
  void admit(llvm::StringRef variant,
             llvm::function_ref<mlir::Value()> condition);

  /// The variant and then every parameter. `model` gives them too, and may
  /// leave out the last parameters.
  Values build(llvm::function_ref<Values()> model);

private:
  bool isOpen(const Parameter &parameter) const;

  ArrayBuilder &b;
  llvm::StringRef name, family;
  llvm::SmallVector<llvm::StringRef> variants;
  llvm::SmallVector<Parameter> parameters;
  bool isNeeded;
  Values features, admitted;
};

constexpr llvm::StringLiteral kGroupAttrName = "trigon.group";

/// Gives the decision that `choice` prefers one more variant, and its name a
/// `suffix`, and gives its result. The model picks that variant under `pays`.
/// Decisions of one `group` get one classifier.
mlir::Value widenDecision(ChoiceOp choice, llvm::StringRef suffix,
                          llvm::StringRef variant, mlir::Attribute group,
                          llvm::function_ref<mlir::Value(ArrayBuilder &)> pays);

} // namespace trigon

#endif // TRIGON_PASSES_DECISION_DECISION_H
