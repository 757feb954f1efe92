//===- Radix.cpp - Ordering rows by partitioning --------------------------===//
//
// Where there are rows enough, each is one thread's. A long row is first dealt
// into buckets by one pass of a radix sort on its leading digit, which drops
// the buckets past the results that are wanted, and then each bucket is a
// thread's. The digit spans only the range that a sample finds, so that keys
// which lie close together still spread.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/sort/Compress.h"
#include "trigon/codegen/cpu/sort/Keys.h"
#include "trigon/codegen/cpu/sort/WordSort.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

constexpr int64_t kUsualDigitBits = 12, kLeastDigitBits = 8,
                  kMostDigitBits = 16;
/// Neighbouring digits share a bucket, so that few streams are written at once.
constexpr int64_t kMostBuckets = 256, kLeastBucketWords = 4096;
constexpr int64_t kSamples = 512;
/// Keys are staged by vectors, and then counted or dealt one by one.
constexpr int64_t kBatch = 512;
constexpr int64_t kLeastSharedRow = 1 << 16, kLongestChunk = 1 << 30;

namespace {
class RadixOrder {
public:
  RadixOrder(KernelBuilder &b, KeyedRows &rows, const Capabilities &cpu,
             const Val &digitBits)
      : digitBits(digitBits), digitCount(b.typed(1, b.index) << digitBits),
        b(b), rows(rows), cpu(cpu), positions(rows.key, rows.longest),
        word(rows.givesPositions ? b.i64 : rows.key) {}

  void orderEachRow();
  void orderOneRow(const Val &row);

private:
  /// The digit of a key is its distance from `low`, shifted and clamped.
  struct Scale {
    /// All in the key's type.
    Val low, shift, last;

    Val getDigits(const Val &keys) const {
      Val steps = shiftRightUnsigned(max(keys, low) - low, shift);
      Val digits = select(lessUnsigned(steps, last), steps, last);
      return digits.to(low.getBuilder().i32);
    }
  };

  Val getWords(const Val &keys, const Val &column);
  Val append(const Ptr &target, const Val &values, const Val &kept);
  void finishWords(const Val &row, const Ptr &words, const Val &first,
                   const Val &count);
  Scale findScale(const Val &row, const Val &length);
  void forEachBatch(const Val &row, const Val &chunk,
                    function_ref<Val(Val, KeyedRows::Keys, Val staged)> stage,
                    function_ref<void(Val at)> take);
  void countDigits(const Val &row, const Scale &scale);
  Val formBuckets();
  void dealWords(const Val &row, const Scale &scale, const Val &digits,
                 const Ptr &words);

  Val digitBits, digitCount;
  KernelBuilder &b;
  KeyedRows &rows;
  const Capabilities &cpu;
  PositionWords positions;
  Type word;

  // The long row at hand.
  Val length, chunks, chunkLength;
  Array counts, cursors;
  Ptr bucketOfDigit, bucketStarts;
};
} // namespace

Val RadixOrder::getWords(const Val &keys, const Val &column) {
  return rows.givesPositions
             ? positions.pack(keys, Lanes::consecutive(column).widen(kLanes))
             : keys;
}

/// Gives how many there were.
Val RadixOrder::append(const Ptr &target, const Val &values, const Val &kept) {
  if (kept.isNull()) {
    target.store(0, values);
    return kLanes;
  }
  storeCompressed(cpu, target, values, kept);
  return countLanes(kept);
}

/// Sorts the words whose ranks begin at `first`, and writes their results.
void RadixOrder::finishWords(const Val &row, const Ptr &words, const Val &first,
                             const Val &count) {
  Val wanted = min(rows.wanted - first, count);
  if (rows.givesPositions)
    positions.sort(cpu, words, count, wanted,
                   [&](Val column) { return rows.load(row, column, {}).keys; });
  else
    sortWords(cpu, words, count, 0, wanted);
  rows.write(row, first, wanted, [&](Val at, int64_t lanes, Val mask) {
    Val loaded = words.load(at, lanes, mask);
    return rows.givesPositions ? positions.getPosition(loaded) : loaded;
  });
}

