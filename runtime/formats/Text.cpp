//===- Text.cpp - Arrays as text ------------------------------------------===//

#include "trigon/runtime/formats/Text.h"
#include "trigon/runtime/formats/Internal.h"

#include <algorithm>
#include <charconv>
#include <cmath>

using namespace trigon;
using namespace trigon::formats;

template <typename T>
static std::string format(long double value) {
  char text[32];
  return {text, std::to_chars(text, std::end(text), static_cast<T>(value)).ptr};
}

std::string formats::formatElement(ArrayView array, size_t position) {
  long double value = array[position];
  if (std::isnan(value))
    return "nan";
  switch (array.element.code) {
  case TRIGON_BOOL:
    return value != 0 ? "true" : "false";
  case TRIGON_INT:
    return format<int64_t>(value);
  case TRIGON_UINT:
    return format<uint64_t>(value);
  default:
    return array.element.bits == 64 ? format<double>(value)
                                    : format<float>(value);
  }
}

std::string formats::formatType(ArrayView array) {
  std::string text(array.element.getName());
  for (size_t axis = 0; axis < array.shape.size(); ++axis)
    text += (axis ? ", " : "[") + std::to_string(array.shape[axis]);
  return array.shape.empty() ? text : text + "]";
}

/// The list along `axis` that is number `index` of all such lists.
static std::string formatList(ArrayView array, size_t axis, size_t index) {
  constexpr size_t kMostShownWhole = 200;
  size_t rank = array.shape.size();
  if (axis == rank)
    return formatElement(array, index);
  bool isRow = axis + 1 == rank;
  size_t extent = array.shape[axis], edge = isRow ? 5 : 2;
  bool isCut =
      extent > 2 * edge && std::max(array.getCount(), extent) > kMostShownWhole;
  std::string separator = isRow ? ", " : ",\n" + std::string(axis + 1, ' ');
  std::string text = "[";
  for (size_t next = 0; next < extent; ++next) {
    if (next)
      text += separator;
    if (isCut && next == edge) {
      text += "..." + separator;
      next = extent - edge;
    }
    text += formatList(array, axis + 1, index * extent + next);
  }
  return text + "]";
}

std::string formats::formatPreview(ArrayView array) {
  return formatList(array, 0, 0);
}

static bool keepsDigitsInF32(double value) {
  auto narrow = static_cast<float>(value);
  if (narrow == value || std::isnan(value))
    return true;
  constexpr auto kForm = std::chars_format::scientific;
  char wide[32], own[32];
  std::string_view text(wide,
                        std::to_chars(wide, std::end(wide), value, kForm).ptr);
  size_t point = text.find('.');
  int digits =
      point == text.npos ? 0 : static_cast<int>(text.find('e') - point - 1);
  return text ==
         std::string_view(
             own, std::to_chars(own, std::end(own), narrow, kForm, digits).ptr);
}

Element formats::findNarrowestType(ArrayView array) {
  Element narrowest{TRIGON_FLOAT, 32};
  for (size_t at = 0, count = array.getCount(); at < count; ++at) {
    long double value = array[at];
    auto wide = static_cast<double>(value);
    if (array.element.code == TRIGON_FLOAT) {
      if (!keepsDigitsInF32(wide))
        return array.element;
    } else if (wide != value) {
      return array.element;
    } else if (static_cast<float>(value) != value) {
      narrowest.bits = 64;
    }
  }
  return narrowest;
}

//===----------------------------------------------------------------------===//
// Literals
//===----------------------------------------------------------------------===//

namespace {
/// Each kind holds the ones before it.
enum class Kind : uint8_t { Bool, Integer, Float };

struct Scalar {
  Kind kind;
  long double value;
};

class LiteralParser {
public:
  explicit LiteralParser(std::string_view text) : rest(text) {}
  Array parse();

private:
  bool consume(char wanted);
  std::vector<int64_t> parseValue(unsigned depth);

  std::string_view rest;
  std::vector<Scalar> scalars;
};
} // namespace

static std::optional<Scalar> parseScalar(std::string_view text) {
  if (text == "true" || text == "True")
    return Scalar{Kind::Bool, 1};
  if (text == "false" || text == "False")
    return Scalar{Kind::Bool, 0};
  if (int64_t integer = 0; parseWhole(text, integer))
    return Scalar{Kind::Integer, static_cast<long double>(integer)};
  if (double number = 0; parseWhole(text, number))
    return Scalar{Kind::Float, number};
  return std::nullopt;
}

bool formats::looksLikeLiteral(std::string_view text) {
  return text.starts_with('[') || parseScalar(text);
}

bool LiteralParser::consume(char wanted) {
  rest.remove_prefix(std::min(rest.find_first_not_of(" \t\r\n"), rest.size()));
  if (!rest.starts_with(wanted))
    return false;
  rest.remove_prefix(1);
  return true;
}

/// Returns the value's shape.
std::vector<int64_t> LiteralParser::parseValue(unsigned depth) {
  if (!consume('[')) {
    std::string_view word = rest.substr(0, rest.find_first_of(",[] \t\r\n"));
    std::optional<Scalar> scalar = parseScalar(word);
    if (!scalar)
      throw FormatError("expected a number, true or false, but found '" +
                        std::string(word.empty() ? rest.substr(0, 1) : word) +
                        "'");
    scalars.push_back(*scalar);
    rest.remove_prefix(word.size());
    return {};
  }
  if (depth == kMostAxes)
    throw FormatError("the lists are nested too deeply");
  std::vector<int64_t> shape;
  int64_t count = 0;
  for (bool hasComma = true; !consume(']'); hasComma = consume(',')) {
    if (!hasComma)
      throw FormatError("expected ',' or ']' in a list");
    std::vector<int64_t> element = parseValue(depth + 1);
    if (count++ && element != shape)
      throw FormatError("the rows of a list differ in length");
    shape = std::move(element);
  }
  shape.insert(shape.begin(), count);
  return shape;
}

Array LiteralParser::parse() {
  Array array{.shape = parseValue(0)};
  if (consume(',') || !rest.empty())
    throw FormatError("there is more after the closing ']'");
  auto fill = [&]<typename T>(Element element, T) {
    array.element = element;
    for (const Scalar &scalar : scalars) {
      auto value = static_cast<T>(scalar.value);
      const auto *bytes = reinterpret_cast<const char *>(&value);
      array.bytes.insert(array.bytes.end(), bytes, bytes + sizeof value);
    }
  };
  Kind kind = scalars.empty()
                  ? Kind::Float
                  : std::ranges::max(scalars, {}, &Scalar::kind).kind;
  if (kind == Kind::Bool)
    fill({TRIGON_BOOL, 8}, bool());
  else if (kind == Kind::Integer)
    fill({TRIGON_INT, 64}, int64_t());
  else
    fill({TRIGON_FLOAT, 64}, double());
  return array;
}

std::optional<Array> formats::parseLiteral(std::string_view text,
                                           std::string &error) {
  try {
    return LiteralParser(text).parse();
  } catch (const FormatError &failure) {
    error = failure.what();
    return std::nullopt;
  }
}
