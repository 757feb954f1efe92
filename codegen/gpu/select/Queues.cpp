//===- Queues.cpp - Selection in one read ---------------------------------===//
//
// A warp streams its tiles past a threshold. What passes joins its queue, and a
// full queue is cut back to k, which tightens the threshold. A short row is one
// warp's. The warps of a long row pool their queues, and a block selects from
// the pool.
//
// The k-th best of a sample is a threshold for the whole row, so a long row is
// read in rounds: a few of its tiles, then many times as many, and last all.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/select/Methods.h"
#include "trigon/codegen/gpu/select/Schedule.h"

using namespace mlir;

namespace trigon::cuda {
namespace {

/// No winner ranks after this key and column.
struct Threshold {
  Val key, column;
};

/// What a warp has kept of the tiles that it has seen.
class Queue {
public:
  Queue(const Thread &thread, const Winners &winners, const List &entries,
        const Threshold &threshold)
      : b(winners.k.getBuilder()), thread(thread), winners(winners),
        entries(entries), size(b.var(0)), key(b.var(threshold.key, b.i64)),
        column(b.var(threshold.column, b.i64)) {}

  Val getSize() const { return size; }
  /// The tile has no column before `first`.
  void offer(const Tile &tile, const Val &first);
  void cutBack(const Val &length);
  void copyTo(const Team &warp, const List &target) const;

private:
  KernelBuilder &b;
  const Thread &thread;
  const Winners &winners;
  List entries;
  Var size, key, column;

  void push(const Tile &tile, const Val &slots);
};

class QueueSelection {
public:
  QueueSelection(KernelBuilder &b, Scores &scores, const Winners &winners);
  void emit();

private:
  /// What the device holds for each long row.
  static constexpr int64_t kKey = 0, kColumn = 1, kPooled = 2, kStateWords = 3;

  Val getWarps() const;
  Val getWidth() const;
  Ptr getState(const Val &slot) const { return states + slot * kStateWords; }
  Threshold getOpenThreshold() const;

  void filter(const Val &stride);
  void runTask(const Thread &thread, const List &entries, const Job &job,
               const Val &part, const Val &stride);
  void reducePools(const Val &isLast);

