//===- Pairs.h - The exact score of a search's pairs ------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_PAIRS_H
#define TRIGON_CODEGEN_GPU_PAIRS_H

#include "trigon/codegen/builder/Evaluator.h"
#include "trigon/codegen/gpu/RowConsumer.h"

namespace trigon::cuda {

/// Made on the host, where it also adds the search's size to the report.
class PairScorer {
public:
  PairScorer(KernelBuilder &b, SearchOp op);

  const Array queries, points;

  /// The shape for a kernel that calls `measureKept` or `measureAll`.
  BlockShape getBlockShape() const;

  /// Gives each kept column its distance, from the rows where they lie.
  void measureKept(const Thread &thread, const Val &row, Span &span);
  /// The same for a span that keeps all that it has.
  void measureAll(const Thread &thread, const Val &row, Span &span);
  /// Writes the distances of `count` pairs, a positive number, of any rows and
  /// columns.
  void measureListed(const Thread &thread, const Val &count,
                     llvm::function_ref<std::pair<Val, Val>(Val)> getPair,
                     const Ptr &distances);
  /// The distances of pairs of rows, each by this thread alone. A row is its
  /// offset in its storage.
  llvm::SmallVector<Val>
  measure(const RowStorage &queryRows, const RowStorage &pointRows,
          llvm::ArrayRef<Evaluator::Arguments> pairs,
          const FoldSchedule &schedule = {FoldSchedule::Serial});
  /// Turns the span's distances into scores, and drops what is not kept.
  void score(const Val &row, Span &span) { score(Slots(kSlots, row), span); }
  void score(const Slots &rows, Span &span);

  /// Reports, from the calling thread, pairs that reached the formula.
  void recordScored(const Val &pairs);
  /// The same for every pair; all threads of the kernel call it.
  void recordAllScored(const Thread &thread);
  /// Reports pairs that got work of their own, by landmarks or groups.
  void recordVisited(const Val &pairs);

private:
  /// The distances of pairs of a query and a point, each `depth` long. One
  /// row may stand for all.
  Slots measureColumns(llvm::ArrayRef<Val> rows, llvm::ArrayRef<Val> columns,
                       const Val &depth, const FoldSchedule &schedule);

  KernelBuilder &b;
  SearchOp op;
  Evaluator evaluator;
  Val allPairs;
  /// Null if these pairs have been counted before.
  Ptr pairsScored, pairsVisited;
};

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_PAIRS_H
