//===- Internal.h - What the formats share ----------------------*- C++ -*-===//
//
// Readers work on a file's bytes in memory, so a header is always checked
// against what the file really holds. They throw; the public functions catch.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_RUNTIME_FORMATS_INTERNAL_H
#define TRIGON_RUNTIME_FORMATS_INTERNAL_H

#include "trigon/runtime/formats/Files.h"

#include <bit>
#include <charconv>
#include <memory>
#include <stdexcept>

namespace trigon::formats {

struct FormatError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

/// Gives what `read` does; or else nothing, and the cause after `prefix`.
template <typename Read>
auto attempt(const std::string &prefix, std::string &error, Read read)
    -> decltype(read()) {
  try {
    return read();
  } catch (const FormatError &failure) {
    error = prefix + failure.what();
  } catch (const std::bad_alloc &) {
    error = prefix + "there is not enough memory to read it";
  }
  return {};
}

/// For the errors of the runtime's constructors.
using Context = std::unique_ptr<TrigonContext, void (*)(TrigonContext *)>;
inline Context createContext() {
  Context context(trigon_context_create(1), trigon_context_destroy);
  if (!context)
    throw std::bad_alloc();
  return context;
}

using Bytes = std::vector<char>;

/// NumPy's limit.
constexpr unsigned kMostAxes = 64;

inline bool startsWith(const Bytes &bytes, std::string_view magic) {
  return std::string_view(bytes.data(), bytes.size()).starts_with(magic);
}

/// Whether all of `text` is a number that `value` can hold, in any locale.
template <typename T>
bool parseWhole(std::string_view text, T &value) {
  if (text.starts_with('+') && !text.starts_with("+-"))
    text.remove_prefix(1);
  auto [end, code] = std::from_chars(text.begin(), text.end(), value);
  return end == text.end() && code == std::errc();
}

std::string toLower(std::string_view text);
/// The start of a file's text in quotes, fit for a message.
std::string quote(std::string_view text);
/// The file without a byte-order mark. Fails if `wanted` cannot be in it.
std::string_view getText(const Bytes &file, const std::string &wanted);

/// In lower case, and before any ".gz" or ".xz".
std::string getExtension(const std::string &path);
/// A file's contents, decompressed.
Bytes readFile(const std::string &path);
/// The array `key` of an `.npz` archive, or its only one, as an `.npy` file.
Bytes extractArray(const Bytes &archive, const std::optional<std::string> &key);

/// The array whose elements are all of `file` from `start` on.
Array takeElements(Bytes file, size_t start, Element element,
                   std::vector<int64_t> shape, std::endian order);

bool isNpy(const Bytes &file);
Array parseNpy(Bytes file);
bool isIdx(const Bytes &file);
Array parseIdx(Bytes file);
std::optional<Element> findVectorElement(std::string_view extension);
Array parseVectors(Bytes file, Element element);
Array parseTable(const Bytes &file, std::string_view key,
                 const Expectation &expected);

} // namespace trigon::formats

#endif // TRIGON_RUNTIME_FORMATS_INTERNAL_H
