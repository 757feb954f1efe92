//===- Cursor.cpp - A thread's place in the automaton ---------------------===//

#include "trigon/passes/calls/Cursor.h"

#include "llvm/ADT/MapVector.h"
#include "llvm/ADT/SetVector.h"

#include <random>

using namespace llvm;
using namespace trigon::calls;

/// So many walks of this length find the first uses. A routine is predicted if
/// it is on so many of them.
constexpr size_t kWalks = 12, kWalkLength = 160, kLeastWalks = 3;

size_t Cursor::Frame::getAlpha() const {
  return node < runs.size() && runs[node] > 0 ? runs[node] - 1 : 0;
}

void Cursor::Frame::moveTo(size_t next) {
  node = next;
  runs.resize(std::max(runs.size(), next + 1));
  runs[next] += runs[next] < kAlphaLevels;
}

//===----------------------------------------------------------------------===//
// Learning
//===----------------------------------------------------------------------===//

void Cursor::step(Routine &routine, size_t next) {
  Frame &frame = stack.back();
  if (frame.node < routine.nodes.size()) {
    Node &last = routine.nodes[frame.node];
    if (auto edge = find(last.successors, next); edge != last.successors.end())
      last.successorWeights.add(frame.getAlpha(),
                                edge - last.successors.begin());
  }
  frame.moveTo(next);
}

void Cursor::call(Routine &routine, size_t next, StringRef callee) {
  if (next < routine.nodes.size()) {
    step(routine, next);
    Node &node = routine.nodes[next];
    if (auto target = find(node.targets, callee); target != node.targets.end())
      node.targetWeights.add(stack.back().getAlpha(),
                             target - node.targets.begin());
  }
  stack.push_back({callee.str()});
}

void Cursor::enterFromHost(Automaton &automaton, StringRef callee) {
  stack.resize(1);
  Routine &host = automaton.routines[stack.back().routine];
  size_t next = find_if(host.nodes,
                        [&](const Node &node) {
                          return is_contained(node.targets, callee);
                        }) -
                host.nodes.begin();
  if (next == host.nodes.size())
    host.nodes.push_back({.label = "call", .targets = {callee.str()}});
  if (size_t last = stack.back().node;
      last < host.nodes.size() &&
      !is_contained(host.nodes[last].successors, next))
    host.nodes[last].successors.push_back(next);
  call(host, next, callee);
}

void Cursor::enter(Automaton &automaton, int64_t site, StringRef callee) {
  Routine &routine = automaton.routines[stack.back().routine];
  call(routine,
       std::ranges::find(routine.nodes, site, &Node::site) -
           routine.nodes.begin(),
       callee);
}

void Cursor::assumeHostCall(const Automaton &automaton, StringRef prefix) {
  auto host = automaton.routines.find(Automaton::kHost);
  if (host == automaton.routines.end())
    return;
  for (auto [number, node] : enumerate(host->second.nodes))
    if (!node.targets.empty() && node.targets.front().starts_with(prefix)) {
      stack.resize(1);
      stack.back().moveTo(number);
      stack.push_back({node.targets.front()});
      return;
    }
}

void Cursor::leave(Automaton &automaton) {
  if (isInHost())
    return;
  step(automaton.routines[stack.back().routine], Routine::kReturn);
  stack.pop_back();
}

//===----------------------------------------------------------------------===//
// Prediction
//===----------------------------------------------------------------------===//

/// Nothing if there are no weights. The likeliest way could loop for ever.
static std::optional<size_t> draw(ArrayRef<double> weights,
                                  std::mt19937_64 &random) {
  double left =
      sum_of(weights) * std::ldexp(static_cast<double>(random() >> 11), -53);
  for (auto [way, weight] : enumerate(weights)) {
    left -= weight;
    if (left < 0)
      return way;
  }
  return std::nullopt;
}

/// One of the routines and nodes that have called `callee`.
static std::optional<std::pair<StringRef, size_t>>
drawCaller(const Automaton &automaton, StringRef callee,
           std::mt19937_64 &random) {
  std::vector<std::pair<StringRef, size_t>> callers;
  std::vector<double> weights;
  for (const auto &[name, routine] : automaton.routines)
    for (auto [number, node] : enumerate(routine.nodes))
      for (auto [target, weight] :
           zip(node.targets, node.targetWeights.get(0, 1)))
        if (target == callee) {
          callers.emplace_back(name, number);
          weights.push_back(weight);
        }
  std::optional<size_t> drawn = draw(weights, random);
  return drawn ? std::optional(callers[*drawn]) : std::nullopt;
}

Cursor::Names Cursor::predict(const Automaton &automaton, size_t length,
                              uint64_t seed, Memory memory) const {
  std::mt19937_64 random(seed);
  std::vector<Frame> shadow =
      ArrayRef(stack).take_back(memory.hasReturnStack ? stack.size() : 1);
  Names calls;
  // Weights that were learnt of other code may lead round without a call.
  for (size_t steps = 0;
       !shadow.empty() && calls.size() < length && steps < 8 * length + 64;
       ++steps) {
    Frame &frame = shadow.back();
    auto found = automaton.routines.find(frame.routine);
    ArrayRef<Node> nodes;
    if (found != automaton.routines.end())
      nodes = found->second.nodes;
    auto take = [&](const Weights &weights) {
      return draw(weights.get(frame.getAlpha(), memory.alphaLevels), random);
    };

    std::optional<size_t> edge;
    if (frame.node < nodes.size())
      edge = take(nodes[frame.node].successorWeights);
    if (edge && nodes[frame.node].successors[*edge] != Routine::kReturn) {
      frame.moveTo(nodes[frame.node].successors[*edge]);
      if (std::optional<size_t> target =
              take(nodes[frame.node].targetWeights)) {
        calls.push_back(nodes[frame.node].targets[*target]);
        shadow.push_back({calls.back().str()});
      }
    } else if (memory.hasReturnStack) {
      shadow.pop_back();
    } else if (auto caller = drawCaller(automaton, frame.routine, random)) {
      shadow = {{caller->first.str(), caller->second}};
    } else {
      break;
    }
  }
  return calls;
}

Cursor::Names Cursor::predictFirstUses(const Automaton &automaton) const {
  MapVector<StringRef, std::vector<double>> ranks;
  for (size_t walk = 0; walk < kWalks; ++walk) {
    SetVector<StringRef> used;
    for (StringRef name : predict(automaton, kWalkLength, walk))
      if (used.insert(name))
        ranks[name].push_back(static_cast<double>(used.size()));
  }
  Names names;
  for (const auto &[name, own] : ranks)
    if (own.size() >= kLeastWalks)
      names.push_back(name);
  // An unlikely routine is due later than its place on the walks that have it.
  std::ranges::sort(names, {}, [&](StringRef name) {
    auto walks = static_cast<double>(ranks[name].size());
    return std::pair(sum_of(ranks[name]) / (walks * walks), name);
  });
  return names;
}
