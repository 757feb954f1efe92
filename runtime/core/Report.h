//===- Report.h - The record of a call --------------------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_CORE_REPORT_H
#define TRIGON_RUNTIME_CORE_REPORT_H

#include "trigon/runtime/core/Device.h"
#include "trigon/runtime/core/Signature.h"

namespace trigon::runtime {

struct SiteRuns {
  std::optional<size_t> forced;
  /// How often each variant ran.
  std::vector<int64_t> runs;
};

/// The first time that a call made a decision.
struct Decision {
  std::string_view getName() const {
    return std::string_view(text).substr(0, text.find('\n'));
  }

  /// As `trigon_rt_observe` takes it.
  std::string text;
  bool isLeftToModel;
  std::vector<double> features;
  int64_t runs = 1;
  /// Of the extraction that the tuner asked for.
  std::optional<double> seconds = {};
};

struct Report {
  /// The forced variant of each family, or else the one that ran most often.
  Choices getChoices() const;
  std::string toJson() const;

  /// Null if the call failed before its description was read.
  std::shared_ptr<const Signature> signature;
  std::vector<SiteRuns> sites;
  std::vector<Decision> decisions;
  /// Those of the binder, which stand where this call made none.
  Choices earlierChoices;
  int64_t pairs = 0, pairsVisited = 0, pairsScored = 0;
  int64_t systemAllocations = 0, peakBytes = 0;
  int64_t launches = 0, readBacks = 0;
  TrigonVerdict tensorVerdict = TRIGON_UNTESTED;
  Counters deviceCounters;
};

} // namespace trigon::runtime

#endif // TRIGON_RUNTIME_CORE_REPORT_H
