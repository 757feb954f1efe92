//===- Sink.h - What a warp does with scores in any order -------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_LANDMARKS_SINK_H
#define TRIGON_CODEGEN_GPU_LANDMARKS_SINK_H

#include "trigon/codegen/builder/Order.h"
#include "trigon/codegen/gpu/landmarks/Crew.h"

namespace trigon::cuda {

/// The consumer of a search in which each lane has a row of its own, and the
/// columns, which are `i32`, come in no order. It is made on the host. In the
/// one kernel that uses it, all lanes of a warp call each method together.
class Sink {
public:
  /// Into how many parts the work on a row may be cut.
  static Val getMostParts(KernelBuilder &b, SearchOp op);
  static std::unique_ptr<Sink> create(KernelBuilder &b, SearchOp op,
                                      const Val &parts);
  virtual ~Sink() = default;

  virtual void start(const Crew &crew) {}
  virtual void take(const Crew &crew, const Val &isKept,
                    const Candidate &entry) = 0;
  /// For a selection: the worst score that can still enter.
  virtual Val getLimit() const { return {}; }
  /// Tightens the limit by what the other parts of the row have found.
  virtual void shareLimit(const Crew &crew) {}
  virtual void finish(const Crew &crew) {}
  /// On the host, after the kernel.
  virtual void joinParts() {}
};

std::unique_ptr<Sink> createBestSink(KernelBuilder &b, SearchOp op,
                                     const Val &parts);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_LANDMARKS_SINK_H
