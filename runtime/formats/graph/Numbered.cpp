//===- Numbered.cpp - Formats that count vertices from 1 ------------------===//

#include "trigon/runtime/formats/graph/Edges.h"

#include <algorithm>
#include <map>

using namespace trigon;
using namespace trigon::formats;

/// Calls `read` on each of the `count` lines of data that a header promised.
template <typename Read>
static void readEntries(Lines &lines, std::string_view commentMarks,
                        uint64_t count, Read read) {
  uint64_t found = 0;
  for (; lines.advanceToData(commentMarks); ++found) {
    if (found == count)
      lines.fail("there are more than the header's " + std::to_string(count) +
                 " edges");
    read();
  }
  if (found < count)
    lines.fail("the file ends after " + std::to_string(found) +
               " of the header's " + std::to_string(count) + " edges");
}

//===----------------------------------------------------------------------===//
// Matrix Market
//===----------------------------------------------------------------------===//

static std::string readKeyword(const Lines &lines, size_t field,
                               std::initializer_list<std::string_view> known) {
  std::string word = toLower(lines[field]), wanted;
  if (std::ranges::count(known, word))
    return word;
  for (std::string_view each : known)
    wanted += (wanted.empty() ? "'" : " or '") + std::string(each) + "'";
  lines.failOnField(field, wanted + " in the banner");
}

template <typename T>
static void appendNegated(std::vector<T> &weights) {
  for (size_t edge = 0, count = weights.size(); edge < count; ++edge)
    weights.push_back(-weights[edge]);
}

Edges formats::parseMatrixMarket(Lines &lines) {
  if (lines.size() != 5)
    lines.failOnLine(
        "the banner '%%MatrixMarket matrix coordinate FIELD SYMMETRY'");
  readKeyword(lines, 1, {"matrix"});
  readKeyword(lines, 2, {"coordinate"});
  bool hasWeights =
      readKeyword(lines, 3, {"real", "double", "integer", "pattern"}) !=
      "pattern";
  std::string symmetry =
      readKeyword(lines, 4, {"general", "symmetric", "skew-symmetric"});
  if (!lines.advanceToData("%") || lines.size() != 3)
    lines.failOnLine("'ROWS COLUMNS ENTRIES'");
  Edges edges;
  uint64_t count = edges.readCounts(lines, 0, 2);
  if (lines.getUnsigned(1, "the number of columns") != uint64_t(edges.vertices))
    lines.failOnLine("a square matrix");
  edges.isDirected = symmetry != "symmetric";
  readEntries(lines, "%", count, [&] {
    if (lines.size() != (hasWeights ? 3 : 2))
      lines.failOnLine(hasWeights ? "'ROW COLUMN VALUE'" : "'ROW COLUMN'");
    edges.addNumbered(lines, 0);
    if (hasWeights)
      edges.addWeight(lines, 2);
  });
  if (symmetry == "skew-symmetric") {
    std::vector<int64_t> sources = edges.sources;
    std::ranges::copy(edges.targets, std::back_inserter(edges.sources));
    std::ranges::copy(sources, std::back_inserter(edges.targets));
    appendNegated(edges.integers);
    appendNegated(edges.reals);
  }
  return edges;
}

//===----------------------------------------------------------------------===//
// DIMACS and PACE
//===----------------------------------------------------------------------===//

Edges formats::parseDimacs(Lines &lines) {
  // What starts an edge's line, by the problem.
  static const std::map<std::string_view, std::string_view> kMarks = {
      {"sp", "a"}, {"edge", "e"}, {"col", "e"}, {"tw", ""},
      {"tdp", ""}, {"cep", ""},   {"ds", ""}};
  if (lines.size() != 4 || lines[0] != "p")
    lines.failOnLine("'p PROBLEM VERTICES EDGES'");
  if (!kMarks.contains(lines[1]))
    lines.failOnField(1, "the problem sp, edge, col, tw, tdp, cep or ds");
  std::string_view mark = kMarks.at(lines[1]);
  Edges edges;
  edges.isDirected = mark == "a";
  size_t first = mark.empty() ? 0 : 1, fields = first + 2 + edges.isDirected;
  readEntries(lines, "c", edges.readCounts(lines, 2, 3), [&] {
    if (lines.size() != fields || (first && lines[0] != mark))
      lines.failOnLine(edges.isDirected ? "'a SOURCE TARGET WEIGHT'"
                       : first          ? "'e VERTEX VERTEX'"
                                        : "'VERTEX VERTEX'");
    edges.addNumbered(lines, first);
    if (edges.isDirected)
      edges.addWeight(lines, 3);
  });
  return edges;
}

