//===- Sort.cpp - Sorting rows on a GPU -----------------------------------===//

#include "trigon/codegen/gpu/sort/Sort.h"
#include "trigon/codegen/builder/Evaluator.h"
#include "trigon/codegen/builder/Order.h"
#include "trigon/codegen/gpu/sort/Keys.h"
#include "trigon/codegen/gpu/sort/RadixSort.h"
#include "trigon/codegen/gpu/sort/Warpsort.h"

using namespace mlir;

namespace trigon::cuda {

/// A column is an unsigned `i32`, and the last of those marks a filler.
constexpr int64_t kLongestRow = UINT32_MAX;

/// Asks `overtakes` once, of the item with the higher tag against the other.
/// That keeps ties in order, and answers alike from either side.
static Val precedesStably(const Item &lhs, const Item &rhs,
                          function_ref<Val(const Item &, Val)> overtakes) {
  Val isEarlier = lessUnsigned(lhs.tag, rhs.tag);
  Item later{select(isEarlier, rhs.key, lhs.key),
             select(isEarlier, rhs.tag, lhs.tag)};
  return isEarlier ^ overtakes(later, select(isEarlier, lhs.key, rhs.key));
}

namespace {
/// A `trigon.sort`, whose items are tagged with their columns.
class OpSorting : public Sorting {
public:
  OpSorting(KernelBuilder &b, SortOp op, const Array &array, Type keyType)
      : Sorting(product(b, ArrayRef(array.extents).drop_back()),
                array.extents.back(), keyType, b.i32),
        b(b), element(array.getElementType()), input(asBits(array.data)),
        result(asBits(b.array(op.getOuts()).data)), output(op.getOutput()) {}

  Item read(const Val &start, const Val &column) override {
    return {encode(input[start + column]), column.to(b.i32)};
  }

  void write(const Val &start, const Val &column, const Item &item) override {
    Val origin = item.tag.toUnsigned(b.i64);
    Val stored = output == SortOutput::Indices
                     ? origin
                     : decode(item.key, input + (start + origin));
    result.store(start + column, stored);
  }

protected:
  virtual Val encode(const Val &bits) { return bits; }
  /// The bits that gave `key`, which can also be read from `origin`.
  virtual Val decode(const Val &key, const Ptr &origin) { return key; }

  KernelBuilder &b;
  Type element;

private:
  Ptr input, result;
  SortOutput output;
};

/// Compares integer keys.
class AscendingSorting final : public OpSorting {
public:
  AscendingSorting(KernelBuilder &b, SortOp op, const Array &array)
      : OpSorting(b, op, array,
                  getStorageBytes(array.getElementType()) == 8 ? b.i64
                                                               : b.i32) {}

  Val precedes(const Item &lhs, const Item &rhs) override {
    Val isEarlier = lessUnsigned(lhs.tag, rhs.tag);
    Val tiesAndWins = isEarlier & (lhs.key == rhs.key);
    return tiesAndWins | (lhs.key < rhs.key);
  }

  Val getFillerKey(const Val &key) override {
    return llvm::maxIntN(keyType.getIntOrFloatBitWidth());
  }

private:
  Val encode(const Val &bits) override { return getKey(bits, element); }

  Val decode(const Val &key, const Ptr &origin) override {
    Val isAmbiguous = isShared(key, element);
    Val original = origin.load(0, 1, isAmbiguous);
    return select(isAmbiguous, original, getBits(key, element));
  }
};

/// Runs the user's `less`. A filler has the key of an element of its row, so
/// that needs no guard.
class ComparatorSorting final : public OpSorting {
public:
  ComparatorSorting(KernelBuilder &b, SortOp op, const Array &array)
      : OpSorting(b, op, array, asBits(array.data).getElementType()),
        evaluator(b, op), less(op.getLess()) {
    evaluator.setFoldSchedule({FoldSchedule::Serial});
  }

  Val precedes(const Item &lhs, const Item &rhs) override {
    return precedesStably(lhs, rhs, [&](const Item &later, Val earlier) {
      Val isLess = evaluator.evaluate(
          less, {later.key.bitcast(element), earlier.bitcast(element)})[0];
      return isLess & (later.tag != kFillerTag);
    });
  }

private:
  Evaluator evaluator;
  Region &less;
};

/// Pairs that are tagged with their indices. The tag of padding has the sign
/// bit, which puts it last, then its column, and then whether it was -1.
class CandidateSorting final : public Sorting {
public:
  CandidateSorting(KernelBuilder &b, Direction direction, const Ptr &values,
                   const Ptr &indices, const Val &rows, const Val &length)
      : Sorting(b.typed(rows, b.index), b.typed(length, b.index),
                asBits(values).getElementType(), b.i64),
        b(b), direction(direction), element(values.getElementType()),
        pairs{asBits(values), indices.as(b.i64)} {}

  Item read(const Val &start, const Val &column) override {
    Item pair = pairs[start + column];
    Val isAbsent = pair.tag == -1;
    Val isPadding = isAbsent | (pair.tag == INT64_MAX);
    Val marked = (column.to(b.i64) * 2) | INT64_MIN;
    return {pair.key, select(isPadding, marked | isAbsent.to(b.i64), pair.tag)};
  }

  void write(const Val &start, const Val &column, const Item &item) override {
    Val padding = (item.tag << 63) | INT64_MAX;
    pairs.store(start + column,
                {item.key, select(item.tag < 0, padding, item.tag)});
  }

  Val precedes(const Item &lhs, const Item &rhs) override {
    return precedesStably(lhs, rhs, [&](const Item &later, Val earlier) {
      Val value = later.key.bitcast(element);
      Val wins = isBetter(direction, value, earlier.bitcast(element));
      return wins & (later.tag >= 0);
    });
  }

private:
  KernelBuilder &b;
  Direction direction;
  Type element;
  ItemArray pairs;
};
} // namespace

void emitSort(KernelBuilder &b, SortOp op) {
  Array input = b.array(op.getInput());
  Val length = input.extents.back();
  b.create<CheckOp>((length <= kLongestRow).get(),
                    "cannot sort a row of {} elements on a GPU: the limit is "
                    "2^32 - 1",
                    length.get());
  if (op.getMethod() == SortMethod::Radix)
    return radixSort(b, input, op.getOutput(), b.array(op.getOuts()).data);
  if (op.getLess().empty()) {
    AscendingSorting sorting(b, op, input);
    return warpsort(b, sorting);
  }
  ComparatorSorting sorting(b, op, input);
  warpsort(b, sorting);
}

void sortCandidates(KernelBuilder &b, Direction direction, const Ptr &values,
                    const Ptr &indices, const Val &rows, const Val &length) {
  CandidateSorting sorting(b, direction, values, indices, rows, length);
  warpsort(b, sorting);
}

} // namespace trigon::cuda
