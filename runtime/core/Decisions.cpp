//===- Decisions.cpp - The services that a classifier calls ---------------===//

#include "trigon/runtime/core/Context.h"

#include <algorithm>

using namespace trigon::runtime;
using Clock = std::chrono::steady_clock;

static int64_t getSetting(const TrigonContext &context, int64_t number) {
  return number < std::ssize(context.settings) ? context.settings[number] : -1;
}

void trigon_context_set_settings(TrigonContext *context, const int64_t *values,
                                 int64_t count) {
  context->configure([&] { context->settings.assign(values, values + count); });
}

int64_t trigon_rt_setting(TrigonContext *context, int64_t number) {
  std::lock_guard lock(context->mutex);
  context->settingTime = Clock::now();
  return getSetting(*context, number);
}

int64_t trigon_rt_forced(TrigonContext *context, const char *family) {
  const Report &report = context->report;
  for (size_t number = 0; number < report.sites.size(); ++number)
    if (report.sites[number].forced &&
        report.signature->sites[number].family == family)
      return true;
  return false;
}

int32_t trigon_rt_observe(TrigonContext *context, const char *text,
                          int64_t variant, const double *features) {
  return context->guard([&] {
    std::lock_guard lock(context->mutex);
    std::string_view lines(text), name = lines.substr(0, lines.find('\n'));
    std::vector<Decision> &decisions = context->report.decisions;
    auto known = std::ranges::find(decisions, name, &Decision::getName);
    if (known != decisions.end()) {
      ++known->runs;
      return;
    }
    auto count = std::ranges::count(lines, '\n') - 1;
    Decision &decision = decisions.emplace_back(
        Decision{text, variant < 0, {features, features + count}});
    if (getSetting(*context, TRIGON_SETTING_EXTRACTION) >= 0 &&
        lines.substr(name.size()).starts_with("\n" TRIGON_PROBE_REASON "\n")) {
      decision.seconds =
          std::chrono::duration<double>(Clock::now() - context->settingTime)
              .count();
      throw Failure{TRIGON_CANCELLED, "the features have been extracted"};
    }
  });
}
