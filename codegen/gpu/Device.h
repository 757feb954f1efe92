//===- Device.h - Launches, threads and warps -------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_DEVICE_H
#define TRIGON_CODEGEN_GPU_DEVICE_H

#include "trigon/codegen/builder/Builder.h"

namespace trigon::cuda {

constexpr int64_t kWarpSize = 32;
/// The size of a block, for kernels with no reason to choose another.
constexpr int64_t kBlockThreads = 256;
constexpr int64_t kBlockWarps = kBlockThreads / kWarpSize;

/// One thread's view of the kernel that is being emitted. Positions and counts
/// are `index`, and a set of lanes is the bits of an `i32`.
///
/// Every thread of a block must reach a barrier, and every lane of a warp a
/// warp's operation. Those move scalars of any type.
class Thread {
public:
  using Combine = llvm::function_ref<Val(Val, Val)>;

  Thread(KernelBuilder &b, Val block, Val blocks, Val inBlock, int64_t threads);

  const Val block, blocks;
  /// This thread's number in its block and in its warp, and its warp's number.
  const Val inBlock, lane, warp;
  const int64_t threads;

  Val inGrid() const { return block * threads + inBlock; }
  Val warpInGrid() const { return block * (threads / kWarpSize) + warp; }

  /// This thread, by a number that the optimiser cannot see through. What a
  /// rare path derives from it is not hoisted to hold registers in a hot loop.
  Thread getOpaque() const;

  /// An uninitialised array that the block shares, aligned to 16 bytes.
  Ptr shared(mlir::Type element, int64_t count) const;
  /// Both wait for the others, and make their writes visible.
  void syncBlock() const;
  void syncWarp() const;
  /// A `syncBlock` that tells whether `condition` holds in any thread.
  Val anyInBlock(Val condition) const;

  /// Starts to copy 16 aligned bytes from global to shared memory, past the
  /// registers. They are this thread's write once it has called `awaitCopies`.
  void startCopy(const Ptr &shared, const Ptr &global) const;
  void awaitCopies() const;

  /// The value in lane `source`.
  Val shuffle(Val value, Val source) const;
  /// The value in the lane whose number differs in `bits`. Only the lanes in
  /// `members` need take part; null is all.
  Val shuffleXor(Val value, Val bits, Val members = {}) const;
  /// The value `distance` lanes below, or the lane's own if there is none.
  Val shuffleUp(Val value, Val distance) const;

  /// The lanes in which `condition` holds.
  Val ballot(Val condition) const;
  Val anyLane(Val condition) const { return ballot(condition) != 0; }
  /// How many of `lanes` are below this one.
  Val countBelow(Val lanes) const;

  /// Combines neighbours, then pairs of them and so on, and gives every lane
  /// the result for its run of `lanes`. `combine` must be commutative.
  Val reduceWarp(Val value, Combine combine, int64_t lanes = kWarpSize) const;
  /// The combination of this lane's value and all below it.
  Val scanWarp(Val value, Combine combine) const;

private:
  KernelBuilder &b;
};

struct BlockShape {
  int64_t threads = kBlockThreads;
  /// If set, registers are rationed so that a multiprocessor holds this many
  /// blocks. Otherwise ptxas chooses, and may spill to fit one more.
  int64_t resident = 0;
};

/// The shapes that leave each thread 168 registers, and all that it can have.
constexpr BlockShape kRoomyBlock{128, 3}, kRoomiestBlock{128, 2};

struct Launch {
  /// Follows the unit's name in the kernel's.
  llvm::StringRef name;
  Val blocks;
  BlockShape block = {};
};

/// Queues a kernel. It may capture only scalars and pointers, and no Var.
void launch(KernelBuilder &b, const Launch &shape,
            llvm::function_ref<void(const Thread &)> body);

/// Queues a kernel whose threads visit each position below `count`, with
/// neighbouring threads at neighbouring positions.
void launchEach(KernelBuilder &b, llvm::StringRef name, const Val &count,
                llvm::function_ref<void(Val position)> body,
                BlockShape block = {});

/// The same with a whole warp at each position.
void launchWarps(KernelBuilder &b, llvm::StringRef name, const Val &count,
                 llvm::function_ref<void(const Thread &, Val position)> body,
                 BlockShape block = {});

/// A buffer in the device's memory, held until `releaseTemporaries`.
Ptr allocate(KernelBuilder &b, mlir::Type element, llvm::ArrayRef<Val> extents);

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_DEVICE_H
