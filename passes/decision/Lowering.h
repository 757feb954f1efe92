//===- Lowering.h - One decision as ordinary IR -----------------*- C++ -*-===//

#ifndef TRIGON_PASSES_DECISION_LOWERING_H
#define TRIGON_PASSES_DECISION_LOWERING_H

#include "trigon/passes/Scalar.h"
#include "trigon/passes/decision/Tuning.h"

namespace trigon {

/// Each `build` gives values for the results of the decision, just before it.
class DecisionLowering {
public:
  using Values = ArrayBuilder::Values;

  DecisionLowering(DecideOp op, std::string key);

  const DecisionInfo &getInfo() const { return info; }

  Values buildModel();
  /// `origin` says where the classifier is from.
  Values buildClassifier(const Classifier &classifier, llvm::StringRef origin);
  /// Reads the configuration, and the features to extract, from the settings.
  Values buildProbe();

private:
  /// What is known on the way to a node of the tree.
  struct Path {
    std::vector<std::pair<std::string, mlir::Value>> features;
    std::vector<std::string> tests;
    /// Whether constants have settled every test so far.
    bool isSettled = true;
  };

  Values inlineRegion(mlir::Region &region, mlir::ValueRange arguments);
  Values buildIf(mlir::Value condition, llvm::function_ref<Values()> onTrue,
                 llvm::function_ref<Values()> onFalse);
  void extract(size_t extraction, Path &path);
  Path extractFree();
  /// Null if the decision has no such feature.
  mlir::Value acquire(llvm::StringRef feature, Path &path);
  mlir::Value observe(mlir::Value variant, llvm::StringRef reason,
                      const Path &path);
  mlir::Value unlessRefused(mlir::Value variant);
  Values buildLeaf(const Configuration &landmark, const Path &path,
                   llvm::StringRef origin);
  Values buildTree(const Classifier &classifier, const Tree &tree, Path path,
                   llvm::StringRef origin);
  Values orElseModel(const Values &configuration);
  void remarkSettled(mlir::Value variant, llvm::StringRef reason);

  DecideOp op;
  ArrayBuilder b;
  DecisionInfo info;
  std::vector<FeaturesOp> extractors;
  /// For each of the extractions.
  llvm::SmallVector<double> costs;
};

} // namespace trigon

#endif // TRIGON_PASSES_DECISION_LOWERING_H
