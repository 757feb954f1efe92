//===- Prepared.h - What a binder leaves for later calls --------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_CORE_PREPARED_H
#define TRIGON_RUNTIME_CORE_PREPARED_H

#include "trigon/runtime/core/Context.h"

/// It never changes, and needs no context, so any thread may read it.
struct TrigonPrepared {
  /// Takes the arrays that a binder has returned in `results` from the running
  /// call, or shares them with `earlier`, which may be null.
  TrigonPrepared(TrigonContext &context, const int64_t *results,
                 const TrigonPrepared *earlier);

  /// Writes it to a frame of the running call, which borrows the arrays.
  void pass(TrigonContext &context, int64_t *frame) const;

  trigon::runtime::WordLayout layout;
  TrigonContext::TargetKind target;
  /// The GPU that holds the arrays, and whether the caller's were on it.
  std::optional<int32_t> gpu;
  bool wasGivenOnGpu = false;
  /// The variants that were forced, and those that ran, by family.
  trigon::runtime::Choices forced, choices;

private:
  std::vector<int64_t> words;
  /// By their address in `words`.
  std::map<int64_t, std::shared_ptr<const trigon::runtime::Buffer>> arrays;
  /// The graphs that `words` may point into.
  std::vector<std::shared_ptr<const void>> objects;
};

#endif // TRIGON_RUNTIME_CORE_PREPARED_H
