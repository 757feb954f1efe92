//===- Layout.h - Where the numbers of a table are ------------------------===//

#ifndef TRIGON_RUNTIME_FORMATS_TABLE_LAYOUT_H
#define TRIGON_RUNTIME_FORMATS_TABLE_LAYOUT_H

#include "trigon/runtime/formats/table/Records.h"

namespace trigon::formats {

struct Layout {
  /// At the first row of numbers.
  Records rows;
  size_t rowCount = 0;
  /// The fields that hold data. Every row has them.
  std::vector<size_t> columns;
  /// One for each column, or none.
  std::vector<std::string> names;
};

/// Finds the separator, the title, the header and the rows' labels. `hasHeader`
/// is what the user has said. Empty columns at the edges are padding, unless
/// the table has `expectedWidth` with them.
Layout findLayout(std::string_view text, std::optional<bool> hasHeader,
                  size_t expectedWidth);

} // namespace trigon::formats

#endif // TRIGON_RUNTIME_FORMATS_TABLE_LAYOUT_H
