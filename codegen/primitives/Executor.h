//===- Executor.h - How a target runs the primitives ------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_PRIMITIVES_EXECUTOR_H
#define TRIGON_CODEGEN_PRIMITIVES_EXECUTOR_H

#include "trigon/codegen/builder/Evaluator.h"

namespace trigon {

/// The values that a Team holds at once.
constexpr int64_t kTeamSize = 32;

/// Lanes that work in lock step: one vector on a CPU, one warp on a GPU.
struct Team {
  /// The number of each lane, as an `i32`.
  Val lane;
  /// The element that this code's first lane takes of a run of kTeamSize.
  Val offset;
  /// How many loads are worth starting before the first is used.
  int64_t loadsInFlight;
  /// What `value` is in lane `source`, which is a scalar or is computed from
  /// `lane` and literals alone.
  std::function<Val(Val value, Val source)> read;
};

/// Threads that deal out positions, in order, from counters of their own.
struct Dealer {
  /// This thread's number, as an `index`, and how many there are.
  Val thread;
  int64_t threads;
  /// One `index` for each digit.
  Ptr counters;
  /// Adds one to a counter and gives its old value; lower threads go first.
  /// All threads call it together, and `isActive` is null if there is only one.
  std::function<Val(Val digit, Val isActive)> take;
  /// Makes each thread's accesses to the counters precede the others' next.
  std::function<void()> synchronize;
};

/// The operands of a `trigon.regroup`, in their order.
struct Regrouping {
  Array terms, labels, before, oldSums, oldCounts, sums, counts;
};

/// The little that the primitives need to know of a target. Every method is
/// called on the host. The loops run their items in any order, and `cost` is
/// about the number of elements that one item reads. `name` is what a
/// profiler shows.
class Executor {
public:
  struct Tuning {
    /// The consecutive elements that one item of `forEach` should take.
    int64_t lanes;
    /// The widest digit that a Dealer counts, and the keys that it should take.
    int64_t digitBits, keysPerDealer;
  };

  Executor(KernelBuilder &b, Tuning tuning) : b(b), tuning(tuning) {}
  virtual ~Executor() = default;

  KernelBuilder &getBuilder() const { return b; }
  const Tuning &getTuning() const { return tuning; }

  /// KernelBuilder::temporary, in the target's memory.
  virtual Array temporary(mlir::Type element, llvm::ArrayRef<Val> extents) = 0;

  virtual void forEach(llvm::StringRef name, const Val &count, const Val &cost,
                       KernelBuilder::LoopBody body) = 0;
  /// Covers the numbers below `count`, by the tuning's lanes at a time.
  void forVectors(llvm::StringRef name, const Val &count,
                  llvm::function_ref<void(Val first, const Activity &)> body);
  virtual void
  forEachByTeam(llvm::StringRef name, const Val &count, const Val &cost,
                llvm::function_ref<void(Val, const Team &)> body) = 0;
  virtual void
  forEachByDealer(llvm::StringRef name, const Val &count,
                  llvm::function_ref<void(Val, const Dealer &)> body) = 0;

  /// Sets `counts` to how often each label occurs, and skips those outside it.
  virtual void histogram(const Array &labels, const Array &counts) = 0;
  /// Sums the rows of `terms` that share a label, by default by sorting them.
  virtual void sumByLabel(const Array &terms, const Array &labels,
                          const Array &sums);
  /// Moves each row whose label has changed, in any order.
  virtual void regroup(const Regrouping &arrays) = 0;

protected:
  KernelBuilder &b;

private:
  Tuning tuning;
};

std::unique_ptr<Executor> createCpuExecutor(KernelBuilder &b);
std::unique_ptr<Executor> createGpuExecutor(KernelBuilder &b);

} // namespace trigon

#endif // TRIGON_CODEGEN_PRIMITIVES_EXECUTOR_H
