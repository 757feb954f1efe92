//===- Report.cpp - The record of a call ----------------------------------===//

#include "trigon/runtime/core/Report.h"

#include <algorithm>
#include <charconv>
#include <cmath>
#include <nlohmann/json.hpp>

namespace trigon::runtime {

Choices Report::getChoices() const {
  Choices choices;
  std::map<std::string, Counters> runsByFamily;
  for (size_t number = 0; number < sites.size(); ++number) {
    const Site &site = signature->sites[number];
    const auto &[forced, runs] = sites[number];
    if (forced && !site.isInternal())
      choices[site.family] = site.variants[*forced].name;
    for (size_t variant = 0; variant < runs.size(); ++variant)
      if (runs[variant] != 0 && !site.isInternal())
        runsByFamily[site.family][site.variants[variant].name] += runs[variant];
  }
  for (const auto &[family, runs] : runsByFamily)
    choices.emplace(family, std::ranges::max_element(
                                runs, {}, &Counters::value_type::second)
                                ->first);
  choices.insert(earlierChoices.begin(), earlierChoices.end());
  return choices;
}

namespace {
/// Python asks for the report of every call, and a tree of JSON values would
/// take longer to build than a small search takes to run.
class Writer {
public:
  Writer() { text.reserve(1024); }

  void add(std::string_view string) {
    separate();
    auto isPlain = [](char c) { return c >= ' ' && c != '"' && c != '\\'; };
    if (std::ranges::all_of(string, isPlain))
      text.append(1, '"').append(string).append(1, '"');
    else
      text += nlohmann::json(string).dump();
  }
  template <typename T>
    requires std::is_arithmetic_v<T>
  void add(T number) {
    separate();
    if constexpr (std::is_same_v<T, bool>) {
      text += number ? "true" : "false";
    } else if (std::isfinite(number)) {
      char digits[32];
      text.append(digits, std::to_chars(digits, std::end(digits), number).ptr);
    } else {
      text += "null";
    }
  }
  template <typename T>
  void add(std::string_view key, const T &value) {
    addKey(key);
    add(value);
  }
  /// `brackets` are "{}" or "[]". A member of a list has no key.
  template <typename Fill>
  void nest(std::string_view key, std::string_view brackets, Fill fill) {
    if (!key.empty())
      addKey(key);
    separate();
    text += brackets.front();
    fill();
    text += brackets.back();
  }

  std::string text;

private:
  void addKey(std::string_view key) {
    add(key);
    text += ':';
  }
  void separate() {
    if (!text.empty() && !text.ends_with('{') && !text.ends_with('[') &&
        !text.ends_with(':'))
      text += ',';
  }
};
} // namespace

static void describe(const Decision &decision, Writer &json) {
  auto takeLine = [rest = std::string_view(decision.text)]() mutable {
    std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(line.size() + 1, rest.size()));
    return line;
  };
  json.add("name", takeLine());
  json.add("reason", takeLine());
  json.add("runs", decision.runs);
  json.add("left_to_model", decision.isLeftToModel);
  json.nest("features", "{}", [&] {
    for (double feature : decision.features)
      json.add(takeLine(), feature);
  });
  if (decision.seconds)
    json.add("seconds", *decision.seconds);
}

static void describeSites(const Report &report, Writer &json) {
  for (size_t number = 0; number < report.sites.size(); ++number) {
    const SiteRuns &site = report.sites[number];
    for (size_t variant = 0; variant < site.runs.size(); ++variant)
      if (site.runs[variant] != 0)
        json.nest("", "{}", [&] {
          json.add("site", number);
          json.add("variant",
                   report.signature->sites[number].variants[variant].name);
          json.add("forced", site.forced.has_value());
          json.add("runs", site.runs[variant]);
        });
  }
}

std::string Report::toJson() const {
  Writer json;
  json.nest("", "{}", [&] {
    json.nest("choices", "{}", [&] {
      for (const auto &[family, variant] : getChoices())
        json.add(family, variant);
    });
    json.nest("sites", "[]", [&] { describeSites(*this, json); });
    json.nest("decisions", "[]", [&] {
      for (const Decision &decision : decisions)
        json.nest("", "{}", [&] { describe(decision, json); });
    });
    json.add("pairs", pairs);
    json.add("pairs_visited", pairsVisited);
    json.add("pairs_scored", pairsScored);
    json.add("system_allocations", systemAllocations);
    json.add("peak_bytes", peakBytes);
    if (signature && signature->target != TargetKind::Cpu) {
      json.add("launches", launches);
      json.add("read_backs", readBacks);
    }
    if (tensorVerdict != TRIGON_UNTESTED)
      json.add("tensor_self_test",
               tensorVerdict == TRIGON_PASSED ? "passed" : "failed");
    for (const auto &[name, count] : deviceCounters)
      json.add(name, count);
  });
  return std::move(json.text);
}

} // namespace trigon::runtime
