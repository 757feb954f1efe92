//===- Arranged.h - A graph's layout, for its kernels -----------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GRAPH_ARRANGED_H
#define TRIGON_CODEGEN_GRAPH_ARRANGED_H

#include "trigon/codegen/builder/Builder.h"
#include "trigon/dialect/ir/GraphOps.h"
#include "trigon/runtime/GraphAbi.h"

namespace trigon {

/// Compressed rows. `weights` is null if the layout has none.
struct EdgeRows {
  Val getBegin(const Val &vertex) const { return offsets[vertex]; }
  Val getEnd(const Val &vertex) const { return (offsets + 1)[vertex]; }
  Val getDegree(const Val &vertex) const {
    return getEnd(vertex) - getBegin(vertex);
  }

  Ptr offsets, neighbors, weights;
};

/// Reads the handle of a graph, on the host. Only a layout has parts.
class Arranged {
public:
  Arranged(KernelBuilder &b, mlir::Value graph);

  /// As an `index`.
  Val getFact(TrigonGraphFact fact) const;
  Ptr getPart(TrigonGraphPart part, mlir::Type element) const;
  /// Null if the layout has none.
  Ptr getWeights() const;
  EdgeRows getRows() const;
  /// The incoming edges of the layouts `both` and `links`.
  EdgeRows getReverseRows() const;

  const DigraphType type;

private:
  KernelBuilder &b;
  Ptr facts;
};

/// The last position below `count` whose element of `ascending` is at most
/// `value`, or else zero.
Val bisect(const Ptr &ascending, const Val &count, const Val &value);

/// Copies `count` elements from the device's memory to the host's stack.
Ptr readBack(const Ptr &device, int64_t count);

/// Emits a `graph`, `view`, `arrange` or `property`, and gives its result.
mlir::Value emitHandleOp(KernelBuilder &b, mlir::Operation *op);

} // namespace trigon

#endif // TRIGON_CODEGEN_GRAPH_ARRANGED_H
