//===- Array.cpp - Element types, and conversions between them ------------===//

#include "trigon/runtime/formats/Array.h"
#include "trigon/runtime/formats/Text.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <numeric>

using namespace trigon::formats;

static_assert(std::numeric_limits<long double>::digits >= 64,
              "long double must hold every 64-bit integer");

template <typename T>
static long double load(const char *at) {
  T value;
  std::memcpy(&value, at, sizeof value);
  return static_cast<long double>(value);
}

/// Stores a value near `value`; zero if an integer type has none.
template <typename T>
static void store(char *at, long double value) {
  if constexpr (std::is_integral_v<T>)
    if (!(value >= std::numeric_limits<T>::min() &&
          value <= std::numeric_limits<T>::max()))
      value = 0;
  auto stored = static_cast<T>(value);
  std::memcpy(at, &stored, sizeof stored);
}

static long double loadBool(const char *at) { return *at != 0; }

static long double loadBfloat(const char *at) {
  return std::bit_cast<float>(static_cast<uint32_t>(load<uint16_t>(at)) << 16);
}

static void storeBfloat(char *at, long double value) {
  auto bits = std::bit_cast<uint32_t>(static_cast<float>(value));
  uint32_t nearest = (bits + 0x7fff + (bits >> 16 & 1)) >> 16;
  store<uint16_t>(at, std::isnan(value) ? 0x7fc0 : nearest);
}

namespace {
struct Codec {
  std::string_view name;
  Element element;
  long double (*load)(const char *);
  void (*store)(char *, long double);
};
} // namespace

static constexpr Codec kCodecs[] = {
    {"f32", {TRIGON_FLOAT, 32}, load<float>, store<float>},
    {"i64", {TRIGON_INT, 64}, load<int64_t>, store<int64_t>},
    {"f64", {TRIGON_FLOAT, 64}, load<double>, store<double>},
    {"f16", {TRIGON_FLOAT, 16}, load<_Float16>, store<_Float16>},
    {"bf16", {TRIGON_BFLOAT, 16}, loadBfloat, storeBfloat},
    {"i8", {TRIGON_INT, 8}, load<int8_t>, store<int8_t>},
    {"i16", {TRIGON_INT, 16}, load<int16_t>, store<int16_t>},
    {"i32", {TRIGON_INT, 32}, load<int32_t>, store<int32_t>},
    {"u8", {TRIGON_UINT, 8}, load<uint8_t>, store<uint8_t>},
    {"u16", {TRIGON_UINT, 16}, load<uint16_t>, store<uint16_t>},
    {"u32", {TRIGON_UINT, 32}, load<uint32_t>, store<uint32_t>},
    {"u64", {TRIGON_UINT, 64}, load<uint64_t>, store<uint64_t>},
    {"bool", {TRIGON_BOOL, 8}, loadBool, store<bool>}};

static const Codec *findCodec(Element element) {
  return std::ranges::find(kCodecs, element, &Codec::element);
}

std::string_view Element::getName() const {
  const Codec *codec = findCodec(*this);
  return codec == std::end(kCodecs) ? "" : codec->name;
}

std::optional<Element> Element::fromName(std::string_view name) {
  const Codec *codec = std::ranges::find(kCodecs, name, &Codec::name);
  if (codec == std::end(kCodecs))
    return std::nullopt;
  return codec->element;
}

ArrayView ArrayView::of(const TrigonTensor &tensor) {
  return {{tensor.element.code, tensor.element.bits},
          {tensor.shape, static_cast<size_t>(tensor.rank)},
          static_cast<const char *>(tensor.data) + tensor.byteOffset};
}

size_t ArrayView::getCount() const {
  return std::reduce(shape.begin(), shape.end(), size_t(1), std::multiplies());
}

long double ArrayView::operator[](size_t position) const {
  return findCodec(element)->load(data + position * element.getBytes());
}

TrigonTensor Array::getTensor() {
  return {.data = bytes.data(),
          .device = {TRIGON_DEVICE_CPU, 0},
          .rank = static_cast<int32_t>(shape.size()),
          .element = {element.code, element.bits, 1},
          .shape = shape.data()};
}

void Array::fitRank(size_t rank) {
  while (origin == Origin::Images && rank && shape.size() > rank) {
    shape.end()[-2] *= shape.back();
    shape.pop_back();
  }
  while (origin == Origin::Table && shape.size() > rank &&
         std::ranges::count(shape, 1))
    shape.erase(std::ranges::find(shape, 1));
}

std::optional<Array> trigon::formats::convert(ArrayView array, Element element,
                                              Rounding rounding,
                                              std::string &error) {
  const Codec &from = *findCodec(array.element), &to = *findCodec(element);
  bool mayRound =
      rounding == Rounding::Nearest &&
      (element.code == TRIGON_FLOAT || element.code == TRIGON_BFLOAT);
  size_t count = array.getCount();
  Array result{element,
               {array.shape.begin(), array.shape.end()},
               std::vector<char>(count * element.getBytes())};
  for (size_t position = 0; position < count; ++position) {
    char *at = result.bytes.data() + position * element.getBytes();
    long double value =
        from.load(array.data + position * array.element.getBytes());
    to.store(at, value);
    long double stored = to.load(at);
    if (stored == value || (std::isnan(stored) && std::isnan(value)) ||
        (mayRound && std::isfinite(stored)))
      continue;
    error = std::string(to.name) + " cannot hold the value " +
            formatElement(array, position);
    return std::nullopt;
  }
  return result;
}
