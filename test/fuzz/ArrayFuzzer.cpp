//===- ArrayFuzzer.cpp - Arrays, tables and literals ----------------------===//

#include "Fuzzer.h"
#include "trigon/runtime/formats/Files.h"
#include "trigon/runtime/formats/Text.h"

using namespace trigon::formats;

void testInput(std::string_view input) {
  static constexpr const char *kNames[] = {"x", "x.fvecs", "x.bvecs"};
  std::string path = writeInput(input, kNames), error;
  Expectation model{{"x", "y"}, 2, {{"b", "a"}}};
  for (const std::optional<Array> &array :
       {readArray(path, error), readArray(path + ":header", error, model),
        readArray(path + ":a,decimal=comma", error),
        parseLiteral(input, error)}) {
    require(array || !error.empty());
    if (!array)
      continue;
    ArrayView view = array->getView();
    require(view.getCount() * view.element.getBytes() == array->bytes.size());
    convert(view, findNarrowestType(view), Rounding::Nearest, error);
  }
}
