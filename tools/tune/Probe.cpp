//===- Probe.cpp - Timed runs of one decision -----------------------------===//

#include "trigon/tools/tune/Probe.h"
#include "trigon/codegen/driver/Errors.h"

#include <condition_variable>
#include <thread>

using namespace llvm;
using namespace trigon;
using namespace trigon::tune;
using Clock = std::chrono::steady_clock;
using Seconds = std::chrono::duration<double>;

/// A run is cut short at this many times the time to beat, and not before these
/// seconds.
constexpr double kPatience = 5, kLeastLimit = 0.01;
/// A run is repeated for this many seconds, or this many times.
constexpr double kEnoughSeconds = 0.003;
constexpr int64_t kMostRuns = 20, kExtractions = 3;
/// Stands for a feature that is infinite or not a number.
constexpr double kHugeFeature = 1e300;

/// Cancels the context's call after `seconds`, unless it is dropped first.
static std::jthread startWatchdog(TrigonContext *context, double seconds) {
  if (std::isinf(seconds))
    return {};
  return std::jthread([=](const std::stop_token &stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any().wait_for(lock, stop, Seconds(seconds),
                                           [] { return false; });
    if (!stop.stop_requested())
      trigon_context_cancel(context);
  });
}

Probe::Probe(const Request &request, const DecisionInfo &decision,
             std::unique_ptr<Jit> jit)
    : request(request), decision(decision), compiler(std::move(jit)),
      context(trigon_context_create(request.threads), trigon_context_destroy) {
  for (const auto &forced : request.forced)
    trigon_context_force(context.get(), forced.getKeyData(),
                         forced.second.c_str());
}

Expected<std::unique_ptr<Probe>> Probe::create(const Request &request,
                                               const Profile &profile,
                                               const DecisionInfo &decision) {
  auto jit = Jit::create(
      request.source, request.target,
      {.own = std::make_shared<Profile>(profile), .probe = decision.key});
  if (!jit)
    return jit.takeError();
  return std::unique_ptr<Probe>(new Probe(request, decision, std::move(*jit)));
}

void Probe::configure(const Configuration &configuration, int64_t extraction) {
  std::vector<int64_t> settings(TRIGON_SETTING_PARAMETERS);
  settings[TRIGON_SETTING_VARIANT] =
      configuration.isModel() ? -1
                              : find(decision.variants, configuration.variant) -
                                    decision.variants.begin();
  settings[TRIGON_SETTING_EXTRACTION] = extraction;
  for (const Parameter &parameter : decision.parameters) {
    auto given = configuration.parameters.find(parameter.name);
    settings.push_back(given == configuration.parameters.end()
                           ? parameter.values.front()
                           : given->second);
  }
  trigon_context_set_settings(context.get(), settings.data(),
                              std::ssize(settings));
}

Expected<Probe::Run> Probe::run(size_t number, double limit) {
  const Input &input = request.inputs[number];
  Expected<JitFunction &> function =
      compiler->specialize(request.function, input.types);
  if (!function)
    return function.takeError();
  std::vector<TrigonValue> arguments = input.arguments;
  int64_t unset = TRIGON_TUNED;
  for (auto [parameter, argument] :
       zip_equal(cantFail(compiler->getProgram().findEntry(request.function))
                     .parameters,
                 arguments))
    if (is_contained(map_range(request.tunables, std::mem_fn(&Tunable::name)),
                     parameter.name))
      argument = {{.data = &unset,
                   .device = {TRIGON_DEVICE_CPU, 0},
                   .element = {TRIGON_INT, 64, 1}}};

  Run run{TRIGON_OK, 0, {}};
  for (double compiled = -1; compiled != function->getCompileSeconds();) {
    release(run.results);
    compiled = function->getCompileSeconds();
    run.results.assign(function->countResults(), {});
    std::jthread watchdog = startWatchdog(context.get(), limit);
    Clock::time_point start = Clock::now();
    run.status = trigon_call(context.get(), function->get(), arguments.data(),
                             run.results.data());
    run.seconds = Seconds(Clock::now() - start).count();
    if (run.status != TRIGON_OK)
      run.results.clear();
  }
  bool isLimited = !std::isinf(limit);
  if (run.status == TRIGON_OK || run.status == TRIGON_CANCELLED ||
      (isLimited && run.status == TRIGON_OUT_OF_MEMORY))
    return run;
  return makeError("{0}: {1}", input.name, trigon_context_error(context.get()));
}

