//===- WordSort.cpp - Sorting integers on one thread ----------------------===//
//
// A quicksort that partitions in place by vectors and ends in sorting networks,
// after Bramas (2017), and Blacher, Giesen, Sanders and Wassenberg (2022). Each
// range knows bounds on its words. That ends it on equal words, and lets it
// fall back on halving the bounds, which takes at most a level for each bit.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/sort/WordSort.h"
#include "trigon/codegen/cpu/sort/Compress.h"
#include "trigon/codegen/cpu/sort/Network.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// The vectors that a partition takes from one side at a time.
constexpr int64_t kBatchVectors = 4;
/// Levels that choose their pivot from a sample, and levels in all.
constexpr int64_t kSampledLevels = 64, kMostLevels = kSampledLevels + 64;

namespace {
class WordSort {
public:
  WordSort(const Capabilities &cpu, const Ptr &words, const Val &count)
      : b(count.getBuilder()), cpu(cpu), word(words.getElementType()),
        lanes(cpu.vectorBytes / getStorageBytes(word)),
        leafVectors(cpu.vectorRegisters / 2), words(words), count(count) {}

  void emit(const Val &from, const Val &to);

private:
  Val isSorted();
  void sortLeaf(const Val &begin, const Val &end);
  Val samplePivot(const Val &begin, const Val &end);
  Val partition(const Val &begin, const Val &end, const Val &pivot);

  KernelBuilder &b;
  const Capabilities &cpu;
  Type word;
  int64_t lanes, leafVectors;
  Ptr words;
  Val count;
};
} // namespace

/// Of a long array; most others are found out by their first vector.
Val WordSort::isSorted() {
  Val last = count - (lanes + 1);
  Var next = b.var(0), rises = b.var(count > lanes * leafVectors);
  b.whileLoop([&] { return rises & (next < count); },
              [&] {
                Val at = min(next, last), earlier = words.load(at, lanes);
                rises = all(earlier <= words.load(at + 1, lanes));
                next += lanes;
              });
  return rises;
}

/// A network takes a window of a fixed size. Sorting the neighbouring words too
/// does no harm, since each stays within its own range.
void WordSort::sortLeaf(const Val &begin, const Val &end) {
  SmallVector<int64_t> sizes = {leafVectors, leafVectors / 2, leafVectors / 4,
                                1};
  Val window = b.typed(lanes * leafVectors, b.index);
  for (int64_t vectors : ArrayRef(sizes).drop_front())
    window = select(end - begin <= vectors * lanes, vectors * lanes, window);

  Val isPadded = count < window;
  Ptr padded = b.local(word, lanes * leafVectors);
  b.ifThen(isPadded, [&] {
    b.forRange(0, window, lanes, [&](Val at) {
      Val present = b.firstLanes(count - at, lanes);
      padded.store(at, select(present, words.load(at, lanes, present),
                              getHighestWord(word)));
    });
  });
  Ptr inPlace = words + min(begin, count - window);
  Ptr place(select(isPadded, padded.getAddress(), inPlace.getAddress()), word);
  for (int64_t size : sizes)
    b.ifThen(window == size * lanes, [&] {
      SmallVector<Val> vectors;
      for (int64_t number : llvm::seq(size))
        vectors.push_back(place.load(number * lanes, lanes));
      sortRegisters(vectors);
      for (auto [number, vector] : llvm::enumerate(vectors))
        place.store(number * lanes, vector);
    });
  b.ifThen(isPadded, [&] {
    b.forVectors(0, count, lanes, [&](Val at, Val mask) {
      words.store(at, padded.load(at, lanes), mask);
    });
  });
}

/// The median of the medians of three, one for each lane.
Val WordSort::samplePivot(const Val &begin, const Val &end) {
  Val quarter = (end - begin) >> 2, start = begin + quarter - lanes / 2;
  Val first = words.load(start, lanes);
  Val second = words.load(start + quarter, lanes);
  Val third = words.load(start + 2 * quarter, lanes), low = min(first, second);
  SmallVector<Val> medians = {max(low, min(max(first, second), third))};
  sortRegisters(medians);
  return medians.front().lane(lanes / 2);
}

