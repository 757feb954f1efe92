//===- Target.h - What a program is compiled for ----------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_TARGET_H
#define TRIGON_CODEGEN_TARGET_H

#include <cstdint>
#include <string>

namespace trigon {

enum class TargetKind : uint8_t { Cpu, Cuda, CudaSim };

struct Target {
  TargetKind kind = TargetKind::Cpu;
  /// LLVM's name for the host's processor; empty for this machine's own.
  std::string cpu;
  /// The oldest GPU that the PTX must run on.
  std::string gpu = "sm_80";

  bool isGpu() const { return kind != TargetKind::Cpu; }
};

} // namespace trigon

#endif // TRIGON_CODEGEN_TARGET_H
