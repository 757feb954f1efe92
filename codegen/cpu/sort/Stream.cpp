//===- Stream.cpp - The k best in one read --------------------------------===//
//
// Vectors of keys are compared with a limit, and the few that pass are appended
// to a buffer. A full buffer is cut back to its k best, which tightens the
// limit.
//
// The first limit is a guess from a sample of the whole row, so that little
// passes even if the keys keep improving. If fewer than k do, the guess was too
// bold, and the row is read again without one.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/sort/Candidates.h"
#include "trigon/codegen/cpu/sort/WordSort.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// A sample is one vector in this many, within these limits.
constexpr int64_t kSampleStride = 32, kLeastSampleVectors = 16,
                  kMostSampleVectors = 256;
/// The columns that are screened at once.
constexpr int64_t kScreenLanes = 4 * kLanes;
/// If no more than this many of them pass, they are taken one by one.
constexpr int64_t kFewLanes = 6;
/// Beyond the k that stay, a buffer has room for as many again and these.
constexpr int64_t kSpareCandidates = 256;
/// A shorter part would spend its time on its own k best.
constexpr int64_t kColumnsPerResult = 16, kTasksPerWorker = 2;

namespace {
class StreamOrder {
public:
  StreamOrder(KernelBuilder &b, KeyedRows &rows, const Capabilities &cpu)
      : b(b), rows(rows), cpu(cpu), k(min(rows.wanted, rows.longest)),
        highest(getHighestWord(rows.key)) {}

  void emit();

private:
  Val guessLimit(const Val &row, const Val &begin, const Val &end,
                 const Ptr &best);
  void takeNext(const Val &row, Var &next, const Val &end, const Val &limit,
                Candidates &candidates);
  void collect(const Val &row, const Val &begin, const Val &end,
               Candidates &candidates, const Ptr &work);
  void finish(const Val &row, Candidates &candidates, const Ptr &work);

  KernelBuilder &b;
  KeyedRows &rows;
  const Capabilities &cpu;
  Val k, capacity;
  int64_t highest;
};
} // namespace

Val StreamOrder::guessLimit(const Val &row, const Val &begin, const Val &end,
                            const Ptr &best) {
  Val length = end - begin;
  Val vectors = max(length / (kSampleStride * kLanes), kLeastSampleVectors);
  vectors = min(min(vectors, kMostSampleVectors), length / kLanes);
  Var limit = b.var(highest, rows.key);
  b.ifThen(length >= 4 * k + kLanes, [&] {
    // Four standard deviations more than the sample's share of the k best.
    Val share = (k * vectors * kLanes).to(b.f32) / length.to(b.f32);
    Val rank = min((fma(sqrt(share), 4.0, share) + 3.0).toIndex(), k);
    // The best of each of several groups stands for it, which errs safely.
    Val groups = min(ceilDiv(3 * rank, kLanes), vectors) * kLanes;
    b.forRange(0, groups, kLanes, [&](Val at) {
      best.as(rows.key).store(at, b.typed(highest, rows.key).spread(kLanes));
    });
    Val stride = length / vectors;
    Var group = b.var(0);
    b.forRange(0, vectors, [&](Val number) {
      Val column = begin + number * stride + (stride - kLanes) / 2;
      auto [keys, kept] =
          rows.load(row, Lanes::consecutive(column), {kLanes, {}});
      Ptr own = best.as(rows.key) + group;
      Val known = own.load(0, kLanes);
      own.store(0, select(intersect(keys < known, kept), keys, known));
      group = select(group + kLanes == groups, 0, group + kLanes);
    });
    b.ifThen(rank <= groups, [&] {
      limit = findKeyOfRank(cpu, best.as(rows.key), groups, rank - 1,
                            best + kMostSampleVectors * kLanes);
    });
  });
  return limit;
}

/// Skips to the next columns that pass the screen, and appends those that
/// count.
void StreamOrder::takeNext(const Val &row, Var &next, const Val &end,
                           const Val &limit, Candidates &candidates) {
  Var bits = b.var(0, b.i64);
  b.whileLoop(
      [&] {
        bits = b.ifValue(
            next + kScreenLanes <= end,
            [&] { return rows.screen(row, next, kScreenLanes, limit); },
            [&] { return -1; });
        return bits == 0;
      },
      [&] { next += kScreenLanes; });

  Val first = next;
  auto takeOne = [&](Val lane) {
    Val column = first + lane, key = rows.load(row, column, {}).keys;
    candidates.append(key, column, key <= limit);
  };
  auto takeVector = [&](Val column, Val mask) {
    auto [keys, kept] =
        rows.load(row, Lanes::consecutive(column), {kLanes, mask});
    candidates.append(keys, column,
                      intersect(intersect(keys <= limit, kept), mask));
  };
  b.ifThen(
      popCount(bits) <= kFewLanes, [&] { b.forEachBit(bits, takeOne); },
      [&] {
        b.forVectors(first, min(first + kScreenLanes, end), kLanes, takeVector);
      });
  next += kScreenLanes;
}

