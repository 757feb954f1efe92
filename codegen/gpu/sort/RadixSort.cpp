//===- RadixSort.cpp - A stable sort of plain keys ------------------------===//
//
// One pass for each byte of the key, from the lowest, after Satish, Harris and
// Garland, "Designing efficient sorting algorithms for manycore GPUs" (2009).
// A row is cut into parts, each the work of one block. A pass counts the digits
// of each part, scans the counts, and scatters. The scatter sorts a tile at a
// time in shared memory, so that equal digits leave as one stretch.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/sort/RadixSort.h"
#include "trigon/codegen/gpu/Device.h"
#include "trigon/codegen/gpu/sort/Keys.h"
#include "trigon/codegen/primitives/Primitives.h"

using namespace mlir;

namespace trigon::cuda {

constexpr int64_t kDigitBits = 8, kDigits = 1 << kDigitBits;
static_assert(kDigits == kBlockThreads, "each thread looks after one digit");
/// The bytes of keys that a tile may take of shared memory, and the most keys.
constexpr int64_t kTileKeyBytes = 16384, kMostTileKeys = 4096;
constexpr int64_t kResidentBlocks = 2;
/// Enough that the last wave costs little.
constexpr int64_t kPartsPerMultiprocessor = 4 * kResidentBlocks;

/// The lanes that hold the same digit as this one. A vote for each bit takes
/// the same time for any digits, which `match.any` does not.
static Val findEqualDigits(const Thread &thread, const Val &digit) {
  KernelBuilder &b = digit.getBuilder();
  Var peers = b.var(-1, b.i32);
  b.forRange(b.typed(0, b.i32), kDigitBits, [&](Val bit) {
    Val isSet = ((digit >> bit) & 1) != 0;
    Val lanes = thread.ballot(isSet);
    peers = peers & select(isSet, lanes, ~lanes);
  });
  return peers;
}

namespace {
/// What one pass reads and writes. The columns are null when sorting values.
struct RadixPass {
  Val shift, isFirst, isLast;
  Ptr sourceBits, sourceColumns, targetBits, targetColumns;
};

/// The columns of a row that one block takes.
struct Part {
  Val start, begin, end;
  /// The offset, in the table, of its count of this thread's digit.
  Val entry;
};

/// What a block keeps in shared memory while it scatters.
struct Staging {
  /// By warp and digit: first a count, and then a place in the tile.
  Ptr counters;
  Ptr warpTotals;
  /// By digit: what turns a place in the tile into one in the result.
  Ptr displacements;
  Ptr bits, columns;
};

class RadixSort {
public:
  RadixSort(KernelBuilder &b, const Array &input, SortOutput output,
            const Ptr &result);
  void run();

private:
  Val getDigit(const RadixPass &pass, const Val &bits) const;
  Part getPart(const Thread &thread) const;
  void count(const RadixPass &pass);
  std::pair<Val, Val> placeDigits(const Thread &thread, const Staging &staging);
  void stageTile(const Thread &thread, const RadixPass &pass,
                 const Staging &staging, const Part &part, const Val &first,
                 Var &next);
  void scatter(const RadixPass &pass);

