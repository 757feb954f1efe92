//===- Stages.h - The bounds that a variant stacks --------------*- C++ -*-===//
//
// A stage builds its preparation at the site's builder, and adds itself to each
// of the site's searches. Proxies come first, as the other stages take them.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_PASSES_SEARCH_STAGES_H
#define TRIGON_PASSES_SEARCH_STAGES_H

#include "trigon/passes/search/Planning.h"

namespace trigon {

/// Packs the points, or their proxies, for a tile kernel.
void addProduct(const SearchSite &site, Encoding encoding);

/// For `cosine` and `haversine`, stands a point of the unit sphere for each
/// row. Does nothing for other metrics, or if there are proxies already.
void addSphereProxies(const SearchSite &site);

/// Stands a proxy of at most `width` coordinates for each row: its principal
/// components, and the norm of what those leave out.
void addProjection(const SearchSite &site, mlir::Value width);

/// How many landmarks save the most, as far as a sample tells.
mlir::Value countLandmarks(const SearchSite &site);

/// Groups the points and the queries around about `count` of the points.
void addLandmarks(const SearchSite &site, mlir::Value count);

/// Sorts the points, or their proxies on the sphere, into a k-d tree, and why
/// the site cannot take one; that is empty if it can.
void addTree(const SearchSite &site);
std::string explainNoTree(const SearchSite &site);

/// For a kernel that meets the columns in any order: makes a `count` or a
/// `fill` take each row as one part. Its users see no change.
void useOnePart(SearchOp search);

/// A search that prepares a bound, and so is left out of the report. Its score
/// is the distance, unless `score` takes the row, the column and the distance.
/// A custom metric gets its formula afterwards.
SearchOp
buildInnerSearch(ArrayBuilder &b, Consumer consumer, Metric metric,
                 mlir::Value queries, mlir::Value points, bool isUnsigned,
                 mlir::ValueRange outs,
                 llvm::function_ref<Score(mlir::ValueRange)> score = nullptr);

/// A choice whose variant number i yields `build(i)`, which runs with `b`
/// inside that variant.
ChoiceOp
buildChoice(ArrayBuilder &b, llvm::StringRef family,
            llvm::ArrayRef<llvm::StringRef> names, mlir::Value preferred,
            llvm::function_ref<ArrayBuilder::Values(size_t variant)> build);

/// Replaces `group`, whose searches are those of `site`, with a choice between
/// copies of it, each of which `prepare` gives its stages. That ends `site`.
ChoiceOp
splitSite(const SearchSite &site, const OpGroup &group, llvm::StringRef family,
          llvm::ArrayRef<llvm::StringRef> names, mlir::Value preferred,
          llvm::function_ref<void(const SearchSite &, size_t variant)> prepare);

/// The ops from the first search of a site inside a variant to its last.
OpGroup getOps(const SearchSite &site);

} // namespace trigon

#endif // TRIGON_PASSES_SEARCH_STAGES_H
