//===- Search.h - What every search kernel shares ---------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_SEARCH_H
#define TRIGON_CODEGEN_CPU_SEARCH_H

#include "trigon/codegen/cpu/Grid.h"

namespace trigon::cpu {

/// The operands of a search, and the steps from a pair to the sink.
class Search {
public:
  /// Unless it `visitsAll` pairs, the kernel counts those that it does.
  Search(KernelBuilder &b, SearchOp op, bool visitsAll = true);

  SinkOperands getSinkOperands(const Capabilities &cpu);
  /// How many copies of the formula are worth running in lock step, at most.
  int64_t getMostReplicas();
  /// How many pairs `measure` should take at once; a power of two.
  int64_t getLockStep(const Capabilities &cpu);

  /// The distances of pairs of a query and a point, from the rows as they are.
  llvm::SmallVector<Val> measure(llvm::ArrayRef<std::pair<Val, Val>> pairs);
  /// Scores the columns from `first` up to `end`, whose distances are given.
  void offerAll(Sink &sink, const Stream &stream, Val first, Val end,
                const Ptr &distances);
  /// Both add to the report, inside a kernel.
  void countVisited(const Val &pairs);
  void countScored(const Val &pairs);

  KernelBuilder &b;
  SearchOp op;
  Evaluator evaluator;
  Array queries, points;
  Val dimensions;
  mlir::Type distanceType;

private:
  /// Null if the report leaves this search out.
  Ptr record;
};

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_SEARCH_H
