//===- Files.cpp - Reading and writing arrays -----------------------------===//

#include "trigon/runtime/formats/Internal.h"
#include "trigon/runtime/formats/Text.h"

#include <algorithm>
#include <filesystem>

using namespace trigon;
using namespace trigon::formats;

Array formats::takeElements(Bytes file, size_t start, Element element,
                            std::vector<int64_t> shape, std::endian order) {
  Array array{element, std::move(shape), std::move(file)};
  size_t width = element.getBytes(), held = array.bytes.size() - start;
  auto promised = static_cast<int64_t>(width);
  bool overflows = false;
  for (int64_t extent : array.shape)
    overflows |= extent && __builtin_mul_overflow(promised, extent, &promised);
  if (std::ranges::count(array.shape, 0))
    promised = 0;
  if (overflows || static_cast<size_t>(promised) != held)
    throw FormatError(
        std::string(overflows || static_cast<size_t>(promised) > held
                        ? "the file is cut short"
                        : "the file is too long") +
        ": its header describes " + formatType(array.getView()) + ", but " +
        std::to_string(held) + " bytes follow it");

  Bytes &bytes = array.bytes;
  bytes.erase(bytes.begin(), bytes.begin() + static_cast<ptrdiff_t>(start));
  if (order != std::endian::native && width > 1)
    for (size_t at = 0; at < held; at += width)
      std::reverse(&bytes[at], &bytes[at] + width);
  if (element.code == TRIGON_BOOL)
    for (char &byte : bytes)
      byte = byte ? 1 : 0;
  return array;
}

static Array parse(Bytes file, const std::optional<std::string> &key) {
  if (startsWith(file, "PK\3\4") || startsWith(file, "PK\5\6"))
    return parseNpy(extractArray(file, key));
  if (key)
    throw FormatError("only an .npz archive has keys such as '" + *key + "'");
  if (isNpy(file))
    return parseNpy(std::move(file));
  if (isIdx(file))
    return parseIdx(std::move(file));
  throw FormatError(file.empty() ? "the file is empty"
                                 : "expected an .npy, .npz or IDX file");
}

std::optional<Array> formats::readArray(const std::string &path,
                                        std::string &error) {
  std::string file = path;
  std::optional<std::string> key;
  std::error_code ignored;
  if (size_t colon = path.rfind(':');
      colon != std::string::npos && !std::filesystem::exists(path, ignored)) {
    file = path.substr(0, colon);
    key = path.substr(colon + 1);
  }
  return attempt(file + ": ", error,
                 [&] { return std::optional(parse(readFile(file), key)); });
}

void formats::writeCsv(ArrayView array, const Sink &sink) {
  if (array.element.code == TRIGON_BOOL)
    array.element.code = TRIGON_UINT;
  size_t rows = array.shape.empty() ? 1 : array.shape[0];
  size_t columns = array.shape.size() < 2 ? 1 : array.shape[1];
  for (size_t row = 0; row < rows; ++row) {
    std::string line;
    for (size_t column = 0; column < columns; ++column)
      line +=
          (column ? "," : "") + formatElement(array, row * columns + column);
    sink(line + "\n");
  }
}
