//===- Records.cpp - The rows and fields of a text table ------------------===//

#include "trigon/runtime/formats/table/Records.h"

#include <algorithm>

using namespace trigon::formats;

static bool isBlank(char c) { return c == ' ' || c == '\t'; }
static bool isLineEnd(char c) { return c == '\n' || c == '\r'; }

size_t Record::getFilled() const {
  size_t filled = fields.size();
  while (filled && fields[filled - 1].empty())
    --filled;
  return filled;
}

void Record::fail(const std::string &problem) const {
  throw FormatError("line " + std::to_string(line) + ": " + problem);
}

void Record::failOnField(size_t field, const std::string &wanted) const {
  fail("column " + std::to_string(field + 1) + " has " + quote(fields[field]) +
       ", which is not " + wanted);
}

void Records::skipSpaces() {
  while (!rest.empty() && isBlank(rest[0]) &&
         (rest[0] != separator || separator == ' '))
    rest.remove_prefix(1);
}

/// Gives nothing, and stays, unless the whole field is in quotes.
std::optional<std::string_view> Records::readQuoted() {
  size_t end = rest.find('"', 1);
  while (end != rest.npos && rest.substr(end).starts_with("\"\""))
    end = rest.find('"', end + 2);
  if (end == rest.npos)
    return {};
  std::string_view field = rest.substr(1, end - 1), whole = rest;
  rest.remove_prefix(end + 1);
  skipSpaces();
  if (!rest.empty() && separator != ' ' && rest[0] != separator &&
      !isLineEnd(rest[0])) {
    rest = whole;
    return {};
  }
  line += std::ranges::count(field, '\n');
  return field;
}

std::string_view Records::readField() {
  std::string_view field;
  if (auto quoted = rest.starts_with('"') ? readQuoted() : std::nullopt) {
    field = *quoted;
  } else {
    const char *end = std::ranges::find_if(rest, [&](char c) {
      return c == separator || isLineEnd(c) || (separator == ' ' && c == '\t');
    });
    field = {rest.begin(), end};
    rest.remove_prefix(field.size());
  }
  while (!field.empty() && isBlank(field.back()))
    field.remove_suffix(1);
  while (!field.empty() && isBlank(field.front()))
    field.remove_prefix(1);
  return field;
}

void Records::readLine(Record &record) {
  record.fields.clear();
  record.line = line;
  skipSpaces();
  record.startsWithQuote = rest.starts_with('"');
  // A spreadsheet's errors, such as #N/A and #DIV/0!, are values.
  std::string_view first = rest.substr(0, rest.find_first_of(",;\t \r\n"));
  if (first.starts_with('#') && first != "#N/A" && !first.ends_with('!') &&
      !first.ends_with('?'))
    rest.remove_prefix(std::min(rest.find_first_of("\r\n"), rest.size()));
  for (bool hasMore = true; hasMore;) {
    record.fields.push_back(readField());
    bool isSeparated = rest.starts_with(separator);
    rest.remove_prefix(isSeparated);
    skipSpaces();
    hasMore =
        separator == ' ' ? !rest.empty() && !isLineEnd(rest[0]) : isSeparated;
  }
  rest.remove_prefix(rest.starts_with("\r\n") ? 2 : !rest.empty());
  ++line;
}

bool Records::read(Record &record) {
  while (!rest.empty()) {
    readLine(record);
    // pandas writes "" for a missing value that is alone in its row.
    if (record.getFilled() ||
        (record.startsWithQuote && record.fields.size() == 1))
      return true;
  }
  return false;
}
