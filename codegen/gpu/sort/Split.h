//===- Split.h - Cutting merges into independent columns --------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_SORT_SPLIT_H
#define TRIGON_CODEGEN_GPU_SORT_SPLIT_H

#include "trigon/codegen/gpu/sort/Sorting.h"

namespace trigon::cuda {

/// The most runs that one level merges.
constexpr int64_t kMostWays = 8;

/// A half-open range of a row's places.
struct Stretch {
  Val begin, end;

  Val size() const { return end - begin; }
};

/// One level of merging. Each group of `ways` sorted runs becomes one run, by
/// columns: a column is a piece of each run, and its items precede those of the
/// next. The three sizes are powers of two.
struct Level {
  Val runLength, ways;
  /// The mean size of a column. A group no longer than this is not cut.
  Val columnLength;
  Val rowLength;
  /// Where each piece begins, by row, column and way.
  Ptr cuts;

  Val countColumns() const { return ceilDiv(rowLength, columnLength); }
  /// The group that holds `place`.
  Stretch getGroup(const Val &place) const;
  /// Empty if the group has no such run.
  Stretch getRun(const Stretch &group, const Val &way) const;
  Ptr getCuts(const Val &row, const Val &column) const;
  Stretch getPiece(const Val &row, const Val &column, const Val &way) const;
};

/// Finds the cuts of any level whose columns have the given mean size. If the
/// order is transitive, no column is twice as large, however many keys tie. If
/// it is not, the pieces still cover each run exactly.
class Splitter {
public:
  Splitter(KernelBuilder &b, Sorting &sorting, const Val &columnLength);

  Ptr getCuts() const { return cuts; }
  void split(const Level &level, const ItemArray &items) const;

private:
  void rankSamples(const Level &level, const ItemArray &items) const;
  void locateSplitters(const Level &level, const ItemArray &items) const;
  void orderCuts(const Level &level) const;

  KernelBuilder &b;
  Sorting &sorting;
  Ptr ranks, cuts;
};

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_SORT_SPLIT_H
