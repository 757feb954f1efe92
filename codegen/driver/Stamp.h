//===- Stamp.h - Whom a profile is for --------------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_DRIVER_STAMP_H
#define TRIGON_CODEGEN_DRIVER_STAMP_H

#include "trigon/codegen/Target.h"
#include "trigon/codegen/driver/Source.h"
#include "trigon/passes/decision/Profile.h"

namespace trigon {

/// Marks `profile` as that of `source` on `target`.
void stamp(Profile &profile, const Source &source, const Target &target);

/// Fails, with the reason, if `profile` is another program's or target's.
llvm::Error checkStamp(const Profile &profile, const Source &source,
                       const Target &target);

} // namespace trigon

#endif // TRIGON_CODEGEN_DRIVER_STAMP_H
