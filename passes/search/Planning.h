//===- Planning.h - The steps of trigon-plan-search -------------*- C++ -*-===//

#ifndef TRIGON_PASSES_SEARCH_PLANNING_H
#define TRIGON_PASSES_SEARCH_PLANNING_H

#include "trigon/dialect/ir/BoundOps.h"
#include "trigon/passes/Scalar.h"

namespace trigon {

/// The variants of a search.
enum class SearchVariant : uint8_t {
  Plain,
  Dense,
  Quantized,
  Projected,
  Landmarks,
  Tree
};

/// What is decided at run time, each as an `index`.
struct Advice {
  /// The position of the variant that is expected to be fastest.
  mlir::Value variant;
  /// For `projected`: its coordinates, and 1 if landmarks are to run on them.
  mlir::Value width, groupsProxies;
  /// The landmarks, in halves of the root of the number of points, and the most
  /// queries of a tile. Zero leaves each to its stage.
  mlir::Value landmarks = {}, tile = {};
};

/// One search, or the count and the fill of one `within`, and the place before
/// them where a stage puts its preparation.
struct SearchSite {
  SearchOp front() const { return searches.front(); }

  ArrayBuilder &b;
  llvm::ArrayRef<SearchOp> searches;
  bool forGpu;
  /// The refinements of `landmarks` to leave out.
  Refinement without = Refinement::None;
  /// Set for the variants, once the rule is built.
  Advice advice = {};
};

/// A variant is a preset of the stages of Stages.h.
struct VariantInfo {
  SearchVariant variant;
  llvm::StringLiteral name;
  /// Empty if the site can take it.
  std::string (*explainDeclined)(const SearchSite &site);
  void (*prepare)(const SearchSite &site);
};

llvm::ArrayRef<VariantInfo> getSearchVariants();

/// Why no pair of `search` may be skipped, whatever its metric; why no bound
/// suits it; and why no product does. Each is empty if there is no such reason.
std::string explainUnprunable(SearchOp search);
std::string explainNoBound(SearchOp search);
std::string explainNoProduct(SearchOp search);

/// Puts `group`, which ends in an analysed search, into a choice of variants.
/// If any variants are `wanted`, only those join `plain`.
ChoiceOp offerVariants(const OpGroup &group, bool forGpu,
                       Refinement without = Refinement::None,
                       llvm::ArrayRef<std::string> wanted = {});

} // namespace trigon

#endif // TRIGON_PASSES_SEARCH_PLANNING_H
