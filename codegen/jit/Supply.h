//===- Supply.h - Where a program's images come from ------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_JIT_SUPPLY_H
#define TRIGON_CODEGEN_JIT_SUPPLY_H

#include "trigon/codegen/jit/Board.h"
#include "trigon/codegen/jit/Cache.h"
#include "trigon/codegen/jit/Workshop.h"

namespace trigon::jit {

/// Gives images from the background, the cache or the caller's own workshop.
/// All but `expect` need `lockCompiler`, and call `onMiss` before they compile.
class Supply {
public:
  Supply(Workshop &workshop, Cache cache);
  ~Supply();

  /// As Program's, which is not repeated once it has passed.
  llvm::Error check(llvm::StringRef name, llvm::function_ref<void()> onMiss);
  llvm::Expected<Board::Result> getPlan(const Specialization &specialization,
                                        llvm::function_ref<void()> onMiss);
  llvm::Expected<Board::Result> getUnit(const Specialization &specialization,
                                        const PlanImage &image,
                                        llvm::StringRef unit,
                                        llvm::function_ref<void()> onMiss);

  /// Has the background make these routines' units, in this order.
  void expect(llvm::ArrayRef<std::string> routines);

private:
  struct Shared;

  llvm::Expected<Board::Result>
  obtain(const std::string &job, const std::string &key,
         llvm::function_ref<void()> onMiss,
         llvm::function_ref<llvm::Expected<std::string>()> make);

  Workshop &workshop;
  /// What the background needs, which may outlive this.
  std::shared_ptr<Shared> shared;
};

} // namespace trigon::jit

#endif // TRIGON_CODEGEN_JIT_SUPPLY_H
