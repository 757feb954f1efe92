//===- Ranking.h - The k best, sorted in vectors ----------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_TREE_RANKING_H
#define TRIGON_CODEGEN_CPU_TREE_RANKING_H

#include "trigon/codegen/builder/Order.h"
#include "trigon/codegen/cpu/Sink.h"

namespace trigon::cpu {

/// A selection for a kernel that meets the best columns early, and so spends
/// its time on those that enter. It takes a row as one part, and is offered
/// vectors of `i32` columns in any order. An entry finds its place without a
/// branch, in a step for every 16 entries that it displaces.
class Ranking final : public Sink {
public:
  Ranking(KernelBuilder &b, const SinkOperands &operands);

  Val getStateBytes() const override { return state.getBytes(); }
  void begin(const Stream &stream) override;
  void offer(const Stream &stream, Val columns, Val scores, Val keep,
             Val active) override;
  void end(const Stream &stream) override;

  /// The entry that another must beat.
  Candidate getLast(const Stream &stream) const;

  const Val k;

private:
  /// One entry, or a vector of them. An `f32` and its column are packed in one
  /// word. Any other entry is a key, a column and a value.
  using Entries = llvm::SmallVector<Val, 3>;
  using Arrays = llvm::SmallVector<Ptr, 3>;

  Entries encode(const Candidate &candidates) const;
  Candidate decode(const Entries &entries) const;
  Val isAhead(const Entries &lhs, const Entries &rhs) const;
  Entries insert(const Entries &previous, const Entries &own,
                 const Entries &entry) const;
  Entries getFront() const;
  Entries getVacant() const;
  Arrays getArrays(const Stream &stream) const;

  void insertAll(const Arrays &own, const Entries &entries, const Val &kept);
  void insertInOneVector(const Arrays &own, const Arrays &offered,
                         const Val &lanes);
  void insertInMany(const Arrays &own, const Entries &entry);
  Val sortVector(const Val &words) const;

  Capabilities cpu;
  Direction direction;
  Array values, indices;
  bool isPacked;
  Val room;
  Layout state;
  llvm::SmallVector<Layout::Field, 3> fields;
};

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_TREE_RANKING_H
