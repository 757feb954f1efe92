//===- Panels.h - Points side by side in a vector's lanes -------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_PANELS_H
#define TRIGON_CODEGEN_CPU_PANELS_H

#include "trigon/codegen/builder/Builder.h"

namespace trigon::cpu {

/// The bytes of queries that a task keeps in the second-level cache, which is
/// at least twice as large on the processors that we tune for. Long queries
/// overflow it rather than make a block of under `kLeastCachedRows`: a tile
/// reads far fewer bytes of them than of the points.
constexpr int64_t kBlockBytes = 256 << 10, kLeastCachedRows = 144;

/// Regroups a power-of-two number of vectors: first lane 0 of each, then lane 1
/// of each, and so on.
void interleaveLanes(llvm::SmallVectorImpl<Val> &vectors);

/// Gives `store` each of the first `width` columns of `lanes` rows as a vector.
/// The rows lie `stride` apart, and must be readable up to a multiple of
/// `lanes`.
void transposeRows(const Ptr &rows, const Val &stride, const Val &width,
                   int64_t lanes,
                   llvm::function_ref<void(Val column, Val values)> store);

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_PANELS_H
