//===- Report.cpp - The record of a call ----------------------------------===//

#include "trigon/runtime/core/Report.h"

#include <nlohmann/json.hpp>
#include <ranges>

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

static nlohmann::json describe(const Decision &decision) {
  std::vector<std::string> lines;
  for (auto line : std::views::split(decision.text, '\n'))
    lines.emplace_back(line.begin(), line.end());
  nlohmann::json entry = {{"name", lines[0]},
                          {"reason", lines[1]},
                          {"runs", decision.runs},
                          {"left_to_model", decision.isLeftToModel},
                          {"features", nlohmann::json::object()}};
  for (size_t number = 0; number < decision.features.size(); ++number)
    entry["features"][lines[2 + number]] = decision.features[number];
  if (decision.seconds)
    entry["seconds"] = *decision.seconds;
  return entry;
}

std::string Report::toJson() const {
  using nlohmann::json;
  json ran = json::array();
  for (size_t number = 0; number < sites.size(); ++number) {
    const auto &[forced, runs] = sites[number];
    for (size_t variant = 0; variant < runs.size(); ++variant)
      if (runs[variant] != 0)
        ran.push_back(
            {{"site", number},
             {"variant", signature->sites[number].variants[variant].name},
             {"forced", forced.has_value()},
             {"runs", runs[variant]}});
  }

  json root = {{"choices", getChoices()},
               {"sites", ran},
               {"decisions", json::array()},
               {"pairs", pairs},
               {"pairs_visited", pairsVisited},
               {"pairs_scored", pairsScored},
               {"system_allocations", systemAllocations},
               {"peak_bytes", peakBytes}};
  for (const Decision &decision : decisions)
    root["decisions"].push_back(describe(decision));
  if (signature && signature->target != TargetKind::Cpu) {
    root["launches"] = launches;
    root["read_backs"] = readBacks;
  }
  if (tensorVerdict != TRIGON_UNTESTED)
    root["tensor_self_test"] =
        tensorVerdict == TRIGON_PASSED ? "passed" : "failed";
  for (const auto &[name, count] : deviceCounters)
    root[name] = count;
  return root.dump();
}

} // namespace trigon::runtime
