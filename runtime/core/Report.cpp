//===- Report.cpp - The record of a call ----------------------------------===//

#include "trigon/runtime/core/Report.h"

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
               {"pairs", pairs},
               {"pairs_visited", pairsVisited},
               {"pairs_scored", pairsScored},
               {"system_allocations", systemAllocations},
               {"peak_bytes", peakBytes}};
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
