//===- Npy.cpp - NumPy's .npy format --------------------------------------===//
//
// The magic string, two bytes of version, the header's length, the header (a
// Python dictionary of 'descr', 'fortran_order' and 'shape'), and the elements.
//
//===----------------------------------------------------------------------===//

#include "trigon/runtime/formats/Internal.h"

#include <algorithm>
#include <charconv>
#include <cstring>

using namespace trigon;
using namespace trigon::formats;

static constexpr std::string_view kMagic = "\x93NUMPY";

/// NumPy's letters for the type codes.
static constexpr std::pair<char, uint8_t> kKinds[] = {{'i', TRIGON_INT},
                                                      {'u', TRIGON_UINT},
                                                      {'f', TRIGON_FLOAT},
                                                      {'b', TRIGON_BOOL}};

[[noreturn]] static void failOnEntry(std::string_view key) {
  throw FormatError("the .npy header has no valid '" + std::string(key) + "'");
}

/// The header from the value of `key` on, without white space or double quotes.
static std::string findValue(std::string header, std::string_view key) {
  std::erase_if(header, [](char c) { return c == ' ' || c == '\n'; });
  std::ranges::replace(header, '"', '\'');
  std::string label = "'" + std::string(key) + "':";
  size_t at = header.find(label);
  if (at == std::string::npos)
    failOnEntry(key);
  return header.substr(at + label.size());
}

static std::pair<Element, std::endian> parseType(std::string_view value) {
  if (!value.starts_with('\''))
    throw FormatError("it holds records; save one field, as a plain array");
  std::string_view name = value.substr(1, value.find('\'', 1) - 1);
  if (name.size() == 3 && std::string_view("<>|=").find(name[0]) != name.npos)
    for (auto [letter, code] : kKinds)
      if (Element element{code, static_cast<uint8_t>(8 * (name[2] - '0'))};
          name[1] == letter && !element.getName().empty())
        return {element, name[0] == '<'   ? std::endian::little
                         : name[0] == '>' ? std::endian::big
                                          : std::endian::native};
  throw FormatError("it holds NumPy's type '" +
                    std::string(name.substr(0, 20)) +
                    "'; expected bools, integers, or floats of 16 to 64 bits");
}

static std::vector<int64_t> parseShape(const std::string &value) {
  if (!value.starts_with('('))
    failOnEntry("shape");
  std::vector<int64_t> shape;
  for (const char *at = value.c_str() + 1; *at != ')';) {
    auto [end, code] =
        std::from_chars(at, value.c_str() + value.size(), shape.emplace_back());
    if (code != std::errc() || shape.back() < 0 || shape.size() > kMostAxes)
      failOnEntry("shape");
    at = end + (*end == 'L'); // As Python 2 wrote its long integers.
    at += *at == ',';
  }
  return shape;
}

/// Reorders elements whose first axis varies fastest.
static void makeRowMajor(Array &array) {
  size_t width = array.element.getBytes(), rank = array.shape.size();
  std::vector<size_t> strides(rank, width), index(rank);
  for (size_t axis = 1; axis < rank; ++axis)
    strides[axis] = strides[axis - 1] * array.shape[axis - 1];
  Bytes rows(array.bytes.size());
  for (size_t to = 0, from = 0; to < rows.size(); to += width) {
    std::memcpy(&rows[to], &array.bytes[from], width);
    for (size_t axis = rank; axis-- > 0;) {
      from += strides[axis];
      if (++index[axis] < static_cast<size_t>(array.shape[axis]))
        break;
      from -= strides[axis] * index[axis];
      index[axis] = 0;
    }
  }
  array.bytes = std::move(rows);
}

bool formats::isNpy(const Bytes &file) { return startsWith(file, kMagic); }

Array formats::parseNpy(Bytes file) {
  if (!isNpy(file))
    throw FormatError("expected an array in the .npy format");
  auto getByte = [&](size_t at) -> size_t {
    if (at >= file.size())
      throw FormatError("the file is cut short in its header");
    return static_cast<uint8_t>(file[at]);
  };
  size_t version = getByte(kMagic.size());
  if (version < 1 || version > 3)
    throw FormatError("version " + std::to_string(version) +
                      " of the .npy format is unknown");
  size_t start = kMagic.size() + 2, length = 0;
  for (unsigned shift = 0; shift < (version == 1 ? 16 : 32); shift += 8)
    length |= getByte(start++) << shift;
  getByte(start + length - 1);
  std::string header(file.data() + start, length);

  auto [element, order] = parseType(findValue(header, "descr"));
  std::string isFortran = findValue(header, "fortran_order");
  if (!isFortran.starts_with("True") && !isFortran.starts_with("False"))
    failOnEntry("fortran_order");
  Array array = takeElements(std::move(file), start + length, element,
                             parseShape(findValue(header, "shape")), order);
  if (isFortran.starts_with("True"))
    makeRowMajor(array);
  return array;
}

void formats::writeNpy(ArrayView array, const Sink &sink) {
  if (array.element.code == TRIGON_BFLOAT) {
    std::string unused;
    writeNpy(convert(array, {TRIGON_FLOAT, 32}, Rounding::Forbidden, unused)
                 ->getView(),
             sink);
    return;
  }
  std::string header = "{'descr': '";
  header += std::endian::native == std::endian::little ? '<' : '>';
  for (auto [letter, code] : kKinds)
    if (code == array.element.code)
      header += letter + std::to_string(array.element.getBytes());
  header += "', 'fortran_order': False, 'shape': (";
  for (int64_t extent : array.shape)
    header += std::to_string(extent) + ", ";
  header += ")}";

  // The elements start at a multiple of 64 bytes.
  constexpr size_t kPreamble = kMagic.size() + 4;
  header.append(63 - (kPreamble + header.size()) % 64, ' ');
  header += '\n';
  sink(std::string(kMagic) + '\1' + '\0' + static_cast<char>(header.size()) +
       static_cast<char>(header.size() >> 8) + header);
  sink({array.data, array.getCount() * array.element.getBytes()});
}
