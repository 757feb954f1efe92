//===- Automaton.cpp - Which calls follow which, and how often ------------===//

#include "trigon/passes/calls/Automaton.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/GraphWriter.h"

using namespace llvm;
using namespace trigon::calls;

/// The pooled counts weigh as much as this many observations.
constexpr double kPooledWeight = 0.1;
/// At this count a level's counts are halved, so that old habits fade.
constexpr int64_t kMostCount = 256;

void Weights::add(size_t alpha, size_t way) {
  counts.resize(std::max(counts.size(), alpha + 1));
  std::vector<int64_t> &level = counts[alpha];
  level.resize(std::max(level.size(), way + 1));
  if (++level[way] >= kMostCount)
    for (int64_t &count : level)
      count /= 2;
}

std::vector<double> Weights::get(size_t alpha, size_t levels) const {
  std::vector<double> own, pooled;
  for (auto [number, level] : enumerate(counts)) {
    own.resize(std::max(own.size(), level.size()));
    pooled.resize(own.size());
    bool isOwn = std::min(number, levels - 1) == std::min(alpha, levels - 1);
    for (auto [way, count] : enumerate(level)) {
      pooled[way] += static_cast<double>(count);
      own[way] += isOwn ? static_cast<double>(count) : 0;
    }
  }
  double total = sum_of(pooled);
  if (total <= 0)
    return {};
  for (auto [weight, all] : zip_equal(own, pooled))
    weight += kPooledWeight * all / total;
  return own;
}

void Automaton::define(const Automaton &structure) {
  auto isAlike = [](const Node &one, const Node &other) {
    return std::tie(one.site, one.targets, one.successors) ==
           std::tie(other.site, other.targets, other.successors);
  };
  for (const auto &[name, routine] : structure.routines)
    if (Routine &known = routines[name];
        !std::ranges::equal(known.nodes, routine.nodes, isAlike))
      known = routine;
}

//===----------------------------------------------------------------------===//
// Printing
//===----------------------------------------------------------------------===//

void Automaton::print(raw_ostream &os) const {
  for (const auto &[name, routine] : routines) {
    os << name << ":\n";
    for (auto [number, node] : enumerate(routine.nodes)) {
      os << "  " << number << ' ' << node.label;
      if (!node.targets.empty())
        os << " (" << join(node.targets, ", ") << ')';
      if (!node.successors.empty())
        interleaveComma(node.successors, os << " -> ");
      os << '\n';
    }
  }
}

void Automaton::printDot(raw_ostream &os) const {
  auto spell = [&](StringRef routine, size_t node) {
    return "n" +
           std::to_string(
               std::distance(routines.begin(), routines.find(routine))) +
           "_" + std::to_string(node);
  };
  os << "digraph calls {\n";
  for (const auto &[name, routine] : routines) {
    os << "  subgraph cluster_" << spell(name, 0) << " {\n    label=\""
       << DOT::EscapeString(name) << "\";\n";
    for (auto [number, node] : enumerate(routine.nodes))
      os << "    " << spell(name, number) << " [label=\""
         << DOT::EscapeString(node.label) << "\", shape="
         << (node.targets.empty()       ? "ellipse"
             : node.targets.size() == 1 ? "box"
                                        : "diamond")
         << "];\n";
    os << "  }\n";
  }
  for (const auto &[name, routine] : routines)
    for (auto [number, node] : enumerate(routine.nodes)) {
      for (size_t successor : node.successors)
        os << "  " << spell(name, number) << " -> " << spell(name, successor)
           << ";\n";
      for (const std::string &target : node.targets)
        if (routines.contains(target))
          os << "  " << spell(name, number) << " -> "
             << spell(target, Routine::kEntry) << " [style=dashed];\n";
    }
  os << "}\n";
}

//===----------------------------------------------------------------------===//
// JSON
//===----------------------------------------------------------------------===//

json::Value trigon::calls::toJSON(const Automaton &automaton) {
  json::Object routines;
  for (const auto &[name, routine] : automaton.routines) {
    json::Array nodes;
    for (const Node &node : routine.nodes)
      nodes.push_back(json::Array{node.label, node.site, node.targets,
                                  node.successors, node.targetWeights.counts,
                                  node.successorWeights.counts});
    routines[name] = std::move(nodes);
  }
  return routines;
}

static bool fits(const Weights &weights, size_t ways) {
  return all_of(weights.counts,
                [&](const auto &level) { return level.size() <= ways; });
}

static bool read(const json::Value &value, Node &node, size_t nodes,
                 json::Path path) {
  const json::Array *fields = value.getAsArray();
  return fields && fields->size() == 6 &&
         fromJSON((*fields)[0], node.label, path) &&
         fromJSON((*fields)[1], node.site, path) &&
         fromJSON((*fields)[2], node.targets, path) &&
         fromJSON((*fields)[3], node.successors, path) &&
         fromJSON((*fields)[4], node.targetWeights.counts, path) &&
         fromJSON((*fields)[5], node.successorWeights.counts, path) &&
         fits(node.targetWeights, node.targets.size()) &&
         fits(node.successorWeights, node.successors.size()) &&
         all_of(node.successors,
                [&](size_t successor) { return successor < nodes; });
}

bool trigon::calls::fromJSON(const json::Value &value, Automaton &automaton,
                             json::Path path) {
  const json::Object *routines = value.getAsObject();
  if (!routines)
    return false;
  for (const auto &[name, entry] : *routines) {
    const json::Array *given = entry.getAsArray();
    if (!given || given->size() <= Routine::kReturn)
      return false;
    std::vector<Node> &nodes = automaton.routines[name.str()].nodes;
    nodes.resize(given->size());
    for (auto [fields, node] : zip_equal(*given, nodes))
      if (!read(fields, node, nodes.size(), path))
        return false;
  }
  return true;
}
