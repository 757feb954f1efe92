//===- SearchRule.h - Which variant of a search runs ------------*- C++ -*-===//

#ifndef TRIGON_PASSES_SEARCH_SEARCHRULE_H
#define TRIGON_PASSES_SEARCH_SEARCHRULE_H

#include "trigon/passes/search/Sample.h"

namespace trigon {

/// Leaves the choice among `offered` to a classifier, with the cost model
/// behind it.
Advice decideSearch(const SearchSite &site,
                    llvm::ArrayRef<SearchVariant> offered,
                    llvm::ArrayRef<llvm::StringRef> names);

/// The cost model's advice on the variant and on projections.
Advice buildSearchRule(const SearchSite &site,
                       llvm::ArrayRef<SearchVariant> offered);

/// Whether a sample of the pairs can tell the variants apart.
bool canBeSurveyed(const SearchSite &site,
                   llvm::ArrayRef<SearchVariant> offered);
/// A tree numbers its points in 32 bits, and keeps few results.
Scalar admitsTree(const Sizes &sizes);
/// The width of a projection of which only the sizes are known.
Scalar getUsualWidth(ArrayBuilder &b, const Sizes &sizes);

} // namespace trigon

#endif // TRIGON_PASSES_SEARCH_SEARCHRULE_H
