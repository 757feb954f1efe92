//===- Array.h - Arrays as files hold them ----------------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_FORMATS_ARRAY_H
#define TRIGON_RUNTIME_FORMATS_ARRAY_H

#include "trigon/runtime/Runtime.h"

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace trigon::formats {

/// An element type, by DLPack's code. Files have more than the language does.
struct Element {
  uint8_t code, bits;

  size_t getBytes() const { return bits / 8; }
  /// Such as "f32", "u16" or "bool"; empty if there is no such type.
  std::string_view getName() const;
  static std::optional<Element> fromName(std::string_view name);
  bool operator==(const Element &) const = default;
};

/// Borrowed elements, row-major and in the host's byte order.
struct ArrayView {
  Element element;
  std::span<const int64_t> shape;
  const char *data;

  /// Views a contiguous tensor of the host.
  static ArrayView of(const TrigonTensor &tensor);
  size_t getCount() const;
  /// An element by its row-major position; exact for every type.
  long double operator[](size_t position) const;
};

enum class Origin : uint8_t {
  Plain,
  /// A list of images, whose axes may be merged into one.
  Images,
  /// Text, which has no element type, nor a vector's rank, of its own.
  Table,
};

/// The same, owned.
struct Array {
  Element element;
  std::vector<int64_t> shape;
  std::vector<char> bytes;
  Origin origin = Origin::Plain;
  /// A table's header.
  std::vector<std::string> names;

  ArrayView getView() const { return {element, shape, bytes.data()}; }
  TrigonTensor getTensor();
  /// Merges or drops axes to reach `rank`, as far as its origin allows.
  void fitRank(size_t rank);
};

enum class Rounding : uint8_t {
  Forbidden,
  /// To the nearest float, but never to an integer or to infinity.
  Nearest,
};

/// `array` with another element type. If a value would change, gives nothing,
/// and says which in `error`.
std::optional<Array> convert(ArrayView array, Element element,
                             Rounding rounding, std::string &error);

} // namespace trigon::formats

#endif // TRIGON_RUNTIME_FORMATS_ARRAY_H
