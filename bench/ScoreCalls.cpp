//===- ScoreCalls.cpp - Scores predictors of calls ------------------------===//
//
// Reads {"training": [LOG...], "test": [LOG...]}, with lines of
// TRIGON_CALL_LOG, and prints a row for each predictor.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/calls/Cursor.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/MemoryBuffer.h"

#include <random>

using namespace llvm;
using namespace trigon::calls;
using Calls = std::vector<std::string>;

/// A prediction is made at about this many places of each run.
constexpr size_t kPlaces = 200, kGramLength = 3;

namespace {
/// A call, or with an empty routine a return.
struct Event {
  int64_t site;
  std::string routine;
};
using Run = std::vector<Event>;

struct Predictor {
  virtual ~Predictor() = default;
  virtual void start() = 0;
  virtual void follow(const Event &event, bool learns) = 0;
  virtual Calls predict(size_t length, uint64_t seed) const = 0;
  virtual size_t countEntries() const = 0;
};

struct ByAutomaton final : Predictor {
  ByAutomaton(const Automaton &structure, Memory memory)
      : learnt(structure), spare(structure), memory(memory) {}

  void start() override { cursor = {}; }
  void follow(const Event &event, bool learns) override {
    // A cursor always learns, so in a test it does that on a copy.
    if (!learns && std::exchange(isSpareStale, false))
      spare = learnt;
    Automaton &automaton = learns ? learnt : spare;
    if (event.routine.empty())
      cursor.leave(automaton);
    else if (event.site < 0)
      cursor.enterFromHost(automaton, event.routine);
    else
      cursor.enter(automaton, event.site, event.routine);
  }
  Calls predict(size_t length, uint64_t seed) const override {
    Cursor::Names names = cursor.predict(learnt, length, seed, memory);
    return {names.begin(), names.end()};
  }
  size_t countEntries() const override {
    size_t entries = 0;
    for (const Routine &routine : make_second_range(learnt.routines))
      for (const Node &node : routine.nodes)
        for (const Weights *weights :
             {&node.targetWeights, &node.successorWeights})
          for (const auto &level :
               ArrayRef(weights->counts).take_front(memory.alphaLevels))
            entries += count_if(level, [](int64_t count) { return count > 0; });
    return entries;
  }

  Automaton learnt, spare;
  Memory memory;
  Cursor cursor;
  bool isSpareStale = true;
};

/// Counts of what comes next, by context.
struct Tables : Predictor {
  size_t countEntries() const override {
    return sum_of(map_range(
        counts, [](const auto &entry) { return entry.second.size(); }));
  }
  /// Nothing for a context that training never met.
  std::optional<std::string> draw(const Calls &context,
                                  std::mt19937_64 &random) const {
    auto found = counts.find(context);
    if (found == counts.end())
      return std::nullopt;
    uint64_t left = random() % sum_of(make_second_range(found->second));
    for (const auto &[next, count] : found->second)
      if (std::exchange(left, left - count) < count)
        return next;
    return std::nullopt;
  }

  std::map<Calls, std::map<std::string, uint64_t>> counts;
};

/// A node is a path of calls, and knows how often it calls each child or
/// returns.
struct ByContextTree final : Tables {
  static void move(Calls &path, const std::string &routine) {
    if (routine.empty())
      path.pop_back();
    else
      path.push_back(routine);
  }
  void start() override { path.clear(); }
  void follow(const Event &event, bool learns) override {
    if (learns)
      ++counts[path][event.routine];
    move(path, event.routine);
  }
  Calls predict(size_t length, uint64_t seed) const override {
    std::mt19937_64 random(seed);
    Calls shadow = path, calls;
    while (calls.size() < length) {
      std::string next = draw(shadow, random).value_or("");
      if (next.empty() && shadow.empty())
        break;
      move(shadow, next);
      if (!next.empty())
        calls.push_back(next);
    }
    return calls;
  }

  Calls path;
};

/// The longest run of recent calls that training has met decides.
struct ByGrams final : Tables {
  void start() override { recent.assign(kGramLength, ""); }
  void follow(const Event &event, bool learns) override {
    if (event.routine.empty())
      return;
    for (size_t length = 1; learns && length <= kGramLength; ++length)
      ++counts[ArrayRef(recent).take_back(length)][event.routine];
    recent.push_back(event.routine);
  }
  Calls predict(size_t length, uint64_t seed) const override {
    std::mt19937_64 random(seed);
    Calls calls = ArrayRef(recent).take_back(kGramLength);
    while (calls.size() < kGramLength + length) {
      std::optional<std::string> next;
      for (size_t known = kGramLength; !next && known > 0; --known)
        next = draw(ArrayRef(calls).take_back(known), random);
      if (!next)
        break;
      calls.push_back(*next);
    }
    return ArrayRef(calls).drop_front(kGramLength);
  }

