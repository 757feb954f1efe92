//===- Profiles.cpp - The profiles that come with the compiler ------------===//

#include "trigon/codegen/Profiles.h"
#include "trigon/codegen/cpu/Capabilities.h"

using namespace llvm;
using namespace trigon;

StringRef trigon::getProfileTarget(const Target &target) {
  if (target.isGpu())
    return target.kind == TargetKind::Cuda ? "cuda" : "cuda-sim";
  int64_t bytes = cpu::Capabilities::get(target.cpu).vectorBytes;
  return bytes == 64 ? "avx512" : bytes == 32 ? "avx2" : "sse";
}

std::shared_ptr<const Profile> trigon::getDefaultProfile(const Target &target) {
  static constexpr std::pair<StringLiteral, StringLiteral> kProfiles[] = {
#include "DefaultProfiles.inc"
  };
  std::string wanted = getProfileTarget(target).str() + ".json";
  for (auto [name, json] : kProfiles)
    if (name == wanted)
      return std::make_shared<Profile>(cantFail(Profile::parse(json, name)));
  return nullptr;
}
