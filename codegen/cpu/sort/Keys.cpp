//===- Keys.cpp - Rows of keys, and words that sort them stably -----------===//

#include "trigon/codegen/cpu/sort/Keys.h"
#include "trigon/codegen/cpu/sort/WordSort.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

Type cpu::getKeyType(KernelBuilder &b, Type element) {
  return getStorageBytes(element) == 8 ? b.i64 : b.i32;
}

Val cpu::getFloatOfKey(Direction direction, Val key) {
  KernelBuilder &b = key.getBuilder();
  Type word = key.getElementType(), real = word == b.i64 ? b.f64 : b.f32;
  Val infinity = b.typed(std::numeric_limits<double>::infinity(), real);
  key = direction == Direction::Smallest ? key : ~key;
  Val sign = key & ~getHighestWord(word);
  return (abs(max(key, -infinity.bitcast(word))) | sign).bitcast(real);
}

PositionWords::PositionWords(Type key, const Val &length)
    : isWide(key.isInteger(64)) {
  KernelBuilder &b = length.getBuilder();
  mask = isWide ? shiftRightUnsigned(
                      -1, countLeadingZeros((max(length, 2) - 1).to(b.i64)))
                : b.typed(kLongestRow - 1, b.i64);
}

void PositionWords::checkLength(const Val &length) {
  length.getBuilder().create<CheckOp>(
      (length <= kLongestRow).get(),
      "cannot order {} elements of one row; the limit is 2^32", length.get());
}

Val PositionWords::pack(const Val &keys, const Val &positions) const {
  Val high = isWide ? keys & ~mask : keys.to(mask.getType()) << 32;
  return high | positions;
}

Val PositionWords::gatherTies(const Ptr &words, const Val &count,
                              const Val &wanted) const {
  KernelBuilder &b = count.getBuilder();
  Var end = b.var(min(wanted, count));
  b.ifThen((wanted > 0) & (wanted < count), [&] {
    Val high = words[wanted - 1] & ~mask;
    b.forVectors(wanted, count, kLanes, [&](Val at, Val present) {
      Val ties = (words.load(at, kLanes, present) & ~mask) == high;
      b.forEachBit(maskBits(intersect(ties, present)), [&](Val lane) {
        words.store(end, words[at + lane]);
        end += 1;
      });
    });
  });
  return end;
}

void PositionWords::sort(const Capabilities &cpu, const Ptr &words,
                         const Val &given, const Val &wanted,
                         function_ref<Val(Val)> getKey) const {
  sortWords(cpu, words, given, 0, wanted);
  if (!isWide)
    return;

  KernelBuilder &b = given.getBuilder();
  Val count = gatherTies(words, given, wanted);
  Var begin = b.var(0);
  auto breakTies = [&] {
    Val first = begin, high = words[first] & ~mask;
    Var end = b.var(first + 1);
    b.whileLoop(
        [&] {
          Val ties = (words[min(end, count - 1)] & ~mask) == high;
          return ties & (end < count);
        },
        [&] { end += 1; });
    b.ifThen(end - first > 1, [&] {
      b.forRange(first, end, [&](Val at) {
        Val position = getPosition(words[at]);
        Val low = getKey(position.toIndex()) & mask;
        words.store(at, ((low << 32) ^ INT64_MIN) | position);
      });
      sortWords(cpu, words + first, end - first, 0, wanted - first);
    });
    begin = end;
  };
  b.whileLoop([&] { return begin < min(wanted, count); }, breakTies);
}
