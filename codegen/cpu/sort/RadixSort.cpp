//===- RadixSort.cpp - Sorting plain keys ---------------------------------===//

#include "trigon/codegen/builder/Order.h"
#include "trigon/codegen/cpu/sort/Compress.h"
#include "trigon/codegen/cpu/sort/Keys.h"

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
  }

  Keys load(const Val &row, const Lanes &column,
            const Activity &activity) override {
    Val values =
        input.row(row).load(column.value, activity.lanes, activity.mask);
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

  void finish(const Val &row, const Val &count) override {
    if (!givesPositions && isa<FloatType>(element))
      restoreTies(input.row(row), result.row(row));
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

  /// The zeros share one key and the NaNs another, so the bits of both are
  /// copied again, in their order.
  void restoreTies(const Ptr &given, const Ptr &sorted) {
    Type bits =
        b.getOpBuilder().getIntegerType(element.getIntOrFloatBitWidth());
    for (int64_t tied :
         {int64_t{0}, llvm::maxIntN(key.getIntOrFloatBitWidth())})
      b.ifThen(tied == 0 ? b.typed(1, b.i1) : endsInNaN(sorted), [&] {
        Var next = b.var(countBelow(sorted, tied));
        Val first = sorted.load(next, 1, next < longest);
        Val occurs = getSortKey(Direction::Smallest, first) == tied;
        b.forVectors(
            0, select(occurs & (next < longest), longest, 0), kLanes,
            [&](Val at, Val mask) {
              Val raw = given.as(bits).load(at, kLanes, mask);
              Val keys = getSortKey(Direction::Smallest, raw.bitcast(element));
              Val ties = intersect(keys == tied, mask);
              b.ifThen(
                  any(ties & (raw != 0)),
                  [&] {
                    b.forEachBit(maskBits(ties), [&](Val lane) {
                      sorted.as(bits).store(next, given.as(bits)[at + lane]);
                      next += 1;
                    });
                  },
                  [&] { next += countLanes(ties); });
            });
      });
  }

  Val endsInNaN(const Ptr &sorted) {
    return isNaN(sorted.load(longest - 1, 1, longest > 0));
  }

  KernelBuilder &b;
  Array input, result;
  Type element;
};
} // namespace

void cpu::emitRadixSort(KernelBuilder &b, SortOp op, const Capabilities &cpu) {
  StoredRows rows(b, op);
  orderByRadix(b, rows, cpu);
}
