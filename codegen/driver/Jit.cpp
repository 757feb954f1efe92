//===- Jit.cpp - Runs a program in this process ---------------------------===//

#include "trigon/codegen/driver/Jit.h"
#include "trigon/codegen/driver/Errors.h"
#include "trigon/codegen/driver/Explain.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/Process.h"

#include <chrono>
#include <fstream>

using namespace llvm;
using namespace trigon;
using namespace trigon::jit;
using Clock = std::chrono::steady_clock;

/// First uses come early. So only a function's first calls are tracked, and
/// only so many steps of each; the others cost a test.
constexpr int64_t kTrackedCalls = 16, kTrackedSteps = 512;

static double secondsSince(Clock::time_point start) {
  return std::chrono::duration<double>(Clock::now() - start).count();
}

Jit::Jit(std::unique_ptr<Workshop> given, Schedule schedule)
    : workshop(std::move(given)), schedule(schedule),
      logPath(sys::Process::GetEnv("TRIGON_CALL_LOG").value_or("")) {
  const Program &program = getProgram();
  const Tuning &tuning = program.getTuning();
  Cache cache = Cache::find();
  // The tuner watches the planning, and its times must not be disturbed.
  if (tuning.onDecision || !tuning.probe.empty()) {
    cache.turnOff("the program is being tuned");
    this->schedule = Schedule::Needed;
  }
  supply.emplace(*workshop, cache);
  // Weights outlast the build that learnt them.
  tracker.emplace(cache, digest({program.getSource().text,
                                 getTargetName(program.getTarget().kind),
                                 tuning.own ? tuning.own->toJson() : ""}));
  if (!logPath.empty())
    tracker->keepCalls();
  linker.emplace();
}

Jit::~Jit() {
  auto lock = lockCompiler();
  if (!logPath.empty())
    writeLog();
  functions.clear();
  linker.reset();
  supply.reset();
  workshop.reset();
}

void Jit::writeLog() {
  json::Object log = tracker->describe();
  log["stall_seconds"] = sum_of(
      map_range(make_second_range(functions), [](const JitFunction &function) {
        return function.compileSeconds;
      }));
  std::ofstream(logPath, std::ios::app)
      << formatv("{0}\n", json::Value(std::move(log))).str();
}

Expected<std::unique_ptr<Jit>> Jit::create(Source source, Target target,
                                           Tuning tuning) {
  std::string setting = sys::Process::GetEnv("TRIGON_COMPILE").value_or("");
  auto schedule = StringSwitch<std::optional<Schedule>>(setting)
                      .Cases({"", "ahead"}, Schedule::Ahead)
                      .Case("needed", Schedule::Needed)
                      .Case("all", Schedule::All)
                      .Default(std::nullopt);
  if (!schedule)
    return makeError("TRIGON_COMPILE is '{0}'; expected ahead, needed or all",
                     setting);
  auto lock = lockCompiler();
  auto workshop =
      Workshop::create(std::move(source), std::move(target), std::move(tuning));
  if (!workshop)
    return workshop.takeError();
  return std::unique_ptr<Jit>(new Jit(std::move(*workshop), *schedule));
}

Error Jit::check(StringRef name) {
  auto lock = lockCompiler();
  return supply->check(name, [&] { lookAhead(); });
}

Error Jit::checkVariant(StringRef family, StringRef variant) {
  auto lock = lockCompiler();
  return workshop->getProgram().checkVariant(family, variant);
}

void Jit::lookAhead(StringRef prefix) {
  hasMissed = true;
  if (schedule == Schedule::Ahead)
    supply->expect(tracker->predict(prefix));
}

Expected<JitFunction &> Jit::specialize(StringRef name,
                                        const TypeBindings &types,
                                        const Stages &stages) {
  auto lock = lockCompiler();
  auto entry = getProgram().findEntry(name);
  if (!entry)
    return entry.takeError();
  Specialization wanted{entry->name, {}, stages};
  for (const std::string &variable : entry->typeVariables)
    wanted.types[variable] =
        types.contains(variable) ? types.at(variable) : "f32";
  std::string key = wanted.getKey();
  if (auto found = functions.find(key); found != functions.end())
    return found->second;

  Clock::time_point start = Clock::now();
  Expected<Board::Result> plan =
      supply->getPlan(wanted, [&] { lookAhead(key + "|"); });
  if (!plan)
    return plan.takeError();
  JitFunction &function = functions
                              .try_emplace(key, *this, std::move(wanted), *plan,
                                           secondsSince(start))
                              .first->second;
  if (schedule == Schedule::All)
    for (auto [number, part] : enumerate(function.parts))
      for (size_t unit = 0; unit < part.slots.size(); ++unit)
        function.fillSlot(number, unit);
  return function;
}

//===----------------------------------------------------------------------===//
// Functions
//===----------------------------------------------------------------------===//

