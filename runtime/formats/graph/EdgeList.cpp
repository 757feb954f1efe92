//===- EdgeList.cpp - An edge on each line, as SNAP has them --------------===//

#include "trigon/runtime/formats/graph/Edges.h"

#include <algorithm>
#include <unordered_map>
#include <utility>

using namespace trigon;
using namespace trigon::formats;

constexpr std::string_view kCommentMarks = "#%";

/// The fields before any comment.
static size_t countColumns(const Lines &lines) {
  for (size_t field = 2; field < lines.size(); ++field)
    if (lines[field].starts_with('#'))
      return field;
  return lines.size();
}

namespace {
struct Columns {
  size_t source = 0, target = 1;
  std::optional<size_t> weight;
};
} // namespace

static bool isHeader(const Lines &lines) {
  for (size_t field = 0; field < lines.size(); ++field)
    if (lines.isNumber(field))
      return false;
  return true;
}

/// Columns are known by their names, or else by their order.
static Columns readHeader(const Lines &lines) {
  std::vector<size_t> unnamed;
  std::optional<size_t> source, target, weight;
  for (size_t field = 0; field < lines.size(); ++field) {
    std::string name = toLower(lines[field]);
    if (name == "source" || name == "src" || name == "from")
      source = field;
    else if (name == "target" || name == "dst" || name == "to")
      target = field;
    else if (name == "weight")
      weight = field;
    // pandas writes its index under an empty name.
    else if (!name.empty())
      unnamed.push_back(field);
  }
  auto next = unnamed.begin();
  for (std::optional<size_t> *column : {&source, &target})
    if (!*column && next != unnamed.end())
      *column = *next++;
  if (!source || !target)
    lines.failOnLine("a header with a source and a target");
  // Before the ends, an unknown column is more likely an edge's number.
  next = std::upper_bound(next, unnamed.end(), std::max(*source, *target));
  return {*source, *target, weight || next == unnamed.end() ? weight : *next};
}

/// Replaces each id by its rank among those that occur.
static void renumber(Edges &edges) {
  auto forEnds = [&](auto &&visit) {
    for (std::vector<int64_t> *ends : {&edges.sources, &edges.targets})
      std::ranges::for_each(*ends, visit);
  };
  uint64_t highest = 0;
  forEnds([&](uint64_t id) { highest = std::max(highest, id); });
  // Ids become places in `ranks`, unless they can serve as such.
  bool isSparse = highest / 8 > edges.sources.size();
  std::vector<uint32_t> ranks(isSparse ? 0 : highest + 1);
  if (isSparse) {
    std::unordered_map<uint64_t, uint32_t> places;
    forEnds([&](int64_t &id) {
      auto [entry, isNew] = places.try_emplace(id, places.size());
      if (isNew)
        edges.ids.push_back(id);
      id = entry->second;
    });
    std::ranges::sort(edges.ids);
    ranks.resize(places.size());
    for (uint32_t rank = 0; uint64_t id : edges.ids)
      ranks[places[id]] = rank++;
  } else {
    forEnds([&](uint64_t id) { ranks[id] = 1; });
    for (uint64_t id = 0; id <= highest; ++id)
      if (std::exchange(ranks[id], edges.ids.size()))
        edges.ids.push_back(id);
  }
  forEnds([&](int64_t &place) { place = ranks[place]; });
  edges.vertices = std::ssize(edges.ids);
}

Edges formats::parseEdgeList(Lines &lines) {
  lines.detectSeparator();
  Columns columns;
  if (isHeader(lines)) {
    columns = readHeader(lines);
    if (!lines.advanceToData(kCommentMarks))
      throw FormatError("there are no edges");
  } else if (countColumns(lines) > 2) {
    columns.weight = 2;
  }
  size_t needed = 1 + std::max({columns.source, columns.target,
                                columns.weight.value_or(0)});
  size_t count = std::max(countColumns(lines), needed);
  Edges edges;
  // Pages that are never written cost nothing.
  for (std::vector<int64_t> *ends : {&edges.sources, &edges.targets})
    ends->reserve(lines.getBytesLeft() / 8);
  auto getId = [&](size_t field) {
    return static_cast<int64_t>(
        lines.getUnsigned(field, "a vertex's id, from 0 to 2^64 - 1"));
  };
  do {
    if (countColumns(lines) != count)
      lines.failOnLine(std::to_string(count) + " columns for each edge");
    edges.sources.push_back(getId(columns.source));
    edges.targets.push_back(getId(columns.target));
    if (columns.weight)
      edges.addWeight(lines, *columns.weight);
  } while (lines.advanceToData(kCommentMarks));
  renumber(edges);
  return edges;
}
