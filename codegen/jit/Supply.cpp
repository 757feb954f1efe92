//===- Supply.cpp - Where a program's images come from --------------------===//

#include "trigon/codegen/jit/Supply.h"
#include "trigon/codegen/driver/Plan.h"
#include "trigon/codegen/jit/Build.h"

#include "llvm/ADT/StringSet.h"

using namespace llvm;
using namespace trigon;
using namespace trigon::jit;
using Result = Board::Result;

struct Supply::Shared {
  std::string getPlanKey(StringRef specialization) const {
    return digest({identity, "plan", specialization});
  }
  std::string getUnitKey(const PlanImage &image, StringRef unit) const {
    return digest({identity, "unit", image.digest, unit});
  }
  /// From the cache, or else from `make` and into the cache.
  Expected<Result> fetch(StringRef key,
                         function_ref<Expected<std::string>()> make) const;
  /// The same in the background, where a failure is left for a caller to meet.
  Result fetchAhead(StringRef key,
                    function_ref<Expected<std::string>(Workshop &)> make);

  Source source;
  Target target;
  Tuning tuning;
  Cache cache;
  /// Of all that the code depends on.
  std::string identity;
  std::shared_ptr<Board> board = std::make_shared<Board>();
  /// Guarded by `lockState`.
  std::vector<std::unique_ptr<Workshop>> idle;
};

Expected<Result>
Supply::Shared::fetch(StringRef key,
                      function_ref<Expected<std::string>()> make) const {
  if (std::optional<std::string> known = cache.load(Cache::Kind::Code, key))
    return std::make_shared<const std::string>(std::move(*known));
  Expected<std::string> made = make();
  if (!made)
    return made.takeError();
  cache.store(Cache::Kind::Code, key, *made);
  return std::make_shared<const std::string>(std::move(*made));
}

Result Supply::Shared::fetchAhead(
    StringRef key, function_ref<Expected<std::string>(Workshop &)> make) {
  auto makeInWorkshop = [&]() -> Expected<std::string> {
    std::unique_ptr<Workshop> workshop;
    if (auto lock = lockState(); !idle.empty()) {
      workshop = std::move(idle.back());
      idle.pop_back();
    }
    if (!workshop)
      if (Error error =
              Workshop::create(source, target, tuning).moveInto(workshop))
        return error;
    Expected<std::string> made = make(*workshop);
    auto lock = lockState();
    idle.push_back(std::move(workshop));
    return made;
  };
  return expectedToOptional(fetch(key, makeInWorkshop)).value_or(nullptr);
}

Supply::Supply(Workshop &workshop, Cache cache) : workshop(workshop) {
  const Program &program = workshop.getProgram();
  const Source &source = program.getSource();
  const Target &target = program.getTarget();
  const Tuning &tuning = program.getTuning();
  const TargetMachine &machine = workshop.getMachine().get();
  std::string build = identifyBuild();
  if (build.empty())
    cache.turnOff("the compiler was linked without a build id");
  std::string identity = digest(
      {build, source.name, source.text, source.isInexact ? "inexact" : "exact",
       getTargetName(target.kind), target.cpu, target.gpu,
       machine.getTargetCPU(), machine.getTargetFeatureString(),
       tuning.own ? tuning.own->toJson() : "", tuning.probe});
  shared = std::make_shared<Shared>(
      Shared{source, target, tuning, std::move(cache), identity});
}

Supply::~Supply() { shared->board->close(); }

Error Supply::check(StringRef name, function_ref<void()> onMiss) {
  return shared
      ->fetch(digest({shared->identity, "check", name}),
              [&]() -> Expected<std::string> {
                onMiss();
                if (Error error = workshop.getProgram().check(name))
                  return error;
                return "";
              })
      .takeError();
}

Expected<Result> Supply::obtain(const std::string &job, const std::string &key,
                                function_ref<void()> onMiss,
                                function_ref<Expected<std::string>()> make) {
  Error failure = Error::success();
  auto makeAfterMiss = [&] {
    onMiss();
    return make();
  };
  Result result = shared->board->obtain(job, [&] {
    Result own;
    failure = joinErrors(std::move(failure),
                         shared->fetch(key, makeAfterMiss).moveInto(own));
    return own;
  });
  if (failure)
    return failure;
  return result;
}

Expected<Result> Supply::getPlan(const Specialization &specialization,
                                 function_ref<void()> onMiss) {
  std::string key = specialization.getKey();
  return obtain(key, shared->getPlanKey(key), onMiss,
                [&] { return workshop.plan(specialization); });
}

Expected<Result> Supply::getUnit(const Specialization &specialization,
                                 const PlanImage &image, StringRef unit,
                                 function_ref<void()> onMiss) {
  return obtain((specialization.getKey() + "|" + unit).str(),
                shared->getUnitKey(image, unit), onMiss, [&] {
                  return workshop.compile(image, specialization.name, unit,
                                          [] { return false; });
                });
}

void Supply::expect(ArrayRef<std::string> routines) {
  std::deque<Board::Job> jobs;
  StringSet<> planned;
  for (StringRef routine : routines) {
    auto [key, symbol] = routine.split('|');
    Specialization wanted = Specialization::fromKey(key);
    if (wanted.getKey() != key)
      continue;
    auto plan = [shared = shared, wanted](const Result &) {
      return shared->fetchAhead(
          shared->getPlanKey(wanted.getKey()),
          [&](Workshop &own) { return own.plan(wanted); });
    };
    auto compile = [shared = shared, wanted,
                    unit = symbol.str()](const Result &bytes) {
      PlanImage image(*bytes);
      return shared->fetchAhead(
          shared->getUnitKey(image, unit), [&](Workshop &own) {
            return own.compile(image, wanted.name, unit,
                               [&] { return shared->board->shouldStop(); });
          });
    };
    if (planned.insert(key).second)
      jobs.push_back({key.str(), "", plan});
    jobs.push_back({routine.str(), key.str(), compile});
  }
  shared->board->post(std::move(jobs));
}