/// Moves the words above `pivot` to the right, and gives the place of the
/// first.
Val WordSort::partition(const Val &begin, const Val &end, const Val &pivot) {
  // A batch from either end is set aside, which makes room to write there.
  int64_t batch = kBatchVectors * lanes;
  Ptr aside = b.local(word, 3 * batch);
  aside.store(0, words.load(begin, batch));
  aside.store(batch, words.load(end - batch, batch));
  Var readLeft = b.var(begin + batch), readRight = b.var(end - batch);
  Var left = b.var(begin), right = b.var(end);
  auto deal = [&](const Val &values, const Val &active) {
    Val goesLeft = values <= pivot, goesRight = !goesLeft;
    if (!active.isNull()) {
      goesLeft = goesLeft & active;
      goesRight = goesRight & active;
    }
    Ptr atLeft = words + left;
    storeSplit(cpu, atLeft, words + right, values, goesLeft, goesRight);
    Val toLeft = countLanes(goesLeft);
    left += toLeft;
    right += toLeft - (active.isNull() ? Val(lanes) : countLanes(active));
  };

  b.forRange(3 * batch, end - begin + 1, batch, [&](Val) {
    // Reading from the side with less room leaves a batch of room on both.
    Val takesLeft = readLeft - left <= batch;
    Ptr source = words + select(takesLeft, readLeft, readRight - batch);
    readLeft += select(takesLeft, batch, 0);
    readRight += select(takesLeft, 0, -batch);
    SmallVector<Val> vectors;
    for (int64_t number : llvm::seq(kBatchVectors))
      vectors.push_back(source.load(number * lanes, lanes));
    for (const Val &values : vectors)
      deal(values, {});
  });

  // The odd words go first, so that the room shrinks to exactly one vector.
  aside.store(2 * batch, words.load(readLeft, batch));
  Val rest = readRight - readLeft + 2 * batch, odd = rest & (lanes - 1);
  Val last = aside.load(rest - lanes, lanes);
  deal(last, !b.firstLanes(lanes - odd, lanes));
  b.forRange(0, rest - odd, lanes,
             [&](Val at) { deal(aside.load(at, lanes), {}); });
  return left;
}

void WordSort::emit(const Val &from, const Val &to) {
  // The range at hand, and a stack of those to its right that still wait.
  Var begin = b.var(0), end = b.var(select(isSorted(), 0, count));
  Var low = b.var(~getHighestWord(word), word);
  Var high = b.var(getHighestWord(word), word);
  Var level = b.var(0), waiting = b.var(0), isBusy = b.var(1, b.i1);
  SmallVector<std::pair<Var, Ptr>> stack;
  for (const Var &field : {begin, end, low, high, level})
    stack.emplace_back(field, b.local(field.get().getType(), kMostLevels + 1));

  auto split = [&] {
    Val middle = low + shiftRightUnsigned(high - low, 1);
    Val sampled = min(samplePivot(begin, end), high - 1);
    Val pivot = select(level < kSampledLevels, sampled, middle);
    Val boundary = partition(begin, end, pivot);
    Val ownBegin = begin, ownLow = low;
    level += 1;
    begin = boundary;
    low = pivot + 1;
    for (auto &[field, saved] : stack)
      saved.store(waiting, field);
    waiting += 1;
    begin = ownBegin;
    end = boundary;
    low = ownLow;
    high = pivot;
  };

  b.whileLoop([&] { return isBusy.get(); },
              [&] {
                Val size = end - begin, isWanted = end > from;
                isWanted = isWanted & (begin < to);
                isWanted = isWanted & (low < high);
                b.ifThen(isWanted & (size > lanes * leafVectors), split, [&] {
                  b.ifThen(isWanted & (size > 1),
                           [&] { sortLeaf(begin, end); });
                  isBusy = waiting > 0;
                  b.ifThen(isBusy, [&] {
                    waiting += -1;
                    for (auto &[field, saved] : stack)
                      field = saved[waiting];
                  });
                });
              });
}

void cpu::sortWords(const Capabilities &cpu, const Ptr &words, const Val &count,
                    const Val &from, const Val &to) {
  // One function for each type of word serves every kernel of the module.
  KernelBuilder &b = words.getAddress().getBuilder();
  Type word = words.getElementType();
  std::string name = word == b.i32 ? "trigon.sort_i32" : "trigon.sort_i64";
  ModuleOp module = getModule(b);
  auto function = module.lookupSymbol<LLVM::LLVMFuncOp>(name);
  if (!function) {
    auto type = LLVM::LLVMFunctionType::get(
        LLVM::LLVMVoidType::get(module.getContext()),
        {b.pointer, b.i64, b.i64, b.i64});
    b.within(*module.getBody(), [&] {
      function =
          b.create<LLVM::LLVMFuncOp>(name, type, LLVM::Linkage::Internal);
    });
    Block *body = function.addEntryBlock(b.getOpBuilder());
    b.within(*body, [&] {
      SmallVector<Val> given = b.wrap(body->getArguments());
      WordSort(cpu, {given[0], word}, given[1].toIndex())
          .emit(given[2], given[3]);
      b.create<LLVM::ReturnOp>(ValueRange());
    });
  }
  SmallVector<Value> arguments = {words.getAddress().get()};
  for (const Val &place : {count, from, to})
    arguments.push_back(b.typed(place, b.i64).get());
  b.create<LLVM::CallOp>(function, arguments);
}
