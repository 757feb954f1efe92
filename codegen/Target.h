//===- Target.h - What a program is compiled for ----------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_TARGET_H
#define TRIGON_CODEGEN_TARGET_H

#include <cstdint>
#include <cstdlib>
#include <string>

namespace trigon {

enum class TargetKind : uint8_t { Cpu, Cuda, CudaSim };

/// `named`, or else TRIGON_CPU's value; empty for this machine's own.
inline std::string pickCpu(std::string named) {
  if (const char *preset = std::getenv("TRIGON_CPU"); named.empty() && preset)
    named = preset;
  return named == "native" ? "" : named;
}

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
