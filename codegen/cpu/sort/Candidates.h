//===- Candidates.h - A buffer of keys that may be the best -----*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_SORT_CANDIDATES_H
#define TRIGON_CODEGEN_CPU_SORT_CANDIDATES_H

#include "trigon/codegen/cpu/sort/Keys.h"

namespace trigon::cpu {

/// Keys and their `i64` columns, by rising column, so that the earlier of two
/// equal keys is the better. `work` is an `i64` for each, and `kLanes` more.
class Candidates {
public:
  /// Inside a kernel. If `extras` is given, each key has a word of its own type
  /// there.
  Candidates(const Capabilities &cpu, const Ptr &keys, const Ptr &columns,
             const Ptr &extras = {}, const Val &size = 0);

  Val size() const { return count; }
  void clear() { count = 0; }
  /// Takes the lanes under `mask`, and needs room for all.
  void append(const Val &values, const Val &firstColumn, const Val &mask,
              const Val &extra = {});
  void appendAll(const Ptr &otherKeys, const Ptr &otherColumns,
                 const Val &more);
  void copyTo(const Ptr &otherKeys, const Ptr &otherColumns) const;

  /// Drops all but the `k` best, which needs `kLanes` of spare room. Gives the
  /// highest key with which a later column can still enter.
  Val keepBest(const Val &k, const Ptr &work);
  /// Lets `use` ask for the place of each of the `wanted` best, by its rank.
  void sort(const Val &wanted, const Ptr &work,
            llvm::function_ref<void(llvm::function_ref<Val(Val)>)> use) const;
  Val getColumn(const Val &place) const { return columns[place]; }
  Val getExtra(const Val &place) const { return extras[place]; }

private:
  KernelBuilder &b;
  const Capabilities &cpu;
  Ptr keys, columns, extras;
  Var count;
};

/// The key that has `rank` lower or equal ones before it. Leaves those in
/// `work`.
Val findKeyOfRank(const Capabilities &cpu, const Ptr &keys, const Val &count,
                  const Val &rank, const Ptr &work);

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_SORT_CANDIDATES_H
