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

/// Tells whether this line names the columns, and fails if it names them in an
/// order that would be misread.
static bool isHeader(const Lines &lines) {
  for (size_t field = 0; field < lines.size(); ++field)
    if (lines.isNumber(field))
      return false;
  for (size_t field = 0; field < lines.size(); ++field) {
    std::string name = toLower(lines[field]);
    auto isAny = [&](std::initializer_list<std::string_view> names) {
      return std::ranges::count(names, name) != 0;
    };
    size_t place = isAny({"source", "src", "from"})                ? 0
                   : isAny({"target", "dst", "to", "destination"}) ? 1
                   : name == "weight"                              ? 2
                                                                   : field;
    if (place != field || name.empty())
      lines.fail("expected the columns in the order source, target, weight");
  }
  return true;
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
  if ((lines.size() == 0 || isHeader(lines)) &&
      !lines.advanceToData(kCommentMarks))
    throw FormatError("there are no edges");
  size_t columns = std::max<size_t>(countColumns(lines), 2);
  std::string form = lines.size() < 2 ? "a source and a target"
                                      : std::to_string(columns) +
                                            " columns, as the first edge has";
  Edges edges;
  // Pages that are never written cost nothing.
  for (std::vector<int64_t> *ends : {&edges.sources, &edges.targets})
    ends->reserve(lines.getBytesLeft() / 8);
  do {
    if (countColumns(lines) != columns)
      lines.failOnLine(form);
    constexpr std::string_view kWanted = "a vertex's id, from 0 to 2^64 - 1";
    edges.sources.push_back(
        static_cast<int64_t>(lines.getUnsigned(0, kWanted)));
    edges.targets.push_back(
        static_cast<int64_t>(lines.getUnsigned(1, kWanted)));
    if (columns > 2)
      edges.addWeight(lines, 2);
  } while (lines.advanceToData(kCommentMarks));
  renumber(edges);
  return edges;
}