json::Object Probe::readDecision() {
  json::Value report =
      cantFail(json::parse(trigon_context_report(context.get())));
  for (json::Value &entry : *report.getAsObject()->getArray("decisions"))
    if (entry.getAsObject()->getString("name") == decision.key)
      return std::move(*entry.getAsObject());
  return {};
}

Expected<Outcome> Probe::time(size_t input, const Configuration &configuration,
                              double toBeat) {
  configure(configuration);
  bool isJudged = decision.key == kArgumentsDecision;
  // The accuracy of a run that was cut short is not known.
  double limit =
      isJudged ? HUGE_VAL : std::max(toBeat * kPatience, kLeastLimit);
  // The first run on a graph or a forest builds a layout, which that keeps.
  bool keepsLayouts =
      any_of(request.inputs[input].arguments, [](const TrigonValue &argument) {
        return argument.tensor.element.code == TRIGON_HANDLE;
      });

  Outcome outcome{HUGE_VAL};
  double spent = 0;
  for (int64_t runs = 1; runs <= kMostRuns; ++runs) {
    Expected<Run> last = run(input, limit);
    if (!last)
      return last.takeError();
    if (!isJudged || runs > 1)
      release(last->results);
    else if (Error error = request.accuracy(input, last->results)
                               .moveInto(outcome.accuracy))
      return error;
    double seconds = last->status == TRIGON_OK ? last->seconds
                                               : std::max(last->seconds, limit);
    outcome.seconds = std::min(outcome.seconds, seconds);
    spent += seconds;
    if (spent >= kEnoughSeconds && (runs > 1 || !keepsLayouts))
      break;
    // What the watchdog's thread costs would show in a short run.
    if (last->status == TRIGON_OK)
      limit = HUGE_VAL;
  }
  if (std::isnan(outcome.accuracy))
    outcome.accuracy = -HUGE_VAL;
  return outcome;
}

Error Probe::extract(size_t input, size_t extraction, double runs,
                     Sample &sample) {
  configure({}, static_cast<int64_t>(extraction));
  double seconds = HUGE_VAL;
  json::Object entry;
  for (int64_t attempt = 0; attempt < kExtractions; ++attempt) {
    Expected<Run> last = run(input, HUGE_VAL);
    if (!last)
      return last.takeError();
    release(last->results);
    entry = readDecision();
    seconds = std::min(seconds, entry.getNumber("seconds").value_or(0));
  }
  const DecisionInfo::Extraction &wanted = decision.extractions[extraction];
  sample.extractions.push_back(wanted.isFree ? 0 : seconds * runs);
  const json::Object *seen = entry.getObject("features");
  for (const std::string &name : wanted.features)
    sample.features.push_back(
        std::clamp(seen ? seen->getNumber(name).value_or(kHugeFeature) : 0,
                   -kHugeFeature, kHugeFeature));
  return Error::success();
}

Expected<std::optional<Sample>> Probe::examine(size_t input) {
  Expected<Outcome> usual = time(input, {}, HUGE_VAL);
  if (!usual)
    return usual.takeError();
  std::optional<double> runs = readDecision().getNumber("runs");
  if (!runs)
    return std::nullopt;
  Sample sample{.outcomes = {*usual}};
  for (size_t extraction = 0; extraction < decision.extractions.size();
       ++extraction)
    if (Error error = extract(input, extraction, *runs, sample))
      return error;
  return sample;
}