void RadixOrder::orderEachRow() {
  bool hasRoom = !rows.getRoom(b.typed(0, b.index)).isNull();
  Val bytes = hasRoom ? 0 : (rows.longest + kLanes) * getStorageBytes(word);
  Val share = ceilDiv(kTaskSteps / 8, rows.longest + 1);
  b.parallelFor(ceilDiv(rows.rows, share), bytes, [&](Val task, Ptr scratch) {
    Val first = task * share;
    b.forRange(first, min(first + share, rows.rows), [&](Val row) {
      Ptr words = (hasRoom ? rows.getRoom(row) : scratch).as(word);
      Var count = b.var(0);
      b.forVectors(0, rows.getLength(row), kLanes, [&](Val column, Val mask) {
        auto [keys, kept] =
            rows.load(row, Lanes::consecutive(column), {kLanes, mask});
        Val values = getWords(keys, column);
        if (kept.isNull() && !mask.isNull()) {
          words.store(count, values, mask);
          count += countLanes(mask);
          return;
        }
        count += append(words + count, values, intersect(kept, mask));
      });
      finishWords(row, words, b.typed(0, b.index), count);
      rows.finish(row, min(count, rows.wanted));
    });
  });
}

//===----------------------------------------------------------------------===//
// One long row
//===----------------------------------------------------------------------===//

RadixOrder::Scale RadixOrder::findScale(const Val &row, const Val &length) {
  Ptr sample = b.temporary(word, {kSamples}).data;
  Ptr range = b.temporary(word, {2}).data;
  b.parallelFor(1, [&](Val) {
    Var count = b.var(0);
    sample.store(0, 0);
    b.forRange(0, min(length, kSamples), [&](Val number) {
      auto [key, kept] = rows.load(row, number * length / kSamples, {});
      sample.store(count, key.to(word));
      count += kept.isNull() ? 1 : kept.toIndex();
    });
    sortWords(cpu, sample, count, 0, count);
    // The ends may be outliers, and the keys that are not wanted need no
    // digits.
    constexpr int64_t kOutliers = 2, kMargin = kSamples / 16;
    Val rank = min(rows.wanted, length) * kSamples / max(length, 1) + kMargin;
    Val highest = max(min(rank, count - (kOutliers + 1)), 0);
    range.store(0, sample[min(highest, kOutliers)]);
    range.store(1, sample[highest]);
  });
  Val low = range[0].to(rows.key), span = range[1].to(rows.key) - low;
  // The span's own digit is below the last, which is left to the higher keys.
  Val spare = (rows.key.getIntOrFloatBitWidth() - digitBits).to(rows.key);
  Val last = (digitCount - 1).to(rows.key);
  Val shift = max(spare - countLeadingZeros(span), 0);
  shift = select(shiftRightUnsigned(span, shift) == last, shift + 1, shift);
  return {low, shift, last};
}

/// `stage` appends a vector's keys after those `staged`, and gives their
/// number.
void RadixOrder::forEachBatch(
    const Val &row, const Val &chunk,
    function_ref<Val(Val, KeyedRows::Keys, Val)> stage,
    function_ref<void(Val)> take) {
  Val begin = chunk * chunkLength, end = min(begin + chunkLength, length);
  b.forRange(begin, end, kBatch, [&](Val first) {
    Var staged = b.var(0);
    b.forVectors(
        first, min(first + kBatch, end), kLanes, [&](Val column, Val mask) {
          auto [keys, kept] =
              rows.load(row, Lanes::consecutive(column), {kLanes, mask});
          staged += stage(column, {keys, intersect(kept, mask)}, staged);
        });
    b.forRange(0, staged, take);
  });
}

void RadixOrder::countDigits(const Val &row, const Scale &scale) {
  b.parallelFor(chunks, [&](Val chunk) {
    Ptr own = counts.row(chunk), digits = b.local(b.i32, kBatch + kLanes);
    b.forRange(0, digitCount, kLanes, [&](Val digit) {
      own.store(digit, b.typed(0, b.i32).spread(kLanes));
    });
    // In a selection most keys have the last digit, so it is counted by
    // vectors.
    Var beyond = b.var(0);
    forEachBatch(
        row, chunk,
        [&](Val, KeyedRows::Keys keys, Val staged) {
          Val found = scale.getDigits(keys.keys),
              isLast = found == scale.last.to(b.i32);
          beyond += countLanes(intersect(isLast, keys.kept));
          return append(digits + staged, found, intersect(!isLast, keys.kept));
        },
        [&](Val at) {
          Ptr count = own + digits[at];
          count.store(0, count[0] + 1);
        });
    own.store(digitCount - 1, beyond.get().to(b.i32));
  });
}

