//===- Lines.h - A text file's lines and their fields -----------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_FORMATS_GRAPH_LINES_H
#define TRIGON_RUNTIME_FORMATS_GRAPH_LINES_H

#include "trigon/runtime/formats/Internal.h"

namespace trigon::formats {

/// Takes any line endings and a byte-order mark. Fields lose the spaces and the
/// quotes around them.
class Lines {
public:
  explicit Lines(const Bytes &file);

  /// Moves to the next line, and tells whether there is one.
  bool advance();
  /// The same, but passes over blank lines and those that start with one of
  /// `commentMarks`.
  bool advanceToData(std::string_view commentMarks);
  bool startsWithAny(std::string_view marks) const {
    return !fields.empty() && !fields[0].empty() &&
           marks.find(fields[0].front()) != std::string_view::npos;
  }
  /// From this line on, only a comma or a semicolon ends a field, if this line
  /// has one of them.
  void detectSeparator();

  size_t size() const { return fields.size(); }
  std::string_view operator[](size_t field) const { return fields[field]; }
  int64_t getNumber() const { return number; }
  size_t getBytesLeft() const { return rest.size(); }

  /// Each of these throws an error that names the line.
  [[noreturn]] void fail(const std::string &problem) const;
  [[noreturn]] void failOnField(size_t field, std::string_view wanted) const;
  [[noreturn]] void failOnLine(std::string_view wanted) const;
  uint64_t getUnsigned(size_t field, std::string_view wanted) const;
  double getReal(size_t field, std::string_view wanted) const;

  std::optional<int64_t> findInteger(size_t field) const;
  bool isNumber(size_t field) const;

private:
  /// Splits the line that `text` starts with, and gives its length.
  size_t split(std::string_view text);

  std::string_view rest, line;
  std::vector<std::string_view> fields;
  int64_t number = 0;
  char separator = 0;
};

} // namespace trigon::formats

#endif // TRIGON_RUNTIME_FORMATS_GRAPH_LINES_H
