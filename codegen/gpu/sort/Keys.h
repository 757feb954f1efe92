//===- Keys.h - Elements as bits, and as keys -------------------*- C++ -*-===//
//
// Sorts move floats as integers, so that nothing can touch the bits of a NaN.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_GPU_SORT_KEYS_H
#define TRIGON_CODEGEN_GPU_SORT_KEYS_H

#include "trigon/codegen/builder/Builder.h"

namespace trigon::cuda {

/// The same elements, as integers of their width.
Ptr asBits(const Ptr &elements);

/// Like getSortKey for an ascending order, but it takes an element's bits, and
/// the key fits in as many. Only a boolean's key is unsigned.
Val getKey(Val bits, mlir::Type element);
/// The bits that have this key, unless several do.
Val getBits(Val key, mlir::Type element);
/// Whether several do: the zeros share a key, and so do the NaNs.
Val isShared(Val key, mlir::Type element);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_SORT_KEYS_H
