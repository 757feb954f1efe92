//===- Capabilities.h - What the emitters ask of a CPU ----------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_CAPABILITIES_H
#define TRIGON_CODEGEN_CPU_CAPABILITIES_H

#include "llvm/ADT/StringRef.h"

namespace trigon::cpu {

/// How a vector of unsigned bytes is multiplied by one of signed bytes.
enum class ByteProduct : uint8_t {
  /// By widening first.
  Portable,
  /// Likewise, but one instruction multiplies and adds pairs of the wide lanes.
  WidePairs,
  /// One instruction adds pairs of products into 16 bits.
  Pairs,
  /// One instruction adds four products to a 32-bit sum.
  Quads,
};

struct Capabilities {
  int64_t vectorBytes = 16;
  int64_t vectorRegisters = 16;
  ByteProduct byteProduct = ByteProduct::Portable;

  /// Of the processor with this name in LLVM, or of this machine's if empty.
  static Capabilities get(llvm::StringRef cpu);

  /// The 32-bit lanes of a register.
  int64_t getWordLanes() const { return vectorBytes / 4; }
  /// About how many products of bytes take the time of one in `f32`.
  double getByteSpeed() const {
    if (byteProduct == ByteProduct::Portable)
      return 0.5;
    if (byteProduct == ByteProduct::WidePairs)
      return 1.4;
    return byteProduct == ByteProduct::Pairs ? 2 : 3.5;
  }
};

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_CAPABILITIES_H
