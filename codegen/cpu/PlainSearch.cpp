//===- PlainSearch.cpp - Every pair, from the rows as they are ------------===//
//
// It prepares nothing and reads the points once for each block of queries, so
// it is also the fastest way to answer a few.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/Search.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// The queries of a block take turns on this many points.
constexpr int64_t kChunkPoints = 64;
constexpr int64_t kLeastRows = 16, kMostRows = 32;

void cpu::emitPlainSearch(KernelBuilder &b, SearchOp op,
                          const Capabilities &cpu) {
  Search search(b, op);
  int64_t together = search.getLockStep(cpu);
  Grid grid(
      b, search.getSinkOperands(cpu),
      {1, kLeastRows, b.typed(kMostRows, b.index), search.dimensions + kLanes});

  grid.run(Layout(b), [&](const Task &task) {
    Ptr distances = b.local(search.distanceType, kChunkPoints);
    distances.store(0, b.typed(0, search.distanceType).spread(kChunkPoints));
    b.forRange(task.firstColumn, task.endColumn, kChunkPoints, [&](Val first) {
      Val end = min(first + kChunkPoints, task.endColumn), last = end - 1;
      b.forRange(0, task.rows, [&](Val slot) {
        Stream stream = task.getStream(slot);
        b.forRange(first, end, together, [&](Val point) {
          SmallVector<std::pair<Val, Val>> pairs;
          for (int64_t next : llvm::seq(together))
            pairs.emplace_back(stream.row, min(point + next, last));
          Ptr target = distances + (point - first);
          for (auto [next, distance] : llvm::enumerate(search.measure(pairs)))
            target.store(next, distance);
        });
        search.offerAll(grid.getSink(), stream, first, end, distances);
      });
    });
    search.countScored(task.rows * (task.endColumn - task.firstColumn));
  });
}
