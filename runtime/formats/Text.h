//===- Text.h - Arrays as text ----------------------------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_FORMATS_TEXT_H
#define TRIGON_RUNTIME_FORMATS_TEXT_H

#include "trigon/runtime/formats/Array.h"

namespace trigon::formats {

/// The shortest text that reads back as the same value, in any locale.
std::string formatElement(ArrayView array, size_t position);

/// Such as "f32[3, 2]", or "f32" for a scalar.
std::string formatType(ArrayView array);

/// Nested lists, a row on each line. A large array shows only its edges.
std::string formatPreview(ArrayView array);

/// The narrowest of f32, f64 and i64 that keeps every digit of numbers that
/// were read as text. f32 keeps those of 0.1, but not of 0.1000000001.
Element findNarrowestType(ArrayView array);

/// Whether `text` is a number, `true` or `false`, or starts a list.
bool looksLikeLiteral(std::string_view text);

/// Reads one of those, or nested lists of them, as bool, i64 or f64.
std::optional<Array> parseLiteral(std::string_view text, std::string &error);

} // namespace trigon::formats

#endif // TRIGON_RUNTIME_FORMATS_TEXT_H