//===----------------------------------------------------------------------===//
// METIS
//===----------------------------------------------------------------------===//

/// Keeps each edge once, after checking that both of its ends list it.
/// `lineOf` has each vertex's line.
static void foldMirror(Edges &edges, const std::vector<int64_t> &lineOf) {
  auto getWeight = [&](size_t edge) {
    if (!edges.reals.empty())
      return std::bit_cast<uint64_t>(edges.reals[edge]);
    return edges.integers.empty() ? 0 : uint64_t(edges.integers[edge]);
  };
  // For each vertex, hashes of its lower neighbours as either end has them.
  std::vector<uint64_t> balance(edges.vertices);
  size_t kept = 0;
  for (size_t edge = 0; edge < edges.sources.size(); ++edge) {
    int64_t source = edges.sources[edge], target = edges.targets[edge];
    uint64_t hash = std::min(source, target) + 1;
    for (uint64_t salt : {getWeight(edge), uint64_t{0}}) {
      hash *= 0x9E3779B97F4A7C15;
      hash ^= (hash >> 29) ^ salt;
    }
    if (source > target) {
      balance[source] -= hash;
      continue;
    }
    balance[target] += source < target ? hash : 0;
    edges.sources[kept] = source;
    edges.targets[kept] = target;
    if (!edges.reals.empty())
      edges.reals[kept] = edges.reals[edge];
    if (!edges.integers.empty())
      edges.integers[kept] = edges.integers[edge];
    ++kept;
  }
  for (int64_t vertex = 0; vertex < edges.vertices; ++vertex)
    if (balance[vertex])
      throw FormatError("line " + std::to_string(lineOf[vertex]) + ": vertex " +
                        std::to_string(vertex + 1) +
                        " and the vertices before it disagree on their edges");
  edges.sources.resize(kept);
  edges.targets.resize(kept);
  edges.isDirected = false;
}

static uint64_t countFields(Lines lines) {
  uint64_t fields = 0;
  while (lines.advanceToData("%"))
    fields += lines.size();
  return fields;
}

/// Reads each vertex's line, less its first fields, and gives the lines'
/// numbers.
static std::vector<int64_t> readNeighbors(Lines lines, uint64_t skipped,
                                          bool hasWeights, Edges &edges) {
  std::vector<int64_t> lineOf;
  while (std::ssize(lineOf) < edges.vertices && lines.advance()) {
    if (lines.startsWithAny("%"))
      continue;
    if (lines.size() < skipped || (hasWeights && (lines.size() - skipped) % 2))
      lines.failOnLine("the fields that the header's format promises");
    for (size_t field = skipped; field < lines.size();
         field += 1 + hasWeights) {
      edges.sources.push_back(std::ssize(lineOf));
      edges.targets.push_back(edges.getVertex(lines, field));
      if (hasWeights)
        edges.addWeight(lines, field + 1);
    }
    lineOf.push_back(lines.getNumber());
  }
  if (lines.advanceToData("%"))
    lines.fail("there are more than the header's " +
               std::to_string(edges.vertices) + " vertices");
  // An editor may have dropped the empty lines of the last vertices.
  lineOf.resize(edges.vertices, lines.getNumber());
  return lineOf;
}

Edges formats::parseMetis(Lines &lines) {
  if (lines.size() < 2 || lines.size() > 4)
    lines.failOnLine("METIS's 'VERTICES EDGES [FORMAT [VERTEX_WEIGHTS]]'");
  Edges edges;
  uint64_t count = edges.readCounts(lines, 0, 1);
  constexpr std::string_view kFormat = "a format of up to three binary digits";
  uint64_t format = lines.size() > 2 ? lines.getUnsigned(2, kFormat) : 0;
  if (format > 111 || format % 10 > 1 || format / 10 % 10 > 1)
    lines.failOnField(2, kFormat);
  bool hasWeights = format % 10;
  uint64_t constraints = lines.size() > 3 ? lines.getUnsigned(3, "a count") : 1;
  uint64_t skipped = format / 10 % 10 * constraints;
  // The GAP suite marks its directed files so, and gives no vertex sizes.
  bool isGaps = format == 100 && countFields(lines) == count;
  skipped += isGaps ? 0 : format / 100;

  std::vector<int64_t> lineOf =
      readNeighbors(lines, skipped, hasWeights, edges);
  if (isGaps)
    return edges;
  foldMirror(edges, lineOf);
  if (edges.sources.size() != count)
    lines.fail("the header has " + std::to_string(count) +
               " edges, but the file " + std::to_string(edges.sources.size()));
  return edges;
}
