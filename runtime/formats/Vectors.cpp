//===- Vectors.cpp - The .fvecs, .ivecs and .bvecs formats ----------------===//
//
// Each vector is its length, in 32 bits, and then its elements; all are
// little-endian.
//
//===----------------------------------------------------------------------===//

#include "trigon/runtime/formats/Internal.h"

#include <cstring>

using namespace trigon;
using namespace trigon::formats;

std::optional<Element> formats::findVectorElement(std::string_view extension) {
  return Element::fromName(extension == ".fvecs"   ? "f32"
                           : extension == ".ivecs" ? "i32"
                           : extension == ".bvecs" ? "u8"
                                                   : "");
}

Array formats::parseVectors(Bytes file, Element element) {
  int64_t count = 0, length = 0;
  size_t kept = 0;
  for (size_t at = 0; at < file.size(); ++count) {
    auto fail = [&, start = at](const std::string &problem) {
      throw FormatError("vector " + std::to_string(count) + ", at byte " +
                        std::to_string(start) + ", " + problem);
    };
    if (file.size() - at < sizeof(int32_t))
      fail("is cut short");
    int64_t own = 0;
    for (int shift = 0; shift < 32; shift += 8)
      own |= int64_t{static_cast<uint8_t>(file[at++])} << shift;
    if (count && own != length)
      fail("has " + std::to_string(own) + " elements, but the first has " +
           std::to_string(length));
    length = own;
    size_t bytes = length * element.getBytes();
    if (file.size() - at < bytes)
      fail("is cut short of its " + std::to_string(length) + " elements");
    std::memmove(file.data() + kept, file.data() + at, bytes);
    kept += bytes;
    at += bytes;
  }
  file.resize(kept);
  return takeElements(std::move(file), 0, element, {count, length},
                      std::endian::little);
}
