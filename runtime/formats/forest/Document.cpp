//===- Document.cpp - XGBoost's JSON or UBJSON, as a tree of values -------===//

#include "trigon/runtime/formats/forest/Document.h"
#include "trigon/runtime/formats/forest/Model.h"

using namespace trigon;
using namespace trigon::formats;

namespace {
/// Refuses what would exhaust the stack or the memory. UBJSON can state a count
/// of values that take no room.
class Limits final : public nlohmann::json_sax<Json> {
public:
  explicit Limits(size_t bytes) : valuesLeft(bytes) {}

  bool start_array(size_t count) override {
    constexpr int64_t kMostNesting = 64;
    if (++depth > kMostNesting)
      failAsCorrupt("it nests more than 64 deep");
    if (count != SIZE_MAX &&
        __builtin_sub_overflow(valuesLeft, count, &valuesLeft))
      failAsCorrupt("it claims more values than it holds");
    return true;
  }
  bool end_array() override {
    --depth;
    return true;
  }
  bool start_object(size_t count) override { return start_array(count); }
  bool end_object() override { return end_array(); }

  bool null() override { return true; }
  bool boolean(bool) override { return true; }
  bool number_integer(int64_t) override { return true; }
  bool number_unsigned(uint64_t) override { return true; }
  bool number_float(float, const std::string &) override { return true; }
  bool string(std::string &) override { return true; }
  bool binary(binary_t &) override { return true; }
  bool key(std::string &) override { return true; }
  /// The real parse reports it.
  bool parse_error(size_t, const std::string &,
                   const Json::exception &) override {
    return false;
  }

private:
  size_t valuesLeft;
  int64_t depth = 0;
};
} // namespace

/// XGBoost writes NaN and Infinity bare, which JSON does not allow.
static std::string quoteSpecialNumbers(std::string_view text) {
  std::string quoted;
  size_t done = 0;
  Limits limits(text.size());
  for (size_t at = 0; at < text.size(); ++at) {
    if (text[at] == '"') {
      while (++at < text.size() && text[at] != '"')
        at += text[at] == '\\';
    } else if (text[at] == '[' || text[at] == '{') {
      limits.start_array(0);
    } else if (text[at] == ']' || text[at] == '}') {
      limits.end_array();
    } else if (text[at] == 'N' || text[at] == 'I') {
      size_t first = at - (text[at - 1] == '-');
      at = std::min(text.find_first_of(",]} \t\r\n", at), text.size());
      quoted.append(text, done, first - done).append(1, '"');
      quoted.append(text, first, at - first).append(1, '"');
      done = at;
    }
  }
  return quoted.append(text, done);
}

Json formats::parseDocument(std::string_view file) {
  // UBJSON gives the type of a key's length where JSON has a space or a quote.
  if (file.size() > 1 &&
      std::string_view("iUIlL#$").find(file[1]) != std::string_view::npos) {
    Limits limits(file.size());
    Json::sax_parse(file, &limits, Json::input_format_t::ubjson);
    return Json::from_ubjson(file);
  }
  return Json::parse(quoteSpecialNumbers(file));
}
