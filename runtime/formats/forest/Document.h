//===- Document.h - XGBoost's JSON or UBJSON, as a tree of values ---------===//

#ifndef TRIGON_RUNTIME_FORMATS_FOREST_DOCUMENT_H
#define TRIGON_RUNTIME_FORMATS_FOREST_DOCUMENT_H

#include <nlohmann/json.hpp>

namespace trigon::formats {

/// Decimals are read straight to `float`, as XGBoost reads them.
using Json = nlohmann::basic_json<std::map, std::vector, std::string, bool,
                                  int64_t, uint64_t, float>;

/// Throws the library's exception on a syntax error.
Json parseDocument(std::string_view file);

} // namespace trigon::formats

#endif // TRIGON_RUNTIME_FORMATS_FOREST_DOCUMENT_H
