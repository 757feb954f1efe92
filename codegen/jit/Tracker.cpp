//===- Tracker.cpp - Learns a program's calls, and predicts them ----------===//

#include "trigon/codegen/jit/Tracker.h"
#include "trigon/codegen/jit/Board.h"

#include "llvm/Support/FormatVariadic.h"

using namespace llvm;
using namespace trigon;
using namespace trigon::jit;

Tracker::Tracker(Cache cache, std::string key)
    : cache(std::move(cache)), key(std::move(key)) {
  if (std::optional<std::string> text =
          this->cache.load(Cache::Kind::Calls, this->key))
    automaton = expectedToOptional(json::parse<calls::Automaton>(*text))
                    .value_or(calls::Automaton());
}

void Tracker::define(const calls::Automaton &structure) {
  auto lock = lockState();
  automaton.define(structure);
}

bool Tracker::enter(int64_t site, StringRef routine) {
  auto lock = lockState();
  if (site < 0)
    getCursor().enterFromHost(automaton, routine);
  else
    getCursor().enter(automaton, site, routine);
  if (trace)
    trace->push_back(json::Array{site, routine.str()});
  bool isNew = used.insert(routine).second;
  hasNews |= isNew;
  return isNew;
}

bool Tracker::leave() {
  auto lock = lockState();
  calls::Cursor &cursor = getCursor();
  cursor.leave(automaton);
  if (trace)
    trace->push_back(nullptr);
  return cursor.isInHost();
}

void Tracker::save() {
  auto lock = lockState();
  if (!std::exchange(hasNews, false) || !cache.getObstacle().empty())
    return;
  // The others come with the plans, and would be most of the file.
  calls::Automaton learnt;
  for (const auto &[name, routine] : automaton.routines)
    if (!routine.nodes.front().successorWeights.counts.empty())
      learnt.routines.emplace(name, routine);
  lock.unlock();
  cache.store(Cache::Kind::Calls, key, formatv("{0}", toJSON(learnt)).str());
}

Tracker::Routines Tracker::predict(StringRef prefix) {
  auto lock = lockState();
  calls::Cursor cursor = getCursor();
  if (!prefix.empty())
    cursor.assumeHostCall(automaton, prefix);
  Routines routines;
  for (StringRef name : cursor.predictFirstUses(automaton))
    if (!used.contains(name))
      routines.push_back(name.str());
  return routines;
}

json::Object Tracker::describe() {
  auto lock = lockState();
  return json::Object{{"automaton", automaton},
                      {"calls", json::Array(trace.value_or(json::Array()))}};
}