/// Leaves candidates that include the k best of these columns.
void StreamOrder::collect(const Val &row, const Val &begin, const Val &end,
                          Candidates &candidates, const Ptr &work) {
  Var limit = b.var(guessLimit(row, begin, end, work));
  Var isDone = b.var(0, b.i1);
  auto read = [&] {
    Val isGuess = limit != highest;
    candidates.clear();
    Var next = b.var(begin);
    b.whileLoop([&] { return next < end; },
                [&] {
                  takeNext(row, next, end, limit, candidates);
                  b.ifRarely(candidates.size() >= capacity,
                             [&] { limit = candidates.keepBest(k, work); });
                });
    isDone = (candidates.size() >= k) | !isGuess;
    limit = highest;
  };
  b.whileLoop([&] { return !isDone; }, read);
}

void StreamOrder::finish(const Val &row, Candidates &candidates,
                         const Ptr &work) {
  Val count = min(candidates.size(), k);
  candidates.sort(count, work, [&](function_ref<Val(Val)> getPlace) {
    rows.write(row, b.typed(0, b.index), count, [&](Val at, int64_t, Val) {
      return candidates.getColumn(getPlace(at));
    });
  });
  rows.finish(row, count);
}

void StreamOrder::emit() {
  capacity = 2 * k + kSpareCandidates;
  PositionWords::checkLength(min(capacity + kScreenLanes, rows.longest));
  Val workers = b.workers();
  Val tasks = select(workers == 1, 1, workers * kTasksPerWorker);
  Val worthwhile = rows.longest / (k * kColumnsPerResult + 2 * kTaskSteps);
  Val parts = max(min(ceilDiv(tasks, max(rows.rows, 1)), worthwhile), 1);
  Val isCut = parts > 1;

  // The parts of a row leave their k best side by side.
  Val cutRows = select(isCut, rows.rows, 0);
  Array partKeys = b.temporary(rows.key, {cutRows, parts, k});
  Array partColumns = b.temporary(b.i64, {cutRows, parts, k});
  Ptr partSizes = b.temporary(b.index, {cutRows, parts}).data;

  Layout scratch(b);
  Val room = min(capacity, rows.longest) + kScreenLanes + 2 * kLanes;
  Layout::Field keys = scratch.add(rows.key, room);
  Layout::Field columns = scratch.add(b.i64, room);
  Layout::Field work =
      scratch.add(b.i64, max(room, 2 * kMostSampleVectors * kLanes));
  Val streams = rows.rows * parts;
  Val share = ceilDiv(2 * kTaskSteps, rows.longest / parts + 8 * k + 256);
  b.parallelFor(
      ceilDiv(streams, share), scratch.getBytes(), [&](Val task, Ptr bytes) {
        Candidates candidates(cpu, keys.in(bytes), columns.in(bytes));
        Val first = task * share;
        b.forRange(first, min(first + share, streams), [&](Val stream) {
          Val row = stream / parts, length = rows.getLength(row);
          Val width = roundUp(ceilDiv(length, parts), kLanes);
          Val begin = min((stream - row * parts) * width, length);
          collect(row, begin, min(begin + width, length), candidates,
                  work.in(bytes));
          b.ifThen(
              isCut,
              [&] {
                b.ifThen(candidates.size() > k,
                         [&] { candidates.keepBest(k, work.in(bytes)); });
                candidates.copyTo(partKeys.row(stream),
                                  partColumns.row(stream));
                partSizes.store(stream, candidates.size());
              },
              [&] { finish(row, candidates, work.in(bytes)); });
        });
      });

  Val bytes = select(isCut, (parts * k + kLanes) * sizeof(int64_t), 0);
  b.parallelFor(cutRows, bytes, [&](Val row, Ptr words) {
    Val first = row * parts;
    Candidates all(cpu, partKeys.row(first), partColumns.row(first));
    b.forRange(first, first + parts, [&](Val stream) {
      all.appendAll(partKeys.row(stream), partColumns.row(stream),
                    partSizes[stream]);
    });
    finish(row, all, words.as(b.i64));
  });
}

void cpu::orderByStream(KernelBuilder &b, KeyedRows &rows,
                        const Capabilities &cpu) {
  StreamOrder(b, rows, cpu).emit();
}
