//===- Profiles.h - The profiles that come with the compiler ----*- C++ -*-===//

#ifndef TRIGON_CODEGEN_PROFILES_H
#define TRIGON_CODEGEN_PROFILES_H

#include "trigon/codegen/Target.h"
#include "trigon/passes/decision/Profile.h"

namespace trigon {

/// What a profile for `target` has as its own: "avx512", "avx2", "sse", "cuda"
/// or "cuda-sim".
llvm::StringRef getProfileTarget(const Target &target);

/// Null if `target` has only the cost models.
std::shared_ptr<const Profile> getDefaultProfile(const Target &target);

} // namespace trigon

#endif // TRIGON_CODEGEN_PROFILES_H
