//===- Ranking.h - The k best, sorted in vectors ----------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_TREE_RANKING_H
#define TRIGON_CODEGEN_CPU_TREE_RANKING_H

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

  Val getLimit(const Stream &stream) override;
  /// A value that ties with the limit enters only from below this column.
  Val getLastColumn(const Stream &stream);

  const Val k;

private:
  /// Keys, columns and values: one entry, or a vector of them.
  using Entries = std::array<Val, 3>;
  using Arrays = std::array<Ptr, 3>;

  Arrays getArrays(const Stream &stream) const;
  Entries getFront() const;
  Val dropSurplus(const Val &keys, const Val &enters);
  void insertInOneVector(const Arrays &own, const Arrays &offered,
                         const Val &lanes);
  void insertInMany(const Arrays &own, const Entries &entry);

  Direction direction;
  Array values, indices;
  Val room;
  Layout state;
  std::array<Layout::Field, 3> fields;
};

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_TREE_RANKING_H
