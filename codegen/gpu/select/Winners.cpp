//===- Winners.cpp - Writing the entries that are chosen ------------------===//

#include "trigon/codegen/gpu/select/Winners.h"

using namespace mlir;

namespace trigon::cuda {

/// A buffer is flushed only when the next step might not fit, so that it is
/// over three quarters full however rare the hits are.
constexpr int64_t kBufferEntries = 4 * kWarpSize;

Writer::Writer(const Thread &thread, const List &target, const Ptr &end,
               Batch batch)
    : thread(thread), target(target), end(end), batch(batch),
      buffered(thread.lane.getBuilder().var(0)) {
  if (batch != Buffer)
    return;
  Team warp = Team::ofWarp(thread);
  buffer = {warp.share(target.values.getElementType(), kBufferEntries),
            warp.share(target.indices.getElementType(), kBufferEntries)};
}

void Writer::write(const Tile &tile, const Val &slots) {
  KernelBuilder &b = slots.getBuilder();
  forEachHit(thread, tile, slots, [&](const Hits &hits) {
    if (batch == Entry)
      return b.ifThen(hits.isHit,
                      [&] { target.store(end.atomicAdd(0, 1), hits.entry); });
    Val first = batch == Step ? reserve(thread, end, hits.count) : buffered;
    const List &list = batch == Step ? target : buffer;
    b.ifThen(hits.isHit,
             [&] { list.store(first + hits.position, hits.entry); });
    if (batch == Step)
      return;
    buffered += hits.count;
    b.ifRarely(buffered > kBufferEntries - kWarpSize, [&] { flush(); });
  });
}

void Writer::flush() {
  if (batch != Buffer)
    return;
  Val size = buffered;
  size.getBuilder().ifThen(size > 0, [&] {
    Thread pinned = pin(thread);
    List reserved = target + reserve(pinned, end, size);
    pinned.syncWarp();
    Team::ofWarp(pinned).forEach(size, [&](Val position) {
      reserved.store(position, buffer[position]);
    });
    thread.syncWarp();
    buffered = 0;
  });
}

Range Winners::getWholeRange(const Val &length) const {
  Val highest = Range::getHighestKey(k.getBuilder(), getElementType());
  return Range::upTo(highest, length, k, kBlockDigitBits);
}

void Winners::collect(const Team &team, const Val &row, Scan scan,
                      const Range &cut, const Val &written) const {
  Ptr end = team.share(k.getBuilder().i64, 1);
  end.store(0, written, team.getMember() == 0);
  team.sync();
  Writer writer(team.thread, getList(row), end, Writer::Step);
  scan([&](const Tile &tile) {
    Range::Split split = cut.split(tile);
    writer.write(tile, split.ahead | split.inside);
  });
}

void Winners::selectFrom(const List &entries, const Val &rows,
                         const Val &length, const Val &columns) const {
  launch(k.getBuilder(), {"settle", rows, kSelectingBlock},
         [&](const Thread &thread) {
           Team team = Team::ofBlock(thread);
           auto scan = [&](TileVisitor visit) {
             scanList(thread, direction, entries + thread.block * length,
                      length, team.getTurn(), [&](Tile tile) {
                        tile.kept = tile.filter([&](int64_t slot) {
                          return tile.getColumn(slot) >= 0;
                        });
                        visit(tile);
                      });
           };
           Range cut =
               settle(team, getElementType(), scan, getWholeRange(columns));
           collect(team, thread.block, scan, cut, 0);
           pad(team, thread.block, cut.ahead + cut.rank);
         });
}

void Winners::pad(const Team &team, const Val &row, const Val &found) const {
  List rest = getList(row) + found;
  Val padding = getPadding(k.getBuilder(), direction, getElementType());
  team.forEach(k - found,
               [&](Val position) { rest.store(position, {padding, -1}); });
}

} // namespace trigon::cuda
