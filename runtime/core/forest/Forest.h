//===- Forest.h - A checked model and its layouts ---------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_CORE_FOREST_FOREST_H
#define TRIGON_RUNTIME_CORE_FOREST_FOREST_H

#include "trigon/runtime/ForestAbi.h"
#include "trigon/runtime/core/Held.h"

#include <array>
#include <cstring>
#include <mutex>
#include <span>

namespace trigon::runtime {

/// A split's number, or the complement of a leaf's.
using NodeRef = int32_t;

struct Split {
  int32_t column;
  NodeRef left, right;
  /// The share of its rows that go left.
  float leftShare;
  /// For a categorical column, where its set starts among the bits.
  double threshold;
};

struct Tree {
  NodeRef root;
  /// Its splits are consecutive, each before its children.
  int32_t firstSplit, splits, depth;

  int64_t getNodes() const { return (2 * int64_t{splits}) + 1; }
};

class Forest;

/// Compiled code reads `facts` and `offsets`.
struct ForestLayout {
  std::array<int64_t, TRIGON_FOREST_FACTS> facts;
  std::array<int64_t, TRIGON_FOREST_PARTS> offsets = {};
  Forest *forest;
  int64_t keyBytes;
  std::shared_ptr<Buffer> bytes;
};

/// The arrays of a layout, until they are joined.
class Draft {
public:
  Draft(const Forest &forest, int64_t keyBytes);

  template <typename T>
  void append(TrigonForestPart part, const T &element) {
    appendAll(part, std::span(&element, 1));
  }
  template <typename Elements>
  void appendAll(TrigonForestPart part, const Elements &elements) {
    std::span<const std::byte> bytes = std::as_bytes(std::span(elements));
    parts[part].insert(parts[part].end(), bytes.begin(), bytes.end());
  }
  void appendKey(TrigonForestPart part, int64_t key);
  /// What a row's key is compared with, or else where the set starts.
  int64_t getKey(const Split &split) const;
  int64_t getHighestKey() const {
    return keyBytes == 8 ? INT64_MAX : INT32_MAX;
  }

  const Forest &forest;
  const int64_t keyBytes;
  std::array<int64_t, TRIGON_FOREST_FACTS> facts;
  std::array<std::vector<std::byte>, TRIGON_FOREST_PARTS> parts;
};

/// Its address is that of `facts`.
struct ForestHandle {
  std::array<int64_t, TRIGON_FOREST_FACTS> facts = {};
};

class Forest : public ForestHandle,
               public std::enable_shared_from_this<Forest> {
public:
  /// Fails unless the model is valid.
  explicit Forest(const TrigonModel &model);

  /// Built on first use. The caller holds `mutex`.
  ForestLayout &layOut(TrigonForestLayout kind, int64_t keyBytes, int64_t kept);
  int64_t countBytes() const;

  bool isCategorical(const Split &split) const {
    return split.column >= facts[TRIGON_NUMERIC_COLUMNS];
  }
  bool goesRight(int64_t set, int64_t code) const {
    int64_t bit = set + code;
    return sets[bit / 32] >> (bit % 32) & 1;
  }

  std::vector<Tree> trees;
  std::vector<Split> splits;
  /// The arrays of ForestAbi.h that every layout has.
  std::vector<int32_t> columnFeatures, columnFlags, columnCategories, leafIds;
  std::vector<uint32_t> sets;
  std::vector<double> leafValues, terms, bases;
  std::vector<int64_t> termOffsets, roundOffsets, treeOutputs;

  /// The splits that a row is expected to pass, in all trees.
  double expectedSteps = 0;
  int64_t distinctSets = 0;

  std::mutex mutex;
  Uploads uploaded;

private:
  std::map<std::array<int64_t, 3>, ForestLayout> layouts;
};

/// Fills in a forest's trees, columns and leaves. Fails on what is not valid.
void normalize(const TrigonModel &model, Forest &forest);

void draftNodes(Draft &draft);
void draftRanks(Draft &draft);
void draftForGpu(Draft &draft, bool interleaves, int64_t kept);

/// The sizes of a forest's layouts on a GPU.
struct GpuShape {
  GpuShape(const Forest &forest, int64_t keyBytes);
  /// The places that a tree takes.
  int64_t getSize(const Tree &tree) const;
  /// The places that shared memory holds.
  int64_t getCapacity() const { return TRIGON_SHARED_FOREST_BYTES / nodeBytes; }
  /// Why the strategy cannot run; empty if it can.
  std::string explainMisfit(TrigonStrategy strategy) const;

  bool listsChildren = false;
  int64_t flagShift, nodeBytes, rowBytes, totalSize = 0, largestSize = 0;
};

/// The trees by output, and within that each followed by its most similar.
std::vector<int32_t> orderBySimilarity(const Forest &forest);

TrigonStrategy chooseForCpu(const Forest &forest, int64_t rows);
TrigonStrategy chooseForGpu(const Forest &forest, int64_t rows,
                            int64_t keyBytes, Device &device);

} // namespace trigon::runtime

struct TrigonForest {
  std::shared_ptr<trigon::runtime::Forest> forest;
};

#endif // TRIGON_RUNTIME_CORE_FOREST_FOREST_H
