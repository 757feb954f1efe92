//===- Table.cpp - CSV, TSV and other tables of text ----------------------===//

#include "trigon/runtime/formats/table/Layout.h"
#include "trigon/runtime/formats/table/Numbers.h"

#include <algorithm>
#include <cstring>
#include <map>

using namespace trigon;
using namespace trigon::formats;

namespace {
/// What the user has written after the file's name.
struct Choices {
  explicit Choices(std::string key);

  std::optional<bool> hasHeader;
  std::optional<char> decimalMark;
  std::vector<std::string> columns;
};
} // namespace

Choices::Choices(std::string key) {
  std::ranges::replace(key, ':', ',');
  Record words;
  Records(key, ',').read(words);
  for (std::string_view word : words.fields)
    if (word == "header" || word == "no-header")
      hasHeader = word == "header";
    else if (word == "decimal=point" || word == "decimal=comma")
      decimalMark = word == "decimal=point" ? '.' : ',';
    else if (!word.empty())
      columns.emplace_back(word);
}

/// LightGBM stores a name's spaces as underscores.
static std::string normalize(std::string name) {
  std::ranges::replace(name, ' ', '_');
  return name;
}

using Places = std::multimap<std::string, size_t>;

static Places findPlaces(const Layout &layout) {
  Places places;
  for (size_t at = 0; at < layout.names.size(); ++at)
    places.emplace(normalize(layout.names[at]), layout.columns[at]);
  return places;
}

static void pickColumns(Layout &layout, const std::vector<std::string> &names,
                        const char *whose) {
  Places places = findPlaces(layout);
  layout.columns.clear();
  for (const std::string &name : names) {
    if (size_t count = places.count(normalize(name)); count != 1)
      throw FormatError((count ? "several columns are called "
                               : "there is no column called ") +
                        quote(name) + whose);
    layout.columns.push_back(places.find(normalize(name))->second);
  }
  layout.names = names;
}

static void arrangeColumns(Layout &layout, const Expectation &expected) {
  Places places = findPlaces(layout);
  if (std::ranges::any_of(expected.features, [&](const std::string &name) {
        return places.contains(normalize(name));
      }))
    return pickColumns(layout, expected.features, ", which the model has");
  auto sort = [](std::vector<std::string> names) {
    std::ranges::sort(names);
    return names;
  };
  for (const std::vector<std::string> &names : expected.headers)
    if (names != layout.names && sort(names) == sort(layout.names))
      return pickColumns(layout, names, "");
}

[[noreturn]] static void failOnValue(const Layout &layout, const Record &row,
                                     size_t column, char mark, bool isFirst) {
  std::string_view field = row.fields[column];
  if (isNumber(field))
    row.failOnField(column, std::string("a number with a decimal ") +
                                (mark == '.' ? "point" : "comma") +
                                ", as the others are");
  const char *advice = "";
  if (isFirst)
    advice = layout.names.empty()
                 ? "; if the line is a header, add :header to the file's name"
                 : "; FILE:NAME,NAME reads only the columns of those names";
  row.failOnField(column, std::string("a number") + advice);
}

/// In i64 if that holds all the numbers as they are written, and else in f64.
static Array readNumbers(const Layout &layout, char mark) {
  Array array{
      {TRIGON_INT, 64},
      {static_cast<int64_t>(layout.rowCount), std::ssize(layout.columns)},
      Bytes(layout.rowCount * layout.columns.size() * sizeof(double))};
  char *next = array.bytes.data();
  Records rows = layout.rows;
  bool isFirst = true;
  for (Record row; rows.read(row); isFirst = false) {
    for (size_t column : layout.columns) {
      int64_t word = 0;
      std::string_view field = row.fields[column];
      if (array.element.code == TRIGON_INT &&
          (!parseWhole(field, word) || (!word && field[0] == '-'))) {
        array.element.code = TRIGON_FLOAT;
        for (char *at = array.bytes.data(); at != next; at += sizeof word) {
          std::memcpy(&word, at, sizeof word);
          auto real = static_cast<double>(word);
          std::memcpy(at, &real, sizeof real);
        }
      }
      if (array.element.code == TRIGON_FLOAT) {
        std::optional<double> real = parseNumber(field, mark);
        if (!real)
          failOnValue(layout, row, column, mark, isFirst);
        word = std::bit_cast<int64_t>(*real);
      }
      std::memcpy(next, &word, sizeof word);
      next += sizeof word;
    }
  }
  return array;
}

Array formats::parseTable(const Bytes &file, std::string_view key,
                          const Expectation &expected) {
  Choices choices{std::string(key)};
  Layout layout =
      findLayout(getText(file, "a table"), choices.hasHeader, expected.width);
  if (!choices.columns.empty())
    pickColumns(layout, choices.columns,
                layout.names.empty() ? ", as the file has no header" : "");
  arrangeColumns(layout, expected);
  Array array =
      readNumbers(layout, choices.decimalMark
                              ? *choices.decimalMark
                              : findDecimalMark(layout.rows, layout.columns));
  array.origin = Origin::Table;
  array.names = std::move(layout.names);
  return array;
}
