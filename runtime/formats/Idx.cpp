//===- Idx.cpp - The IDX format of the MNIST data sets --------------------===//
//
// Two zero bytes, a type code and the rank; then 32-bit extents and the
// elements, all big-endian.
//
//===----------------------------------------------------------------------===//

#include "trigon/runtime/formats/Internal.h"

using namespace trigon;
using namespace trigon::formats;

static std::optional<Element> getElement(char code) {
  switch (code) {
  case 0x08:
    return Element::fromName("u8");
  case 0x09:
    return Element::fromName("i8");
  case 0x0b:
    return Element::fromName("i16");
  case 0x0c:
    return Element::fromName("i32");
  case 0x0d:
    return Element::fromName("f32");
  case 0x0e:
    return Element::fromName("f64");
  default:
    return std::nullopt;
  }
}

bool formats::isIdx(const Bytes &file) {
  return file.size() >= 4 && !file[0] && !file[1] && getElement(file[2]);
}

Array formats::parseIdx(Bytes file) {
  Element element = *getElement(file[2]);
  std::vector<int64_t> shape(static_cast<uint8_t>(file[3]));
  size_t at = 4;
  if (shape.size() > kMostAxes)
    throw FormatError("its header describes too many axes");
  if (file.size() < at + 4 * shape.size())
    throw FormatError("the file is cut short in its header");
  for (int64_t &extent : shape)
    for (int byte = 0; byte < 4; ++byte)
      extent = extent << 8 | static_cast<uint8_t>(file[at++]);
  Array array = takeElements(std::move(file), at, element, std::move(shape),
                             std::endian::big);
  array.origin = Origin::Images;
  return array;
}