template <size_t Number>
void JitFunction::addPart() {
  const PlanImage::Part &planned = plan.parts[Number];
  Part &part = parts.emplace_back();
  part.slots.resize(planned.units.size());
  part.errors.resize(planned.units.size());
  std::string prefix = specialization.getKey() + "|";
  for (const std::string &unit : planned.units)
    part.routines.push_back(prefix + unit);
  part.function = {.abiVersion = TRIGON_ABI_VERSION,
                   .description = planned.description.c_str(),
                   .units = part.slots.data(),
                   .compile =
                       [](void *self, int64_t unit, const char **error) {
                         return static_cast<JitFunction *>(self)->getUnit(
                             Number, unit, error);
                       },
                   .compiler = this,
                   .track =
                       [](void *self, int64_t site, int64_t unit) {
                         auto *function = static_cast<JitFunction *>(self);
                         function->track(function->parts[Number], site, unit);
                       }};
}

JitFunction::JitFunction(Jit &owner, Specialization specialization,
                         Board::Result plan, double planningSeconds)
    : owner(owner), specialization(std::move(specialization)),
      bytes(std::move(plan)), plan(*bytes), compileSeconds(planningSeconds) {
  addPart<0>();
  if (this->plan.parts.size() > 1)
    addPart<1>();
  owner.tracker->define(this->plan.calls);
}

Expected<JitFunction &>
JitFunction::bind(std::vector<std::string> names) const {
  Stages stages = specialization.stages;
  sort(stages.emplace_back(std::move(names)));
  return owner.specialize(specialization.name, specialization.types, stages);
}

static json::Array readList(StringRef description, StringRef name) {
  return std::move(
      *cantFail(json::parse(description)).getAsObject()->getArray(name));
}

std::vector<std::string> JitFunction::getBound() const {
  std::vector<std::string> names;
  for (const json::Value &parameter :
       readList(getBinder()->description, "parameters"))
    names.emplace_back(parameter.getAsObject()->getString("name").value_or(""));
  return names;
}

size_t JitFunction::countResults() const {
  return readList(get()->description, "results").size();
}

Expected<TrigonUnit> JitFunction::link(StringRef unit) {
  auto code = owner.supply->getUnit(specialization, plan, unit,
                                    [&] { owner.lookAhead(); });
  if (!code)
    return code.takeError();
  UnitImage image = UnitImage::read(**code);
  for (Remark &remark : image.remarks)
    if (!is_contained(plan.remarks, remark))
      plan.remarks.push_back(std::move(remark));
  return owner.linker->link(image.object, image.symbol);
}

void JitFunction::fillSlot(size_t part, size_t unit) {
  // The runtime reads the slots without the lock.
  std::atomic_ref slot(parts[part].slots[unit]);
  std::string &error = parts[part].errors[unit];
  if (slot.load() || !error.empty())
    return;
  Clock::time_point start = Clock::now();
  if (Expected<TrigonUnit> code = link(plan.parts[part].units[unit]))
    slot.store(*code);
  else
    error = toString(code.takeError());
  compileSeconds += secondsSince(start);
}

TrigonUnit JitFunction::getUnit(size_t part, int64_t unit, const char **error) {
  auto lock = lockCompiler();
  fillSlot(part, unit);
  *error = parts[part].errors[unit].c_str();
  return std::atomic_ref(parts[part].slots[unit]).load();
}

void JitFunction::track(Part &part, int64_t site, int64_t unit) {
  // It stays zero in the threads of a parallel loop.
  static thread_local int64_t stepsLeft = 0;
  if (unit >= 0 && site < 0) {
    std::atomic_ref calls(part.calls);
    bool isEarly = calls.load(std::memory_order_relaxed) < kTrackedCalls &&
                   calls++ < kTrackedCalls;
    stepsLeft = !owner.logPath.empty() ? INT64_MAX
                : isEarly              ? kTrackedSteps
                                       : 0;
  }
  if (stepsLeft == 0)
    return;
  --stepsLeft;
  Tracker &tracker = *owner.tracker;
  if (unit < 0 && tracker.leave())
    stepsLeft = 0;
  if (unit >= 0 && tracker.enter(site, part.routines[unit]) && owner.hasMissed)
    owner.lookAhead();
  if (stepsLeft == 0)
    tracker.save();
}

double JitFunction::getCompileSeconds() const {
  auto lock = lockCompiler();
  return compileSeconds;
}

std::string JitFunction::explain(StringRef report) const {
  auto lock = lockCompiler();
  Expected<Plan &> whole = owner.workshop->restore(plan, specialization.name);
  if (!whole)
    return toString(whole.takeError());
  whole->remarks = plan.remarks;
  return trigon::explain(owner.getProgram(), *whole, report) +
         formatv("compile time: {0:f3} s\n", compileSeconds).str();
}