/// On the host. Gives the number of digits that hold the wanted results.
Val RadixOrder::formBuckets() {
  Val target =
      max(min(rows.wanted, length) / (kMostBuckets - 2) + 1, kLeastBucketWords);
  b.forRange(0, chunks * kMostBuckets,
             [&](Val at) { cursors.data.store(at, 0); });
  Var digit = b.var(0), bucket = b.var(0), total = b.var(0), size = b.var(0);
  b.whileLoop([&] { return (digit < digitCount) & (total < rows.wanted); },
              [&] {
                bucketOfDigit.store(digit, bucket.get().to(b.i8));
                b.forRange(0, chunks, [&](Val chunk) {
                  Val count = counts.row(chunk)[digit].toIndex();
                  Ptr cursor = cursors.row(chunk) + bucket;
                  cursor.store(0, cursor[0] + count);
                  total += count;
                  size += count;
                });
                Val isFull = size >= target;
                bucket += isFull.toIndex();
                size = select(isFull, 0, size);
                digit += 1;
              });

  // Within a bucket the chunks follow one another, which keeps the order.
  Var start = b.var(0);
  b.forRange(0, kMostBuckets, [&](Val number) {
    bucketStarts.store(number, start);
    b.forRange(0, chunks, [&](Val chunk) {
      Val count = cursors.row(chunk)[number];
      cursors.row(chunk).store(number, start);
      start += count;
    });
  });
  bucketStarts.store(kMostBuckets, start);
  return digit.get().to(b.i32);
}

void RadixOrder::dealWords(const Val &row, const Scale &scale,
                           const Val &usedDigits, const Ptr &words) {
  bool takesAll = rows.wanted.get() == rows.longest.get();
  b.parallelFor(chunks, [&](Val chunk) {
    Ptr own = cursors.row(chunk), digits = b.local(b.i32, kBatch + kLanes);
    Ptr values = b.local(word, kBatch + kLanes);
    forEachBatch(
        row, chunk,
        [&](Val column, KeyedRows::Keys keys, Val staged) {
          Val found = scale.getDigits(keys.keys);
          Val kept =
              takesAll ? keys.kept : intersect(found < usedDigits, keys.kept);
          append(digits + staged, found, kept);
          return append(values + staged, getWords(keys.keys, column), kept);
        },
        [&](Val at) {
          Ptr cursor = own + bucketOfDigit[digits[at]].toUnsigned(b.index);
          Val place = cursor[0];
          cursor.store(0, place + 1);
          words.store(place, values[at]);
          // The hardware does not follow this many streams.
          words.prefetch(place + 128 / getStorageBytes(word));
        });
  });
}

void RadixOrder::orderOneRow(const Val &row) {
  length = rows.getLength(row);
  chunks = max(min(2 * b.workers(), length / (kLeastSharedRow / 2)),
               length / kLongestChunk + 1);
  chunkLength = roundUp(ceilDiv(length, chunks), kLanes);
  counts = b.temporary(b.i32, {chunks, digitCount});
  cursors = b.temporary(b.index, {chunks, kMostBuckets});
  bucketOfDigit = b.temporary(b.i8, {digitCount}).data;
  bucketStarts = b.temporary(b.index, {kMostBuckets + 1}).data;

  Scale scale = findScale(row, length);
  countDigits(row, scale);
  Val usedDigits = formBuckets(), total = bucketStarts[kMostBuckets];
  Ptr words = rows.getRoom(row);
  words = words.isNull() ? b.temporary(word, {total}).data : words.as(word);
  dealWords(row, scale, usedDigits, words);
  b.parallelFor(kMostBuckets, [&](Val bucket) {
    Val first = bucketStarts[bucket], count = bucketStarts[bucket + 1] - first;
    b.ifThen(count > 0, [&] { finishWords(row, words + first, first, count); });
  });
  b.parallelFor(1, [&](Val) { rows.finish(row, min(total, rows.wanted)); });
}

void cpu::orderByRadix(KernelBuilder &b, KeyedRows &rows,
                       const Capabilities &cpu, Value digitBits) {
  if (rows.givesPositions)
    PositionWords::checkLength(rows.longest);
  Val bits = digitBits ? b.wrap(digitBits) : b.typed(0, b.index);
  bits = select(bits == 0, kUsualDigitBits,
                min(max(bits, kLeastDigitBits), kMostDigitBits));
  RadixOrder order(b, rows, cpu, bits);
  Val workers = b.workers(), isLong = rows.longest >= kLeastSharedRow;
  // Dealing costs more than the levels of partitioning that it saves.
  Val wouldIdle = (rows.rows % workers != 0) & (rows.rows < 2 * workers);
  b.ifThen(
      isLong & wouldIdle,
      [&] {
        b.forRange(0, rows.rows, [&](Val row) { order.orderOneRow(row); });
      },
      [&] { order.orderEachRow(); });
}
