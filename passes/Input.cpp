//===- Input.cpp - Limits on the text that LLVM parses --------------------===//

#include "trigon/passes/Input.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;

Expected<std::string> trigon::readAtMost(StringRef path, size_t mostMiB,
                                         StringRef what) {
  auto refuse = [&](Error cause) {
    return createStringError("cannot read " + path + ": " +
                             toString(std::move(cause)));
  };
  Expected<sys::fs::file_t> file = sys::fs::openNativeFileForRead(path);
  if (!file)
    return refuse(file.takeError());
  scope_exit close([&] { (void)sys::fs::closeFile(*file); });
  std::string text;
  std::array<char, 1 << 14> piece;
  while (true) {
    Expected<size_t> got = sys::fs::readNativeFile(*file, piece);
    if (!got)
      return refuse(got.takeError());
    if (!*got)
      return text;
    if (text.size() + *got > mostMiB << 20)
      return createStringError(path + ": " + what + " has at most " +
                               Twine(mostMiB) + " MiB");
    text.append(piece.data(), *got);
  }
}

int64_t trigon::measureNesting(StringRef text) {
  int64_t depth = 0, deepest = 0;
  bool isQuoted = false;
  for (size_t at = 0; at < text.size(); ++at) {
    char c = text[at], before = at ? text[at - 1] : ' ';
    if (c == '\\' && isQuoted)
      ++at;
    else if (c == '"' || c == '\n')
      isQuoted = c == '"' && !isQuoted;
    else if (isQuoted)
      continue;
    else if (StringRef("[{(").contains(c) || (c == '<' && isAlnum(before)))
      deepest = std::max(deepest, ++depth);
    else if (StringRef("]})").contains(c) || (c == '>' && before != '-'))
      depth -= depth > 0;
  }
  return deepest;
}
