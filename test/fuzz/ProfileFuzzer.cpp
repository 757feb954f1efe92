//===- ProfileFuzzer.cpp - Profiles ---------------------------------------===//

#include "Fuzzer.h"
#include "trigon/passes/decision/Profile.h"

using trigon::Profile;

void testInput(std::string_view input) {
  llvm::Expected<Profile> profile = Profile::parse(input, "input");
  if (!profile)
    return llvm::consumeError(profile.takeError());
  std::string json = profile->toJson();
  require(llvm::cantFail(Profile::parse(json, "copy")).toJson() == json);
}
