//===- Crew.cpp - Which threads serve which query -------------------------===//

#include "trigon/codegen/gpu/landmarks/Crew.h"
#include "trigon/codegen/gpu/landmarks/Groups.h"

using namespace mlir;

namespace trigon::cuda {

constexpr int64_t kLaneBits = llvm::ConstantLog2<kWarpSize>();

/// The bits that a number of at least zero needs, as an `i32`.
static Val countBits(const Val &number) {
  return 32 - countLeadingZeros(number.to(number.getBuilder().i32));
}

Roster::Roster(KernelBuilder &b, LandmarksOp op, const Val &mostParts)
    : b(b), type(op.getGroups().getType()), order(b.array(op.getOrder()).data),
      offsets(b.array(op.getOffsets()).data),
      rows(b.wrap(op.getSearch().getRows())),
      groups(b.array(op.getLandmarks()).extents[0]),
      tileBits(b.typed(kLaneBits, b.index)), parts(b.typed(1, b.index)) {
  if (!type.has(Refinement::Remapping)) {
    tiles = ceilDiv(rows, kWarpSize);
    positions = allocate(b, b.i32, rows);
    launchEach(b, "invert", rows, [&](Val position) {
      positions.store(order[position], position.to(b.i32));
    });
    return;
  }
  if (type.has(Refinement::Teams)) {
    // Each group in use brings a tile, and smaller tiles bring the rest.
    Val wanted = b.workers() * kLeastResidentWarps;
    Val missing = max(wanted - min(rows, groups), 1);
    tileBits = countBits(min(rows / missing, kWarpSize) >> 1).toIndex();
    parts = max(min(wanted / max(rows, 1), mostParts), 1);
  }
  tiles = (rows >> tileBits) + groups;
}

RowId Roster::getQuery(const Val &position) const {
  return {position.to(b.i32), order[position].to(b.i32)};
}

Val Roster::isInUse(const Val &group) const {
  Val begin = offsets[group];
  return begin < offsets[group + 1];
}

void Roster::assign(const Thread &thread,
                    function_ref<void(const Crew &)> body) const {
  Val block = thread.block.to(b.i32), lane = thread.lane.to(b.i32);
  Crew crew{thread};
  crew.parts = parts.to(b.i32);
  crew.part = block % crew.parts;
  Val tile = (block / crew.parts).toIndex();
  auto formTeams = [&](const Val &bits) {
    crew.teamSize = kWarpSize >> bits;
    crew.rank = lane >> bits;
    crew.leader = lane - (crew.rank << bits);
    crew.team = thread.ballot(crew.leader == 0) << crew.leader;
  };
  if (!type.has(Refinement::Remapping)) {
    formTeams(tileBits.to(b.i32));
    return assignInOrder(crew, tile, body);
  }

  // This leaves each group room for its tiles, and so needs no prefix sum.
  auto getFirstTile = [&](Val group) {
    return (offsets[group].toIndex() >> tileBits) + group;
  };
  Val home =
      findGroup(groups, [&](Val group) { return getFirstTile(group) <= tile; });
  Val skipped = (tile - getFirstTile(home)) << tileBits;
  Val first = offsets[home].toIndex() + skipped;
  Val left = offsets[home + 1].toIndex() - first;
  b.ifThen(left > 0, [&] {
    Val count = min(left, 1 << tileBits).to(b.i32);
    formTeams(type.has(Refinement::Teams) ? countBits(count - 1)
                                          : tileBits.to(b.i32));
    crew.isLive = crew.leader < count;
    crew.query = getQuery(first + min(crew.leader, count - 1).toIndex());
    crew.home = home.to(b.i32);
    body(crew);
  });
}

/// The queries of a warp then have different groups, which it serves in turn.
void Roster::assignInOrder(Crew crew, const Val &tile,
                           function_ref<void(const Crew &)> body) const {
  const Thread &thread = crew.thread;
  Val row = tile * kWarpSize + thread.lane;
  Val position = positions[min(row, rows - 1)].toIndex();
  crew.query = getQuery(position);
  Val own =
      findGroup(groups, [&](Val group) { return offsets[group] <= position; });
  Var waiting = b.var(thread.ballot(row < rows));
  b.whileLoop([&] { return waiting != 0; },
              [&] {
                crew.home =
                    thread.shuffle(own.to(b.i32), countTrailingZeros(waiting));
                crew.isLive = own == crew.home.toIndex();
                crew.isLive = crew.isLive & (row < rows);
                waiting = ~thread.ballot(crew.isLive) & waiting;
                body(crew);
              });
}

} // namespace trigon::cuda
