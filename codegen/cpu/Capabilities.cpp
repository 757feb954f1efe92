//===- Capabilities.cpp - What the emitters ask of a CPU ------------------===//

#include "trigon/codegen/cpu/Capabilities.h"

#include "llvm/ADT/StringMap.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/X86TargetParser.h"

using namespace llvm;
using namespace trigon::cpu;

static StringMap<bool> getFeatures(StringRef cpu) {
  if (cpu.empty() || cpu == "native")
    return sys::getHostCPUFeatures();
  SmallVector<StringRef> names;
  if (X86::parseArchX86(cpu) != X86::CK_None)
    X86::getFeaturesForCPU(cpu, names);
  StringMap<bool> features;
  for (StringRef name : names) {
    features[name] = true;
    X86::updateImpliedFeatures(name, true, features);
  }
  return features;
}

Capabilities Capabilities::get(StringRef cpu) {
  StringMap<bool> features = getFeatures(cpu);
  auto productWith = [&](StringRef quads) {
    return features.lookup(quads) ? ByteProduct::Quads : ByteProduct::Pairs;
  };
  if (features.lookup("avx512bw"))
    return {64, 32, productWith("avx512vnni")};
  if (features.lookup("avx2"))
    return {32, 16, productWith("avxvnni")};
  if (features.lookup("sse2"))
    return {.byteProduct = ByteProduct::WidePairs};
  return {};
}
