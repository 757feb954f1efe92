//===- Values.h - Between a caller's tensors and a frame --------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_CORE_VALUES_H
#define TRIGON_RUNTIME_CORE_VALUES_H

#include "trigon/runtime/core/Context.h"

namespace trigon::runtime {

/// Fails, naming the argument, unless the tensor fits its parameter.
void checkArgument(const Signature &signature, const ValueType &parameter,
                   const TrigonTensor &tensor);

/// Writes an argument to its words of a frame. An array is used in place if it
/// may be borrowed, and is contiguous, aligned and in the target's memory. Else
/// it is copied.
void passArgument(TrigonContext &context, const ValueType &parameter,
                  const TrigonTensor &tensor, bool mayBorrow, int64_t *words);

/// The handle of a graph argument. Fails if its weights do not convert.
int64_t passGraph(TrigonContext &context, const ValueType &parameter,
                  const TrigonTensor &tensor);

int64_t passForest(TrigonContext &context, const TrigonTensor &tensor);

/// The owner of one result.
struct Result {
  /// Takes an array from the call, or copies one that the call does not own.
  Result(TrigonContext &context, const ValueType &type, const int64_t *words,
         bool stayOnDevice);

  /// Hands the result to the caller.
  static TrigonValue publish(std::unique_ptr<Result> result);

private:
  TrigonTensor tensor = {};
  Buffer buffer;
  std::vector<int64_t> shape;
  int64_t scalar = 0;
};

} // namespace trigon::runtime

#endif // TRIGON_RUNTIME_CORE_VALUES_H
