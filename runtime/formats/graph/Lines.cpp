//===- Lines.cpp - A text file's lines and their fields -------------------===//

#include "trigon/runtime/formats/graph/Lines.h"

#include <algorithm>
#include <cmath>

using namespace trigon::formats;

static bool isBlank(char c) { return c == ' ' || c == '\t'; }
static bool isLineEnd(char c) { return c == '\n' || c == '\r'; }

Lines::Lines(const Bytes &file) : rest(getText(file, "a graph")) {}

static std::string_view trim(std::string_view field) {
  size_t first = field.find_first_not_of(" \t\"");
  if (first == std::string_view::npos)
    return {};
  return field.substr(first, field.find_last_not_of(" \t\"") + 1 - first);
}

size_t Lines::split(std::string_view text) {
  fields.clear();
  const char *at = text.data(), *end = at + text.size();
  auto endsField = [&](char c) {
    return isLineEnd(c) || (separator ? c == separator : isBlank(c));
  };
  while (at != end && !isLineEnd(*at)) {
    if (isBlank(*at)) {
      ++at;
      continue;
    }
    const char *first = at;
    while (at != end && !endsField(*at))
      ++at;
    std::string_view field(first, at);
    bool isBare = !field.empty() && *first != '"' && at[-1] > ' ';
    fields.push_back(isBare ? field : trim(field));
    at += separator && at != end && *at == separator;
  }
  // A spreadsheet pads its rows.
  while (!fields.empty() && fields.back().empty())
    fields.pop_back();
  return at - text.data();
}

bool Lines::advance() {
  if (rest.empty())
    return false;
  ++number;
  line = rest.substr(0, split(rest));
  rest.remove_prefix(line.size());
  rest.remove_prefix(rest.starts_with("\r\n") ? 2 : !rest.empty());
  return true;
}

bool Lines::advanceToData(std::string_view commentMarks) {
  while (advance())
    if (!fields.empty() && !startsWithAny(commentMarks))
      return true;
  return false;
}

void Lines::detectSeparator() {
  // After a number and a space, a comma is a decimal one.
  size_t at = line.find_first_of(",;");
  if (at == std::string_view::npos ||
      (size() > 2 && isNumber(0) && isNumber(1)))
    return;
  separator = line[at];
  split(line);
}

void Lines::fail(const std::string &problem) const {
  throw FormatError("line " + std::to_string(number) + ": " + problem);
}

void Lines::failOnField(size_t field, std::string_view wanted) const {
  bool hasComma = fields[field].find(',') != std::string_view::npos;
  fail("expected " + std::string(wanted) + ", but found " +
       quote(fields[field]) +
       (hasComma ? "; numbers have a decimal point, and no commas" : ""));
}

void Lines::failOnLine(std::string_view wanted) const {
  fail("expected " + std::string(wanted) + ", but found " + quote(line));
}

uint64_t Lines::getUnsigned(size_t field, std::string_view wanted) const {
  if (uint64_t value = 0; parseWhole(fields[field], value))
    return value;
  // NumPy's savetxt writes 1.000e+00.
  double real = getReal(field, wanted);
  if (!(real >= 0 && real < 0x1p53) || real != std::floor(real))
    failOnField(field, wanted);
  return static_cast<uint64_t>(real);
}

double Lines::getReal(size_t field, std::string_view wanted) const {
  double value = 0;
  if (!parseWhole(fields[field], value))
    failOnField(field, wanted);
  return value;
}

std::optional<int64_t> Lines::findInteger(size_t field) const {
  int64_t value = 0;
  return parseWhole(fields[field], value) ? std::optional(value) : std::nullopt;
}

bool Lines::isNumber(size_t field) const {
  double value = 0;
  return parseWhole(fields[field], value);
}
