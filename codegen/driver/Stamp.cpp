//===- Stamp.cpp - Whom a profile is for ----------------------------------===//

#include "trigon/codegen/driver/Stamp.h"
#include "trigon/codegen/Profiles.h"
#include "trigon/codegen/driver/Errors.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SHA256.h"

using namespace llvm;
using namespace trigon;

/// An editor's byte order mark and line ends make no other program.
static std::string getPlainText(StringRef text) {
  text.consume_front("\xEF\xBB\xBF");
  std::string plain = text.rtrim().str();
  std::erase(plain, '\r');
  return plain;
}

void trigon::stamp(Profile &profile, const Source &source,
                   const Target &target) {
  std::string text = getPlainText(source.text);
  profile.target = getProfileTarget(target);
  profile.program =
      toHex(SHA256::hash(arrayRefFromStringRef(text)), /*LowerCase=*/true);
  profile.standard.clear();
  for (const Source &standard : Source::getStandard())
    if (getPlainText(standard.text) == text)
      profile.standard = standard.name;
}

Error trigon::checkStamp(const Profile &profile, const Source &source,
                         const Target &target) {
  Profile expected;
  stamp(expected, source, target);
  if (profile.target != expected.target)
    return makeError("the profile was tuned for the target '{0}', and this is "
                     "'{1}'; tune it again here",
                     profile.target, expected.target);
  if (profile.program.empty() || profile.program == expected.program ||
      (!profile.standard.empty() && profile.standard == expected.standard))
    return Error::success();
  return makeError(
      "the profile was tuned for another program{0}, or before {1} "
      "was edited; tune it again",
      profile.standard.empty() ? "" : " (" + profile.standard + ")",
      source.name);
}
