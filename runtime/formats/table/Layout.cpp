//===- Layout.cpp - Where the numbers of a table are ----------------------===//

#include "trigon/runtime/formats/table/Layout.h"
#include "trigon/runtime/formats/table/Numbers.h"

#include <algorithm>

using namespace trigon;
using namespace trigon::formats;

namespace {
/// One of the first rows, from which the layout is told.
struct Sample : Record {
  Records start;
  size_t numbers = 0, words = 0, others = 0;

  bool isData() const { return !words && !others; }
  bool isText() const { return words && !numbers && !others; }
};
using Samples = std::span<const Sample>;
} // namespace

/// Something like "1.2.3" or "$5" is no word, lest a row of data with a mistake
/// be taken for a header.
static bool isWord(std::string_view field) {
  return field.find_first_of("0123456789") == field.npos ||
         std::ranges::any_of(toLower(field),
                             [](char c) {
                               return (c >= 'a' && c <= 'z' && c != 'e') ||
                                      c == '_';
                             }) ||
         field[0] == 'e' || field[0] == 'E' || (field[0] & 0xc0) == 0xc0;
}

static std::vector<Sample> takeSamples(Records records) {
  constexpr size_t kMostRows = 100, kEnoughFields = 1 << 16, kFewestRows = 10;
  std::vector<Sample> samples;
  for (size_t fields = 0;
       samples.size() < (fields < kEnoughFields ? kMostRows : kFewestRows);) {
    Sample sample{{}, records};
    if (!records.read(sample))
      break;
    for (std::string_view field : sample.fields)
      if (!isMissing(field))
        ++(isNumber(field) ? sample.numbers
           : isWord(field) ? sample.words
                           : sample.others);
    fields += sample.fields.size();
    samples.push_back(std::move(sample));
  }
  return samples;
}

/// The first rows, under the separator that finds the most numbers in them.
static std::vector<Sample> findSeparator(std::string_view text) {
  std::vector<Sample> best;
  size_t most = 0;
  for (char separator : {'\t', ';', '|', ',', ' '}) {
    std::vector<Sample> samples = takeSamples({text, separator});
    size_t score = 0;
    // Spaces also part the numbers in a title, or in a field, from its words.
    for (const Sample &sample : samples)
      if (separator != ' ' || !sample.words ||
          sample.fields.size() == samples.back().fields.size())
        score += sample.numbers;
    if (score > most || (!most && separator == ',')) {
      most = score;
      best = std::move(samples);
    }
  }
  return best;
}

/// Whether its fields from `first` on are 0, 1, 2, ..., as pandas names them.
static bool isCounting(const Record &row, size_t first) {
  for (size_t at = first; at < row.fields.size(); ++at)
    if (row.fields[at] != std::to_string(at - first))
      return false;
  return row.fields.size() > first;
}

/// Whether the first row counts from 0, and the others look nothing like it.
static bool mayHaveNumberedHeader(Samples rows) {
  constexpr size_t kMany = 8;
  size_t width = rows[0].fields.size();
  if (rows.size() < 2 || !isCounting(rows[0], 0))
    return false;
  if (width >= kMany)
    return rows[1].fields[0] != std::to_string(width) &&
           !isCounting(rows[1], 0);
  return (width > 2 || rows.size() > kMany) &&
         std::ranges::all_of(rows.subspan(1), [](const Sample &row) {
           return std::ranges::all_of(row.fields, [](std::string_view field) {
             return field.empty() || field.find('.') != field.npos;
           });
         });
}

/// Whether a row that has digits in it cannot be one of the table's.
static bool isTitle(const Sample &row, const Sample &data) {
  if (row.start.getSeparator() == ' ')
    return isWord(row.fields[0]) && row.numbers < data.numbers &&
           row.fields.size() != data.fields.size();
  return !row.numbers && row.getFilled() == 1 && data.fields.size() > 1;
}

