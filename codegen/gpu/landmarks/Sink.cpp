//===- Sink.cpp - Counting, filling and storing in any order --------------===//

#include "trigon/codegen/gpu/landmarks/Sink.h"

using namespace mlir;

namespace trigon::cuda {
namespace {

/// The lanes of a team that keep their entries.
Val findKeepers(const Crew &crew, const Val &isKept) {
  return crew.thread.ballot(isKept) & crew.team;
}

class Count final : public Sink {
public:
  Count(KernelBuilder &b, SearchOp op)
      : b(b), counts(b.array(op.getOuts()[0]).data) {}

  void start(const Crew &) override { count.emplace(b.var(0, b.i32)); }

  void take(const Crew &crew, const Val &isKept, const Candidate &) override {
    *count += popCount(findKeepers(crew, isKept));
  }

  void finish(const Crew &crew) override {
    counts.store(crew.query.number, count->get().to(b.i64), crew.isLeader());
  }

private:
  KernelBuilder &b;
  Ptr counts;
  std::optional<Var> count;
};

/// Writes entries as they come. In the end the warp sorts its rows in turn.
class Fill final : public Sink {
public:
  Fill(KernelBuilder &b, SearchOp op)
      : b(b), starts(b.array(op.getStarts()).data),
        indices(b.array(op.getOuts()[0]).data) {
    if (op.getOuts().size() > 1)
      values = b.array(op.getOuts()[1]).data;
  }

  void start(const Crew &crew) override {
    next.emplace(b.var(starts[crew.query.number].toIndex()));
  }

  void take(const Crew &crew, const Val &isKept,
            const Candidate &entry) override {
    Val keepers = findKeepers(crew, isKept), first = *next;
    b.ifThen(isKept,
             [&] { write(first + crew.thread.countBelow(keepers), entry); });
    *next += popCount(keepers).toIndex();
  }

  void finish(const Crew &crew) override {
    const Thread &thread = crew.thread;
    Val begin = starts[crew.query.number].toIndex(), length = *next - begin;
    thread.syncWarp();
    Val isLeader = crew.isLeader();
    b.forEachBit(thread.ballot(isLeader & (length > 1)), [&](Val lane) {
      Val first = thread.shuffle(begin, lane);
      Val count = thread.shuffle(length, lane);
      b.ifThen(
          count <= kRankedSlots * kWarpSize,
          [&] { sortByRanking(thread, first, count); },
          [&] { sortByNetwork(thread, first, count); });
    });
  }

private:
  static constexpr int64_t kRankedSlots = 4;

  Candidate read(const Val &position) const {
    Val index = indices[position].to(b.i32);
    return {values.isNull() ? Val() : values[position], index};
  }

  void write(const Val &position, const Candidate &entry) const {
    indices.store(position, entry.index.to(b.i64));
    if (!values.isNull())
      values.store(position, entry.value);
  }

  /// Each lane holds a few entries, and counts the columns below theirs.
  void sortByRanking(const Thread &thread, const Val &first,
                     const Val &count) const {
    SmallVector<Val> places;
    SmallVector<Candidate> entries;
    SmallVector<Var> ranks;
    for (int64_t slot : llvm::seq(kRankedSlots)) {
      places.push_back(thread.lane + slot * kWarpSize);
      entries.push_back(read(first + min(places.back(), count - 1)));
      ranks.push_back(b.var(0, b.i32));
    }
    b.forRange(first, first + count, [&](Val position) {
      Val other = indices[position].to(b.i32);
      for (auto [rank, entry] : llvm::zip_equal(ranks, entries))
        rank += (other < entry.index).to(b.i32);
    });
    thread.syncWarp();
    for (int64_t slot : llvm::seq(kRankedSlots))
      b.ifThen(places[slot] < count, [&] {
        write(first + ranks[slot].get().toIndex(), entries[slot]);
      });
  }

  /// A bitonic network in place. Each merge starts by mirroring one half, so
  /// all exchanges go the same way, and those beyond the end can be left out.
  void sortByNetwork(const Thread &thread, const Val &first,
                     const Val &count) const {
    Var half = b.var(1), step = b.var(1);
    auto exchange = [&] {
      Val distance = step, isMirrored = distance == half;
      Val flipped = select(isMirrored, 2 * distance - 1, distance);
      Val pairs = roundUp(count, 2 * distance) >> 1;
      b.forRange(thread.lane, pairs, kWarpSize, [&](Val pair) {
        Val low = pair + (pair & -distance), high = low ^ flipped;
        b.ifThen(high < count, [&] {
          Candidate lhs = read(first + low), rhs = read(first + high);
          b.ifThen(rhs.index < lhs.index, [&] {
            write(first + low, rhs);
            write(first + high, lhs);
          });
        });
      });
      thread.syncWarp();
      Val isMerged = distance == 1, wider = half << 1;
      half = select(isMerged, wider, half);
      step = select(isMerged, wider, distance >> 1);
    };
    b.whileLoop([&] { return half < count; }, exchange);
  }

  KernelBuilder &b;
  Ptr starts, indices, values;
  std::optional<Var> next;
};

/// The outcomes of a test, which are false for every pair that is skipped.
class Store final : public Sink {
public:
  Store(KernelBuilder &b, SearchOp op)
      : b(b), result(b.array(op.getOuts()[0])) {
    launchEach(b, "clear", product(b, result.extents),
               [&](Val position) { result.data.store(position, 0); });
  }

  void take(const Crew &crew, const Val &isKept,
            const Candidate &entry) override {
    b.ifThen(isKept & entry.value, [&] {
      result.row(crew.query.number.toIndex()).store(entry.index, 1);
    });
  }

private:
  KernelBuilder &b;
  Array result;
};

} // namespace

Val Sink::getMostParts(KernelBuilder &b, SearchOp op) {
  if (op.getConsumer() == Consumer::Store)
    return kWarpSize;
  if (!isSelection(op.getConsumer()))
    return 1;
  // The lists of the parts hold no more entries than there are points.
  Val entries = product(b, b.array(op.getOuts()[0]).extents);
  return min(b.wrap(op.getColumns()) / max(entries, 1), kWarpSize);
}

std::unique_ptr<Sink> Sink::create(KernelBuilder &b, SearchOp op,
                                   const Val &parts) {
  switch (op.getConsumer()) {
  case Consumer::Count:
    return std::make_unique<Count>(b, op);
  case Consumer::Fill:
    return std::make_unique<Fill>(b, op);
  case Consumer::Store:
    return std::make_unique<Store>(b, op);
  default:
    assert(isSelection(op.getConsumer()) && "a reduction has no threshold");
    return createBestSink(b, op, parts);
  }
}

} // namespace trigon::cuda
