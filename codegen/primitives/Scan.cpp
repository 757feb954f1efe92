//===- Scan.cpp - Running sums --------------------------------------------===//
//
// A row is cut into chunks, and a chunk into tiles of one term for each lane of
// a team. At every level a sum is (the last sum of all that lies to the left) +
// (a sum within the part). That is what keeps the sums monotone.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/primitives/Primitives.h"

using namespace mlir;
using namespace trigon;

constexpr int64_t kChunk = 4096;
/// A row this short would leave most of a team idle.
constexpr int64_t kShortRow = 16;

/// Gives the sums of one tile, and moves the carry past it.
using TileScan = Val (*)(const Team &team, Val terms, Var &carry);

/// Sklansky's network ("Conditional-sum addition logic", 1960): the upper half
/// of each block takes in the last sum of the lower half.
static Val scanByTree(const Team &team, Val terms, Var &carry) {
  for (int64_t half = 1; half < kTeamSize; half *= 2) {
    Val lower = team.read(terms, (team.lane & (-2 * half)) + (half - 1));
    terms = select((team.lane & half) == 0, terms, lower + terms);
  }
  Val before = carry;
  carry = before + team.read(terms, kTeamSize - 1);
  return before + terms;
}

/// Each sum is the one before it plus a term, as the chunks' offsets must be.
static Val scanInOrder(const Team &team, Val terms, Var &carry) {
  KernelBuilder &b = terms.getBuilder();
  Var sums = b.var(terms);
  b.forRange(b.typed(0, b.i32), kTeamSize, [&](Val lane) {
    carry += team.read(terms, lane);
    sums = select(team.lane == lane, carry, sums);
  });
  return sums;
}

/// Scans `length` terms, and gives their total. `use` takes each tile's sums.
static Val scanRun(const Team &team, const Ptr &terms, const Val &length,
                   TileScan scanTile,
                   function_ref<void(Val at, Val sums, Val mask)> use) {
  KernelBuilder &b = team.lane.getBuilder();
  Type wide = getAccumulatorType(b, terms.getElementType());
  Var carry = b.var(0, wide);
  b.forRange(0, length, team.loadsInFlight * kTeamSize, [&](Val begin) {
    SmallVector<std::array<Val, 3>> tiles;
    for (int64_t tile : llvm::seq(team.loadsInFlight)) {
      Val first = begin + tile * kTeamSize;
      Val mask = team.lane < min(length - first, kTeamSize).to(b.i32);
      Val at = first + team.offset;
      tiles.push_back({at, terms.load(at, mask.getLanes(), mask), mask});
    }
    for (const auto &[at, tile, mask] : tiles) {
      Val sums = scanTile(team, tile.to(wide), carry);
      if (use)
        use(at, sums, mask);
    }
  });
  return carry;
}

static void scanLongRows(Executor &executor, const Array &terms,
                         const Array &sums, const Val &rows) {
  KernelBuilder &b = executor.getBuilder();
  Type wide = getAccumulatorType(b, terms.getElementType());
  Val length = terms.extents.back();
  Val chunks = ceilDiv(length, kChunk);

  // The offset of each chunk but a row's first.
  Val later = max(chunks - 1, 0);
  Array offsets = executor.temporary(wide, {rows, later});
  b.ifThen(later > 0, [&] {
    executor.forEachByTeam(
        "scan_totals", rows * later, kChunk, [&](Val item, const Team &team) {
          SmallVector<Val> at = delinearize(item, offsets.extents);
          Val total = scanRun(team, terms.row(at[0]) + at[1] * kChunk, kChunk,
                              scanByTree, nullptr);
          offsets.data.store(item, total, (team.lane == 0).lane(0));
        });
    executor.forEachByTeam("scan_offsets", rows, later,
                           [&](Val row, const Team &team) {
                             Ptr totals = offsets.row(row);
                             scanRun(team, totals, later, scanInOrder,
                                     [&](Val at, Val sum, Val mask) {
                                       totals.store(at, sum, mask);
                                     });
                           });
  });

  executor.forEachByTeam(
      "scan", rows * chunks, min(length, kChunk),
      [&](Val item, const Team &team) {
        SmallVector<Val> at = delinearize(item, {rows, chunks});
        Val row = at[0], chunk = at[1], begin = chunk * kChunk;
        Val offset = offsets.row(row).load(chunk - 1, 1, chunk > 0);
        Ptr out = sums.row(row) + begin;
        scanRun(team, terms.row(row) + begin, min(length - begin, kChunk),
                scanByTree, [&](Val at, Val sum, Val mask) {
                  out.store(at, (offset + sum).to(out.getElementType()), mask);
                });
      });
}

static void scanShortRows(Executor &executor, const Array &terms,
                          const Array &sums, const Val &rows) {
  KernelBuilder &b = executor.getBuilder();
  Type wide = getAccumulatorType(b, terms.getElementType());
  Val length = terms.extents.back();
  executor.forEach("scan_short", rows, length, [&](Val row) {
    Var sum = b.var(0, wide);
    b.forRange(0, length, [&](Val at) {
      sum += terms.row(row)[at].to(wide);
      sums.row(row).store(at, sum.get().to(sums.getElementType()));
    });
  });
}

void trigon::scan(Executor &executor, const Array &terms, const Array &sums) {
  KernelBuilder &b = executor.getBuilder();
  Val rows = product(b, ArrayRef(terms.extents).drop_back());
  Val length = b.typed(terms.extents.back(), b.index);
  // A lone row of floats must round as it would in a batch.
  if (terms.getRank() == 1 && !isa<FloatType>(terms.getElementType()))
    return scanLongRows(executor, terms, sums, rows);
  b.ifThen(
      length <= kShortRow, [&] { scanShortRows(executor, terms, sums, rows); },
      [&] { scanLongRows(executor, terms, sums, rows); });
}