  KernelBuilder &b;
  Type element;
  Ptr input, result;
  bool givesIndices;
  int64_t keyBytes, tileKeys;
  Val rows, length;
  Val partLength, parts;
  /// A row of one tile needs no counts beforehand.
  Val isCounted;
  /// By row, digit and part, which is the order of the result.
  Ptr table;
};
} // namespace

RadixSort::RadixSort(KernelBuilder &b, const Array &input, SortOutput output,
                     const Ptr &result)
    : b(b), element(input.getElementType()), input(asBits(input.data)),
      result(asBits(result)), givesIndices(output == SortOutput::Indices),
      keyBytes(getStorageBytes(element)),
      tileKeys(std::min(kTileKeyBytes / keyBytes, kMostTileKeys)),
      rows(product(b, ArrayRef(input.extents).drop_back())),
      length(input.extents.back()), isCounted(length > tileKeys) {
  Val wanted = b.workers() * kPartsPerMultiprocessor;
  partLength = roundUp(ceilDiv(rows * length, wanted), tileKeys);
  parts = ceilDiv(length, partLength);
}

Val RadixSort::getDigit(const RadixPass &pass, const Val &bits) const {
  Val key = getKey(bits, element);
  // This makes the key unsigned, and only adds to a boolean's.
  key = key ^ llvm::minIntN(keyBytes * kDigitBits);
  return (key >> pass.shift.to(key.getType())).to(b.i32) & (kDigits - 1);
}

Part RadixSort::getPart(const Thread &thread) const {
  SmallVector<Val> at = delinearize(thread.block, {rows, parts});
  Val begin = at[1] * partLength;
  return {at[0] * length, begin, min(begin + partLength, length),
          (at[0] * kDigits + thread.inBlock) * parts + at[1]};
}

void RadixSort::count(const RadixPass &pass) {
  constexpr int64_t kLoadsInFlight = 8;
  launch(b, {"sort_count", rows * parts}, [&](const Thread &thread) {
    Part part = getPart(thread);
    Ptr row = pass.sourceBits + part.start;
    Ptr counts = thread.shared(b.i32, kDigits);
    counts.store(thread.inBlock, 0);
    thread.syncBlock();
    auto countSome = [&](Val first) {
      SmallVector<std::pair<Val, Val>> loads;
      for (int64_t load : llvm::seq(kLoadsInFlight)) {
        Val column = first + load * kBlockThreads;
        loads.emplace_back(column, row[min(column, part.end - 1)]);
      }
      for (const auto &[column, bits] : loads)
        b.ifThen(column < part.end,
                 [&] { counts.atomicAdd(getDigit(pass, bits), 1); });
    };
    b.forRange(part.begin + thread.inBlock, part.end,
               kLoadsInFlight * kBlockThreads, countSome);
    thread.syncBlock();
    table.store(part.entry, counts[thread.inBlock].toUnsigned(b.i64));
  });
}

/// Turns the warps' counts into places in the tile. Gives the first place of
/// this thread's digit, and its count.
std::pair<Val, Val> RadixSort::placeDigits(const Thread &thread,
                                           const Staging &staging) {
  Ptr counters = staging.counters + thread.inBlock;
  SmallVector<Val> before;
  Val total = b.typed(0, b.i32);
  for (int64_t warp : llvm::seq(kBlockWarps)) {
    before.push_back(total);
    total = total + counters[warp * kDigits];
  }
  Val running = thread.scanWarp(total, std::plus());
  staging.warpTotals.store(thread.warp, running, thread.lane == kWarpSize - 1);
  thread.syncBlock();

  Val first = running - total;
  for (int64_t warp : llvm::seq(kBlockWarps - 1)) {
    Val ofWarp = staging.warpTotals[warp];
    first = first + select(thread.warp > warp, ofWarp, 0);
  }
  for (int64_t warp : llvm::seq(kBlockWarps))
    counters.store(warp * kDigits, first + before[warp]);
  return {first.toIndex(), total.toIndex()};
}

/// Leaves the tile that starts at column `first` in shared memory, in the order
/// of its digits. `next` is where this thread's digit goes on in the result.
void RadixSort::stageTile(const Thread &thread, const RadixPass &pass,
                          const Staging &staging, const Part &part,
                          const Val &first, Var &next) {
  // Each warp takes consecutive columns, so its ranks follow their order.
  int64_t slots = tileKeys / kBlockThreads;
  Val own = first + thread.warp * (slots * kWarpSize) + thread.lane;
  auto load = [&](const Ptr &array, int64_t slot) {
    return (array + (part.start + own))
        .load(slot * kWarpSize, 1, part.end - own > slot * kWarpSize);
  };
  SmallVector<Val> bits, ranks;
  for (int64_t slot : llvm::seq(slots))
    bits.push_back(load(pass.sourceBits, slot));

  // Places past the part's end take the last digit, and so stay last.
  Ptr counters = staging.counters + thread.warp * kDigits;
  auto getCounter = [&](int64_t slot) {
    Val digit = getDigit(pass, bits[slot]);
    return select(part.end - own > slot * kWarpSize, digit, kDigits - 1);
  };
  for (int64_t round : llvm::seq(kDigits / kWarpSize))
    counters.store(thread.lane + round * kWarpSize, 0);
  for (int64_t slot : llvm::seq(slots)) {
    Val digit = getCounter(slot);
    Val peers = findEqualDigits(thread, digit);
    Val below = thread.countBelow(peers).to(b.i32);
    thread.syncWarp();
    Val earlier = counters[digit];
    thread.syncWarp();
    counters.store(digit, earlier + popCount(peers), below == 0);
    ranks.push_back(earlier + below);
  }
  thread.syncBlock();

  auto [place, total] = placeDigits(thread, staging);
  staging.displacements.store(thread.inBlock,
                              select(isCounted, next - place, part.start));
  next += total;
  thread.syncBlock();

  for (int64_t slot : llvm::seq(slots)) {
    ranks[slot] = ranks[slot] + counters[getCounter(slot)];
    staging.bits.store(ranks[slot], bits[slot]);
  }
  if (givesIndices) {
    auto stageColumns = [&](function_ref<Val(int64_t)> getColumn) {
      auto columns = llvm::map_to_vector(llvm::seq(slots), getColumn);
      for (auto [rank, column] : llvm::zip_equal(ranks, columns))
        staging.columns.store(rank, column);
    };
    auto number = [&](int64_t slot) {
      return own.to(b.i32) + slot * kWarpSize;
    };
    b.ifThen(
        pass.isFirst, [&] { stageColumns(number); },
        [&] { stageColumns(std::bind_front(load, pass.sourceColumns)); });
  }
  thread.syncBlock();
}

void RadixSort::scatter(const RadixPass &pass) {
  Launch shape{"sort_scatter", rows * parts, {kBlockThreads, kResidentBlocks}};
  launch(b, shape, [&](const Thread &thread) {
    Staging staging{thread.shared(b.i32, kBlockWarps * kDigits),
                    thread.shared(b.i32, kBlockWarps),
                    thread.shared(b.index, kDigits),
                    thread.shared(input.getElementType(), tileKeys),
                    givesIndices ? thread.shared(b.i32, tileKeys) : Ptr()};
    Part part = getPart(thread);
    Var next = b.var(
        table.load(part.entry - 1, 1, isCounted & (part.entry > 0)).toIndex());

    auto write = [&](Val place) {
      Val bits = staging.bits[place];
      Val at = staging.displacements[getDigit(pass, bits)] + place.toIndex();
      if (!givesIndices)
        return pass.targetBits.store(at, bits);
      Val column = staging.columns[place];
      b.ifThen(
          pass.isLast, [&] { result.store(at, column.toUnsigned(b.i64)); },
          [&] {
            pass.targetBits.store(at, bits);
            pass.targetColumns.store(at, column);
          });
    };
    // No barrier need follow the writing: until its first one, the next tile
    // touches only each warp's own counters.
    b.forRange(part.begin, part.end, tileKeys, [&](Val first) {
      stageTile(thread, pass, staging, part, first, next);
      Val keys = min(part.end - first, tileKeys).to(b.i32);
      b.forRange(thread.inBlock.to(b.i32), keys, kBlockThreads, write);
    });
  });
}

static Ptr choose(const Val &condition, const Ptr &ifTrue, const Ptr &ifFalse) {
  return {select(condition, ifTrue.getAddress(), ifFalse.getAddress()),
          ifTrue.getElementType()};
}

void RadixSort::run() {
  Val entries = select(isCounted, rows * kDigits * parts, 0);
  table = allocate(b, b.i64, entries);

  // Passes go back and forth between two sides. For values, the result is the
  // side that the last one writes.
  Val total = rows * length;
  using Sides = std::array<Ptr, 2>;
  auto allocateSides = [&](Type type) -> Sides {
    Ptr even = allocate(b, type, keyBytes > 1 ? total : 0);
    return {even, givesIndices ? allocate(b, type, keyBytes > 2 ? total : 0)
                               : result};
  };
  Sides bits = allocateSides(input.getElementType());
  Sides columns = givesIndices ? allocateSides(b.i32) : Sides();

  b.forRange(0, keyBytes, [&](Val byte) {
    RadixPass pass{byte * kDigitBits, byte == 0, byte == keyBytes - 1};
    Val isOdd = ((keyBytes - byte) & 1) != 0;
    pass.targetBits = choose(isOdd, bits[1], bits[0]);
    pass.sourceBits =
        choose(pass.isFirst, input, choose(isOdd, bits[0], bits[1]));
    if (givesIndices) {
      pass.targetColumns = choose(isOdd, columns[1], columns[0]);
      pass.sourceColumns = choose(isOdd, columns[0], columns[1]);
    }
    b.ifThen(isCounted, [&] {
      count(pass);
      Array counts{table, {entries}};
      scan(*createGpuExecutor(b), counts, counts);
    });
    scatter(pass);
  });
}

void radixSort(KernelBuilder &b, const Array &input, SortOutput output,
               const Ptr &result) {
  b.ifThen(product(b, input.extents) > 0,
           [&] { RadixSort(b, input, output, result).run(); });
}

} // namespace trigon::cuda
