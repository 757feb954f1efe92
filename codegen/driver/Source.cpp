//===- Source.cpp - A program's text, and where it comes from -------------===//

#include "trigon/codegen/driver/Source.h"
#include "trigon/passes/Input.h"

#include "mlir/Bytecode/BytecodeReader.h"
#include "llvm/Support/MemoryBuffer.h"

using namespace llvm;
using namespace trigon;

static bool hasLineStartingWith(StringRef text, const std::string &start) {
  return text.starts_with(start) || text.contains("\n" + start);
}

bool Source::isMlir() const {
  StringRef file = name;
  if (file.ends_with(".tg"))
    return false;
  return file.ends_with(".mlir") ||
         mlir::isBytecode(MemoryBufferRef(text, name)) ||
         (StringRef(text).contains("func.func") &&
          !hasLineStartingWith(text, "def "));
}

Expected<Source> Source::read(StringRef path) {
  // MLIR may hold large constants. The front end has a lower limit of its own.
  constexpr size_t kMostMiB = 256;
  Expected<std::string> text = readAtMost(path, kMostMiB, "a program");
  if (!text)
    return text.takeError();
  return Source{path.str(), std::move(*text)};
}

ArrayRef<Source> Source::getStandard() {
  static const Source sources[] = {
#include "StandardPrograms.inc"
  };
  return sources;
}

const Source *Source::findStandard(StringRef name) {
  for (const Source &source : getStandard())
    if (hasLineStartingWith(source.text, ("def " + name + "(").str()))
      return &source;
  for (const Source &source : getStandard())
    if (source.name == (name + ".tg").str())
      return &source;
  return nullptr;
}
