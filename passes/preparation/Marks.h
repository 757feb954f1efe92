//===- Marks.h - The attributes of shared preparation -----------*- C++ -*-===//

#ifndef TRIGON_PASSES_PREPARATION_MARKS_H
#define TRIGON_PASSES_PREPARATION_MARKS_H

#include "llvm/ADT/StringRef.h"

namespace trigon {

/// On an argument that is to be bound: the number of its stage.
constexpr llvm::StringLiteral kBoundAttrName = "trigon.bound";
/// On a function that takes the results of a binder: that binder.
constexpr llvm::StringLiteral kBinderAttrName = "trigon.binder";
/// On the results of a binder, and on the last arguments of what takes them.
constexpr llvm::StringLiteral kPreparedAttrName = "trigon.prepared";
/// On a choice or a dispatch that only prepares the variants of a later one.
constexpr llvm::StringLiteral kPreparesAttrName = "trigon.prepares";
/// On an `scf.if` in a variant: the work in its arms does not rely on its
/// condition, which only picks the faster way.
constexpr llvm::StringLiteral kEitherWayAttrName = "trigon.either_way";

} // namespace trigon

#endif // TRIGON_PASSES_PREPARATION_MARKS_H
