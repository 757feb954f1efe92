//===- Numbers.cpp - Numbers as tables spell them -------------------------===//

#include "trigon/runtime/formats/table/Numbers.h"

#include <algorithm>
#include <cmath>

using namespace trigon;
using namespace trigon::formats;

bool formats::isMissing(std::string_view field) {
  static constexpr std::string_view kWords[] = {
      "", "NA", "N/A", "n/a", "#N/A", "<NA>", "NULL", "null", "None", "?"};
  return std::ranges::count(kWords, field);
}

/// Removes the marks from a start such as "-12,345,678", if it has that form.
static void ungroup(std::string &text, char group) {
  constexpr std::string_view kDigits = "0123456789";
  size_t start = text.starts_with('-') || text.starts_with('+');
  size_t at = text.find_first_not_of(kDigits, start);
  if (at == start || at > start + 3 || text[start] == '0')
    return;
  while (at < text.size() && text[at] == group &&
         std::min(text.find_first_not_of(kDigits, at + 1), text.size()) ==
             at + 4) {
    text.erase(at, 1);
    at += 3;
  }
}

std::optional<double> formats::parseNumber(std::string_view field, char mark) {
  constexpr size_t kMostRewritten = 400;
  double value = 0;
  if (mark == '.' && parseWhole(field, value))
    return value;
  if (isMissing(field))
    return NAN;
  if (field.size() > kMostRewritten)
    return std::nullopt;
  std::string text = toLower(field);
  if (text == "true" || text == "false")
    return text == "true";
  if (constexpr std::string_view kMinus = "\u2212"; text.starts_with(kMinus))
    text.replace(0, kMinus.size(), "-");
  char group = mark == '.' ? ',' : '.';
  ungroup(text, group);
  if (text.find(group) != text.npos)
    return std::nullopt;
  std::ranges::replace(text, mark, '.');
  return parseWhole(text, value) ? std::optional(value) : std::nullopt;
}

bool formats::isNumber(std::string_view field) {
  return !isMissing(field) &&
         (parseNumber(field, '.') || parseNumber(field, ','));
}

char formats::findDecimalMark(Records rows, std::span<const size_t> columns) {
  // 1.234 is doubtful only where a locale's spreadsheet may have written it:
  // between semicolons or tabs, in a column whose other numbers are whole.
  std::vector<bool> hasWhole(columns.size());
  std::vector<std::pair<int64_t, std::string_view>> open(columns.size());
  for (Record row; rows.read(row);) {
    for (size_t at = 0; at < columns.size(); ++at) {
      std::string_view field = row.fields[columns[at]];
      if (std::ranges::none_of(field,
                               [](char c) { return c == '.' || c == ','; })) {
        hasWhole[at] = hasWhole[at] || !isMissing(field);
        continue;
      }
      bool hasPoint = parseNumber(field, '.').has_value();
      if (hasPoint != parseNumber(field, ',').has_value())
        return hasPoint ? '.' : ',';
      if (hasPoint && (!open[at].first || field.find(',') != field.npos))
        open[at] = {row.line, field};
    }
  }
  for (size_t at = 0; at < columns.size(); ++at)
    if (auto [line, field] = open[at];
        field.find(',') != field.npos ||
        (line && hasWhole[at] &&
         (rows.getSeparator() == ';' || rows.getSeparator() == '\t')))
      Record{.line = line}.fail(
          quote(field) + " may have a decimal mark or group thousands; add "
                         ":decimal=point or :decimal=comma to the file's name");
  return '.';
}