/// Drops the title and the header from `rows`, and gives the last of those if
/// it may be a header.
static const Sample *skipToData(Samples &rows, std::optional<bool> hasHeader) {
  auto data = std::ranges::find_if(rows, &Sample::isData);
  if (data == rows.end() ||
      // With a column of text, a row that lacks it need not be the first.
      (data - rows.begin() > 2 && !data[-1].isText() && !data[-2].isText()))
    data = std::ranges::find_if(rows, [&](const Sample &row) {
      return row.numbers && row.fields.size() == rows.back().fields.size();
    });
  if (data == rows.end())
    data = std::ranges::find_if(rows, &Sample::numbers);
  if (data == rows.end())
    throw FormatError("expected a table of numbers, or an .npy, .npz, IDX or "
                      ".fvecs file, but found no numbers");

  auto first = rows.begin();
  for (auto row = first; row != data; ++row)
    if (row->isText() || (row == first && isTitle(*row, *data)))
      first = row + 1;
  const Sample *header = first == rows.begin() ? nullptr : &first[-1];
  if (header &&
      (!header->isText() || (header->words == 1 && first->getFilled() > 2)))
    header = nullptr;
  rows = {first, rows.end()};
  if (header || hasHeader == false)
    return hasHeader == false ? nullptr : header;

  bool isPandas = rows.size() > 1 && rows[0].fields[0].empty() &&
                  isCounting(rows[0], 1) && rows[1].fields[0] == "0";
  if (hasHeader || isPandas) {
    if (rows.size() == 1)
      rows[0].fail("there are no rows below the header");
    header = &rows[0];
    rows = rows.subspan(1);
  } else if (mayHaveNumberedHeader(rows)) {
    rows[0].fail("0, 1, ... may be data or the columns' names; add :header or "
                 ":no-header to the file's name");
  }
  return header;
}

[[noreturn]] static void failOnWidths(int64_t line, size_t fields,
                                      int64_t otherLine, size_t otherFields,
                                      const char *advice = "") {
  if (line < otherLine) {
    std::swap(line, otherLine);
    std::swap(fields, otherFields);
  }
  Record{.line = line}.fail("it has " + std::to_string(fields) +
                            (fields == 1 ? " field" : " fields") +
                            ", but line " + std::to_string(otherLine) +
                            " has " + std::to_string(otherFields) + advice);
}

namespace {
/// What a pass over all the rows finds.
struct Extent {
  explicit Extent(Records rows);

  size_t count = 0;
  /// The fields that are not empty in every row lie between these.
  size_t first = SIZE_MAX, end = 0;
  /// The fewest fields of a row.
  size_t least = SIZE_MAX;
};
} // namespace

Extent::Extent(Records rows) {
  int64_t widestLine = 0, narrowestLine = 0;
  for (Record row; rows.read(row); ++count) {
    if (size_t filled = std::max<size_t>(row.getFilled(), 1); filled > end)
      std::tie(end, widestLine) = std::pair(filled, row.line);
    if (row.fields.size() < least)
      std::tie(least, narrowestLine) = std::pair(row.fields.size(), row.line);
    if (least < end)
      failOnWidths(narrowestLine, least, widestLine, end);
    auto filled =
        std::ranges::find_if_not(row.fields, &std::string_view::empty);
    first = std::min<size_t>(first, filled - row.fields.begin());
  }
  first = std::min(first, end - 1);
}

Layout formats::findLayout(std::string_view text, std::optional<bool> hasHeader,
                           size_t expectedWidth) {
  std::vector<Sample> samples = findSeparator(text);
  Samples rows = samples;
  const Sample *header = skipToData(rows, hasHeader);
  Extent extent(rows[0].start);
  Layout layout{rows[0].start, extent.count};

  std::vector<std::string_view> names;
  if (header) {
    names.assign(header->fields.begin(),
                 header->fields.begin() +
                     static_cast<ptrdiff_t>(header->getFilled()));
    // R's write.table has no field above the rows' labels.
    if (names.size() + 1 == extent.end && rows[0].startsWithQuote &&
        header->startsWithQuote && rows[0].start.getSeparator() == ' ')
      names.insert(names.begin(), "");
    if (names.size() < extent.end || names.size() > extent.least) {
      if (names.size() > 1 && rows[0].start.getSeparator() != ' ')
        failOnWidths(rows[0].line, std::min(rows[0].fields.size(), extent.end),
                     header->line, names.size(),
                     "; if that is a title, add :no-header to the file's name");
      names.clear();
    }
  }

  size_t first = extent.count > 1 ? extent.first : 0, end = extent.end;
  if (!names.empty()) {
    // The unnamed columns at the left are padding, or the rows' labels.
    auto named = std::ranges::find_if_not(names, &std::string_view::empty);
    first = std::min<size_t>(named - names.begin(), extent.first + 1);
    end = names.size();
  } else if (extent.least == expectedWidth) {
    std::tie(first, end) = std::pair(0, expectedWidth);
  }
  for (size_t field = first; field < end; ++field) {
    layout.columns.push_back(field);
    if (!names.empty())
      layout.names.emplace_back(names[field]);
  }
  return layout;
}
