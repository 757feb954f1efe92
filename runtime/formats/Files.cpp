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

static Array parse(const std::string &path,
                   const std::optional<std::string> &key,
                   const Expectation &expected) {
  Bytes file = readFile(path);
  if (file.empty())
    throw FormatError("the file is empty");
  if (startsWith(file, "PK\3\4") || startsWith(file, "PK\5\6"))
    return parseNpy(extractArray(file, key));
  std::string extension = getExtension(path);
  std::optional<Element> element = findVectorElement(extension);
  bool isMeantAsNpy = isNpy(file) || extension == ".npy" || extension == ".npz";
  if (!isMeantAsNpy && !element && !isIdx(file))
    return parseTable(file, key.value_or(""), expected);
  if (key)
    throw FormatError("only an .npz archive or a table has keys such as " +
                      quote(*key));
  if (isMeantAsNpy)
    return parseNpy(std::move(file));
  return element ? parseVectors(std::move(file), *element)
                 : parseIdx(std::move(file));
}

std::optional<Array> formats::readArray(const std::string &path,
                                        std::string &error,
                                        const Expectation &expected) {
  std::string file = path;
  std::optional<std::string> key;
  std::error_code ignored;
  for (size_t colon = 0; !std::filesystem::exists(file, ignored) &&
                         (colon = file.rfind(':')) != file.npos;) {
    file.resize(colon);
    key = path.substr(colon + 1);
  }
  return attempt(file + ": ", error,
                 [&] { return std::optional(parse(file, key, expected)); });
}

void formats::writeTable(ArrayView array, char separator, const Sink &sink) {
  if (array.element.code == TRIGON_BOOL)
    array.element.code = TRIGON_UINT;
  size_t rows = array.shape.empty() ? 1 : array.shape[0];
  size_t columns = array.shape.size() < 2 ? 1 : array.shape[1];
  for (size_t row = 0; row < rows; ++row) {
    std::string line;
    for (size_t column = 0; column < columns; ++column)
      line.append(column ? 1 : 0, separator) +=
          formatElement(array, row * columns + column);
    sink(line + "\n");
  }
}
