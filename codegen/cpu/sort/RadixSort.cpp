//===- RadixSort.cpp - Sorting plain keys ---------------------------------===//

#include "trigon/codegen/builder/Order.h"
#include "trigon/codegen/cpu/sort/Compress.h"
#include "trigon/codegen/cpu/sort/Keys.h"
#include "trigon/codegen/cpu/sort/WordSort.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

namespace {
/// Values are sorted as their keys, with no positions, and rebuilt from them.
class StoredRows final : public KeyedRows {
public:
  StoredRows(KernelBuilder &b, SortOp op)
      : b(b), input(b.array(op.getInput())), result(b.array(op.getOuts())),
        element(input.getElementType()) {
    key = getKeyType(b, element);
    givesPositions = op.getOutput() == SortOutput::Indices;
    rows = product(b, ArrayRef(input.extents).drop_back());
    wanted = longest = input.extents.back();
    if (givesPositions || !isa<FloatType>(element))
      return;
    bits = b.getOpBuilder().getIntegerType(element.getIntOrFloatBitWidth());
    negativeZeros = b.temporary(b.i64, {1}).data;
    negativeZeros.store(0, 0);
  }

  Keys load(const Val &row, const Lanes &column,
            const Activity &activity) override {
    Val values =
        input.row(row).load(column.value, activity.lanes, activity.mask);
    if (bits)
      b.ifRarely(any(values.bitcast(bits) == ~getHighestWord(bits)), [&] {
        b.ifThen(negativeZeros[0] == 0, [&] { negativeZeros.atomicAdd(0, 1); });
      });
    return {getSortKey(Direction::Smallest, values), {}};
  }

  Ptr getRoom(const Val &row) override {
    return getStorageBytes(result.getElementType()) >= 4 ? result.row(row)
                                                         : Ptr();
  }

  void write(const Val &row, const Val &first, const Val &count,
             GetResult getResult) override {
    Ptr target = result.row(row) + first;
    b.forVectors(0, count, kLanes, [&](Val at, Val mask) {
      Val found = getResult(at, kLanes, mask);
      target.store(at, givesPositions ? found : decode(found), mask);
    });
  }

  /// The zeros share one key and the NaNs another, so their bits are copied
  /// again where they may differ.
  void finish(const Val &row, const Val &count) override {
    if (!bits)
      return;
    Ptr given = input.row(row), sorted = result.row(row);
    b.ifThen(negativeZeros[0] != 0, [&] { restoreTies(given, sorted, 0); });
    b.ifThen(isNaN(sorted.load(count - 1, 1, count > 0)),
             [&] { restoreTies(given, sorted, getHighestWord(key)); });
  }

private:
  Val decode(const Val &keys) {
    return (isa<FloatType>(element) ? getFloatOfKey(Direction::Smallest, keys)
                                    : keys)
        .to(element);
  }

  /// How many of the sorted values have a key below `limit`.
  Val countBelow(const Ptr &sorted, int64_t limit) {
    Var begin = b.var(0), end = b.var(longest);
    b.whileLoop([&] { return begin < end; },
                [&] {
                  Val middle = (begin + end) >> 1;
                  Val isBelow =
                      getSortKey(Direction::Smallest, sorted[middle]) < limit;
                  begin = select(isBelow, middle + 1, begin);
                  end = select(isBelow, end, middle);
                });
    return begin;
  }

  /// Copies the values that have the key `tied` to their places, in order.
  void restoreTies(const Ptr &given, const Ptr &sorted, int64_t tied) {
    Var next = b.var(countBelow(sorted, tied));
    b.forVectors(0, longest, kLanes, [&](Val at, Val mask) {
      Val raw = given.as(bits).load(at, kLanes, mask);
      Val keys = getSortKey(Direction::Smallest, raw.bitcast(element));
      Val ties = intersect(keys == tied, mask);
      auto copy = [&](Val lane) {
        sorted.as(bits).store(next, given.as(bits)[at + lane]);
        next += 1;
      };
      b.ifThen(
          any(ties & (raw != 0)), [&] { b.forEachBit(maskBits(ties), copy); },
          [&] { next += countLanes(ties); });
    });
  }

  KernelBuilder &b;
  Array input, result;
  Type element;
  /// For float values: their integer type, and whether any row has shown a -0.
  Type bits;
  Ptr negativeZeros;
};
} // namespace

void cpu::emitRadixSort(KernelBuilder &b, SortOp op, const Capabilities &cpu) {
  StoredRows rows(b, op);
  orderByRadix(b, rows, cpu, op.getDigitBits());
}
