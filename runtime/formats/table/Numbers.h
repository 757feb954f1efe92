//===- Numbers.h - Numbers as tables spell them ---------------------------===//

#ifndef TRIGON_RUNTIME_FORMATS_TABLE_NUMBERS_H
#define TRIGON_RUNTIME_FORMATS_TABLE_NUMBERS_H

#include "trigon/runtime/formats/table/Records.h"

namespace trigon::formats {

/// Empty, or a word such as NA.
bool isMissing(std::string_view field);

/// A number whose decimal mark is `mark`, and in which the other of '.' and ','
/// may group thousands; true or false; or NaN if it is missing.
std::optional<double> parseNumber(std::string_view field, char mark);

/// Whether it is a number under either mark.
bool isNumber(std::string_view field);

/// The decimal mark of these columns. Fails if the numbers leave it open.
char findDecimalMark(Records rows, std::span<const size_t> columns);

} // namespace trigon::formats

#endif // TRIGON_RUNTIME_FORMATS_TABLE_NUMBERS_H