  KernelBuilder &b;
  Scores &scores;
  const Winners &winners;
  /// A queue is cut back when it has more than `longest` entries.
  Val k, longest, warps, width;
  Schedule schedule;
  Ptr states;
  /// Room for k entries for each task.
  List pools;
};

} // namespace

void Queue::push(const Tile &tile, const Val &slots) {
  forEachHit(thread, tile, slots, [&](const Hits &hits) {
    b.ifThen(hits.isHit,
             [&] { entries.store(size + hits.position, hits.entry); });
    size += hits.count;
  });
}

void Queue::offer(const Tile &tile, const Val &first) {
  // One comparison for each entry: ties enter or not by the tile's place.
  Type type = tile.keys.front().getType();
  Val bound = key.get().to(type), losesTies = first > column;
  Val limit = bound - losesTies.to(type);
  Val slots = tile.filter(
      [&](int64_t slot) { return !lessUnsigned(limit, tile.keys[slot]); });
  push(tile, select(losesTies & (bound == 0), 0, slots));
}

void Queue::cutBack(const Val &length) {
  Thread pinned = pin(thread);
  Team warp = Team::ofWarp(pinned);
  Val count = size;
  auto scan = [&](TileVisitor visit) {
    scanList(pinned, winners.direction, entries, count, warp.getTurn(), visit);
  };
  Range cut = settle(warp, winners.getElementType(), scan,
                     Range::upTo(key, length, winners.k, kWarpDigitBits));
  size = 0;
  scan([&](const Tile &tile) {
    Range::Split split = cut.split(tile);
    warp.sync();
    push(tile, split.ahead | split.inside);
  });
  warp.sync();
  key = cut.high;
  column = cut.last;
}

void Queue::copyTo(const Team &warp, const List &target) const {
  warp.sync();
  warp.forEach(
      size, [&](Val position) { target.store(position, entries[position]); });
  warp.sync();
}

QueueSelection::QueueSelection(KernelBuilder &b, Scores &scores,
                               const Winners &winners)
    : b(b), scores(scores), winners(winners), k(winners.k),
      longest(k + max(k, 2 * kWarpSize)), warps(getWarps()), width(getWidth()),
      schedule(b, scores, 2 * width, width),
      states(allocate(b, b.i64, {schedule.slots, kStateWords})),
      pools(List::allocate(b, winners.getElementType(), {schedule.tasks, k})) {}

/// A few times what the device holds, unless their queues would be large.
Val QueueSelection::getWarps() const {
  constexpr int64_t fewest = 4, most = 48, entries = int64_t{1} << 22;
  Val workers = b.workers();
  Val affordable = min(entries / k, workers * most);
  return max(affordable, workers * fewest);
}

/// A part is worth a queue only if it is several times wider.
Val QueueSelection::getWidth() const {
  constexpr int64_t fewestTiles = 8, columnsPerEntry = 4;
  Val narrowest = max(k * columnsPerEntry, fewestTiles * kTileColumns);
  return max(ceilDiv(scores.getTotal(), warps), narrowest);
}

Threshold QueueSelection::getOpenThreshold() const {
  return {Range::getHighestKey(b, winners.getElementType()),
          b.typed(INT64_MAX, b.i64)};
}

/// A job without a slot is a short row.
void QueueSelection::runTask(const Thread &thread, const List &entries,
                             const Job &job, const Val &part,
                             const Val &stride) {
  Val isLong = job.slot >= 0;
  Ptr state = getState(job.slot);
  Threshold open = getOpenThreshold();
  Queue queue(thread, winners, entries,
              {select(isLong, state.load(kKey, 1, isLong), open.key),
               select(isLong, state.load(kColumn, 1, isLong), open.column)});

  // The first tile wins ties, and one of the two ends is the best if the row is
  // sorted. The rest follow by steps of the golden ratio, so few set a record.
  Row row = scores.getRow(job.row);
  Val tiles = ceilDiv(ceilDiv(row.tiles, stride) - part, job.parts).to(b.i64);
  Val mask = (1 << (64 - countLeadingZeros(max(tiles - 1, 0)))) - 1;
  Val step = (mask * 633 >> 10) | 1;
  Var position = b.var(0, b.i64);
  auto getTile = [&](const Val &isDone) {
    Val number = (position * job.parts + part) * stride;
    return select(isDone, row.tiles, number).toIndex();
  };
  auto isSkipped = [&] {
    position = (position + step) & mask;
    return !isBetween(position, 1, tiles - 1);
  };
  auto getNext = [&](Val) {
    Val wasFirst = position == 0;
    b.ifThen(
        wasFirst, [&] { position = tiles - 1; },
        [&] { b.whileLoop(isSkipped, [] {}); });
    return getTile(position == select(wasFirst, 0, tiles - 1));
  };
  scores.scan(thread, row, getTile(tiles == 0), getNext,
              [&](const Tile &tile, Val start, Val isLast) {
                queue.offer(tile, start);
                Val limit = select(isLast, k, longest);
                b.ifRarely(queue.getSize() > limit,
                           [&] { queue.cutBack(row.length); });
              });

  Thread pinned = pin(thread);
  Team warp = Team::ofWarp(pinned);
  Val size = queue.getSize();
  Var pooled = b.var(0);
  b.ifThen(isLong & (size > 0),
           [&] { pooled = reserve(pinned, state + kPooled, size); });
  List pool = pools + job.firstTask * k + pooled;
  queue.copyTo(warp, List::select(isLong, pool, winners.getList(job.row)));
  winners.pad(warp, job.row, select(isLong, k, size));
}

/// Reads one tile in `stride` of the long rows. The last round adds the short.
void QueueSelection::filter(const Val &stride) {
  Val hasShort = stride == 1;
  if (!scores.isRagged())
    hasShort = hasShort & (schedule.slots == 0);
  Val tasks = schedule.tasks + select(hasShort, scores.rows, 0);
  Val launched = min(tasks, warps);
  Val capacity = min(longest + kTileColumns, scores.columns);
  List queues =
      List::allocate(b, winners.getElementType(), {launched, capacity});

  auto work = [&](const Thread &thread, Val warp) {
    b.forRange(warp, tasks, launched, [&](Val task) {
      Var slot = b.var(-1), row = b.var(-1), firstTask = b.var(0),
          parts = b.var(1), part = b.var(0);
      auto takePart = [&](const Job &job, const Val &own) {
        slot = job.slot;
        row = job.row;
        firstTask = job.firstTask;
        parts = job.parts;
        part = own;
      };
      b.ifThen(
          task < schedule.tasks, [&] { schedule.withTask(task, takePart); },
          [&] {
            Val number = task - schedule.tasks;
            row = select(schedule.getSlot(number) < 0, number, -1);
          });
      b.ifThen(row >= 0, [&] {
        runTask(thread, queues + warp * capacity, {slot, row, firstTask, parts},
                part, stride);
      });
    });
  };
  launchWarps(b, "queues", launched, work, scores.getBlockShape());
}

/// Turns each pool into the next round's threshold, or into the winners.
void QueueSelection::reducePools(const Val &isLast) {
  constexpr BlockShape block{512, 1};
  auto reduce = [&](const Team &team, const Job &job) {
    Ptr state = getState(job.slot);
    Val size = state[kPooled];
    auto scan = [&](TileVisitor visit) {
      scanList(team.thread, winners.direction, pools + job.firstTask * k, size,
               team.getTurn(), visit);
    };
    Range whole = Range::upTo(state[kKey], scores.getRow(job.row).length, k,
                              kBlockDigitBits);
    Range cut = settle(team, winners.getElementType(), scan, whole);
    b.ifThen(isLast, [&] {
      winners.collect(team, job.row, scan, cut, 0);
      winners.pad(team, job.row, min(size, k));
    });
    b.ifThen(team.getMember() == 0, [&] {
      state.store(kPooled, 0);
      b.ifThen(size >= k, [&] {
        state.store(kKey, cut.high);
        state.store(kColumn, cut.last);
      });
    });
  };
  launch(b, {"pools", schedule.slots, block}, [&](const Thread &thread) {
    schedule.withSlot(thread.block, [&](const Job &job) {
      reduce(Team::ofBlock(thread), job);
    });
  });
}

void QueueSelection::emit() {
  launchEach(b, "open", schedule.slots, [&](Val slot) {
    Threshold open = getOpenThreshold();
    Ptr state = getState(slot);
    state.store(kKey, open.key);
    state.store(kColumn, open.column);
    state.store(kPooled, 0);
  });

  // A round that reads `growth` times more lets about `growth` * k entries
  // pass.
  constexpr int64_t poolEntries = 8192, leastGrowth = 8, mostGrowth = 256;
  Val growth = max(min(poolEntries / k, mostGrowth), leastGrowth);
  Val allowed = 2 * growth * k, fullest = schedule.mostParts * k;
  Var stride = b.var(1);
  b.whileLoop([&] { return min(scores.columns / stride, fullest) > allowed; },
              [&] { stride = stride * growth; });
  b.whileLoop([&] { return stride > 0; },
              [&] {
                Val now = stride;
                filter(now);
                reducePools(now == 1);
                stride = now / growth;
              });
}

void selectByQueues(KernelBuilder &b, Scores &scores, const Winners &winners) {
  QueueSelection(b, scores, winners).emit();
}

} // namespace trigon::cuda