  Calls recent;
};
} // namespace

/// The overlap of the two sets, of the two multisets, and the longest common
/// subsequence, each as a share.
static std::array<double, 3> compare(const Calls &predicted,
                                     const Calls &actual) {
  std::map<StringRef, std::array<int, 2>> counts;
  for (auto [side, calls] : enumerate(std::array{&predicted, &actual}))
    for (const std::string &call : *calls)
      ++counts[call][side];
  double inBoth = 0, matched = 0;
  for (auto [one, other] : make_second_range(counts)) {
    inBoth += one && other;
    matched += std::min(one, other);
  }
  std::vector<double> common(actual.size() + 1);
  for (const std::string &call : predicted) {
    std::vector<double> before = common;
    for (auto [at, other] : enumerate(actual))
      common[at + 1] =
          call == other ? before[at] + 1 : std::max(before[at + 1], common[at]);
  }
  auto longest = static_cast<double>(std::max(predicted.size(), actual.size()));
  return {inBoth / static_cast<double>(counts.size()), matched / longest,
          common.back() / longest};
}

static std::string score(Predictor &predictor, ArrayRef<Run> tests,
                         size_t window) {
  std::array<double, 3> sums = {};
  double places = 0;
  for (const Run &run : tests) {
    predictor.start();
    for (auto [place, event] : enumerate(run)) {
      Calls actual;
      for (const Event &later : ArrayRef(run).drop_front(place))
        if (!later.routine.empty() && actual.size() < window)
          actual.push_back(later.routine);
      if (!actual.empty() && place % ((run.size() / kPlaces) | 1) == 0) {
        ++places;
        for (auto [sum, share] :
             zip(sums,
                 compare(predictor.predict(actual.size(), place), actual)))
          sum += share;
      }
      predictor.follow(event, /*learns=*/false);
    }
  }
  return formatv("{0:P0}, {1:P0}, {2:P0}", sums[0] / places, sums[1] / places,
                 sums[2] / places);
}

/// Adds the routines that the `logs` know to `structure`, without their
/// weights.
static std::vector<Run> readRuns(const json::Array &logs,
                                 Automaton &structure) {
  std::vector<Run> runs;
  for (const json::Value &log : logs) {
    Automaton own;
    json::Path::Root root;
    fromJSON(*log.getAsObject()->get("automaton"), own, root);
    own.routines.erase(Automaton::kHost.str());
    for (auto &[name, routine] : own.routines)
      for (Node &node : routine.nodes)
        node.targetWeights = node.successorWeights = {};
    structure.define(own);
    Run &run = runs.emplace_back();
    for (const json::Value &event : *log.getAsObject()->getArray("calls")) {
      const json::Array *call = event.getAsArray();
      run.push_back(call ? Event{(*call)[0].getAsInteger().value_or(0),
                                 (*call)[1].getAsString().value_or("").str()}
                         : Event());
    }
  }
  return runs;
}

int main() {
  ExitOnError check;
  json::Value input = check(json::parse(
      check(errorOrToExpected(MemoryBuffer::getSTDIN()))->getBuffer()));
  Automaton structure;
  std::vector<Run> training =
      readRuns(*input.getAsObject()->getArray("training"), structure);
  std::vector<Run> tests =
      readRuns(*input.getAsObject()->getArray("test"), structure);

  auto report = [&](StringRef name, Predictor &&predictor) {
    for (const Run &run : training) {
      predictor.start();
      for (const Event &event : run)
        predictor.follow(event, /*learns=*/true);
    }
    outs() << formatv("{0}\t{1}\t{2}\t{3}\n", name, predictor.countEntries(),
                      score(predictor, tests, 8), score(predictor, tests, 32));
  };
  report("automaton", ByAutomaton(structure, {}));
  report("with 2 alpha levels", ByAutomaton(structure, {.alphaLevels = 2}));
  report("with 1 alpha level", ByAutomaton(structure, {.alphaLevels = 1}));
  report("without the return stack",
         ByAutomaton(structure, {.hasReturnStack = false}));
  report("calling-context tree", ByContextTree());
  report("4-grams", ByGrams());
}
