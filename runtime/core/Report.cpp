//===- Report.cpp - The record of a call ----------------------------------===//

#include "trigon/runtime/core/Report.h"

#include <nlohmann/json.hpp>

namespace trigon::runtime {

std::string Report::toJson() const {
  using nlohmann::json;
  json choices = json::object(), ran = json::array();
  std::map<std::string, Counters> runsByFamily;
  for (size_t number = 0; number < sites.size(); ++number) {
    const Site &site = signature->sites[number];
    const auto &[forced, runs] = sites[number];
    if (forced)
      choices[site.family] = site.variants[*forced].name;
    for (size_t variant = 0; variant < runs.size(); ++variant) {
      if (runs[variant] == 0)
        continue;
      const std::string &name = site.variants[variant].name;
      runsByFamily[site.family][name] += runs[variant];
      ran.push_back({{"site", number},
                     {"variant", name},
                     {"forced", forced.has_value()},
                     {"runs", runs[variant]}});
    }
  }
  for (const auto &[family, runs] : runsByFamily)
    if (!choices.contains(family) && !family.starts_with('_'))
      choices[family] =
          std::ranges::max_element(runs, {}, &Counters::value_type::second)
              ->first;

  json root = {{"choices", choices},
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
  for (const auto &[name, count] : deviceCounters)
    root[name] = count;
  return root.dump();
}

} // namespace trigon::runtime
