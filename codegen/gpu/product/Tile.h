//===- Tile.h - A block's product of queries and points ---------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_PRODUCT_TILE_H
#define TRIGON_CODEGEN_GPU_PRODUCT_TILE_H

#include "trigon/codegen/gpu/Device.h"

namespace trigon::cuda {

constexpr int64_t kTileThreads = kRoomyBlock.threads;
/// The words of the widest access, and those of one by each thread of a block.
constexpr int64_t kGroup = 4, kRound = kTileThreads * kGroup;

inline Val loadGroup(const Ptr &words, const Val &offset) {
  return words.aligned(kGroup * sizeof(float)).load(offset, kGroup);
}

/// How a block shares out the pairs of its queries with one panel of points.
/// A thread has 64 of them: consecutive rows by consecutive columns. Lanes that
/// have the same rows are neighbours, so a warp holds its rows whole.
struct TileShape {
  constexpr int64_t getColumns() const { return rowLanes * threadColumns; }
  constexpr int64_t getWarpRows() const {
    return kWarpSize / rowLanes * threadRows;
  }
  constexpr int64_t getRows() const {
    return kTileThreads / rowLanes * threadRows;
  }
  constexpr int64_t getRowGroups() const { return threadColumns / kGroup; }

  int64_t rowLanes, threadRows, threadColumns;
};

/// Two buffers in shared memory. The next slab of a product arrives in one, in
/// rounds of a group for each thread, while the block reads the other.
class Staging {
public:
  Staging(const Thread &thread, mlir::Type word, int64_t rounds)
      : thread(thread), size(rounds * kRound),
        buffers(thread.shared(word, 2 * size)),
        arriving(thread.lane.getBuilder().var(0)) {}

  /// Starts to copy this thread's group of one round.
  void fetch(int64_t round, const Ptr &group) const {
    Ptr own = buffers + arriving + thread.inBlock * kGroup;
    thread.startCopy(own + round * kRound, group);
  }

  /// Waits for the slab. The barrier also frees the other buffer for the next.
  Ptr receive() {
    thread.awaitCopies();
    thread.syncBlock();
    Ptr slab = buffers + arriving;
    arriving = arriving ^ size;
    return slab;
  }

private:
  const Thread &thread;
  int64_t size;
  Ptr buffers;
  Var arriving;
};

/// Made in the kernel. All threads of the block call each method together.
class TileProduct {
public:
  /// A thread's sums, row by row, in groups of `f32`.
  using Sums = llvm::SmallVector<Val, 16>;

  virtual ~TileProduct() = default;

  /// Starts to load the first panel, whose first column is `first`.
  virtual void prefetch(const Val &first) = 0;
  /// Multiplies by the panel that was prefetched, and prefetches the `next`.
  /// This has a block barrier. The kernel must end with `awaitCopies`.
  virtual Sums multiply(const Val &first, const Val &next) = 0;
  /// Loads again what it holds in registers, so code before this can have them.
  virtual void reload() {}
};

/// Rows of `depth` 32-bit words, in the order in which a product reads them.
struct Factor {
  Ptr words;
  Val depth;
};

/// In `f32`. The factors are Panels, the points' by eights, and zeros fill them
/// to a multiple of `kFloatSlab` coordinates.
constexpr TileShape kFloatTile{16, 8, 8};
constexpr int64_t kFloatSlab = 8;
std::unique_ptr<TileProduct> createFloatProduct(const Thread &thread,
                                                const Factor &queries,
                                                const Factor &points,
                                                const Val &firstRow);

/// In `int8`, on the tensor cores. A word has four codes, and zeros fill a row
/// to a multiple of `kStepWords`.
constexpr TileShape kTensorTile{4, 4, 16};
constexpr int64_t kWordCodes = 4, kStepWords = 8;
std::unique_ptr<TileProduct> createTensorProduct(const Thread &thread,
                                                 const Factor &queries,
                                                 const Factor &points,
                                                 const Val &firstRow);

/// `sums` plus the product of two fragments, whose registers are lanes of
/// `i32`.
Val multiplyFragments(const Val &left, const Val &right, const Val &sums);

/// `Gathered` codes lie row by row, for a kernel that picks its own tiles.
enum class Side : uint8_t { Queries, Points, Gathered };

/// Stores the low bytes of four `i32` as the given word of a row.
void storeCodes(const Factor &factor, Side side, const Val &row,
                const Val &word, const Val &codes);

/// On the host. Whether the device's tensor cores get a known product right,
/// which is tried when this first runs on it.
Val trustsTensorCores(KernelBuilder &b);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_PRODUCT_TILE_H
