//===- Records.h - The rows and fields of a text table --------------------===//

#ifndef TRIGON_RUNTIME_FORMATS_TABLE_RECORDS_H
#define TRIGON_RUNTIME_FORMATS_TABLE_RECORDS_H

#include "trigon/runtime/formats/Internal.h"

namespace trigon::formats {

/// A row of a table. Its fields lack the spaces and the quotes around them.
struct Record {
  std::vector<std::string_view> fields;
  int64_t line = 0;
  bool startsWithQuote = false;

  /// The number of fields, without the empty ones at the end.
  size_t getFilled() const;
  [[noreturn]] void fail(const std::string &problem) const;
  /// Says that the field is not `wanted`.
  [[noreturn]] void failOnField(size_t field, const std::string &wanted) const;
};

/// Splits text as RFC 4180 does, with any line endings. It passes over blank
/// rows, and comments that start with '#'. A copy goes on from the same place.
class Records {
public:
  /// A `separator` of ' ' stands for any run of spaces and tabs.
  Records(std::string_view text, char separator)
      : rest(text), separator(separator) {}

  /// Fills `record`, unless the text has ended.
  bool read(Record &record);
  char getSeparator() const { return separator; }

private:
  void skipSpaces();
  std::string_view readField();
  std::optional<std::string_view> readQuoted();
  void readLine(Record &record);

  std::string_view rest;
  char separator;
  int64_t line = 1;
};

} // namespace trigon::formats

#endif // TRIGON_RUNTIME_FORMATS_TABLE_RECORDS_H
