//===- Ranked.cpp - Every test of a tree, on 256 rows ---------------------===//
//
// Each value becomes a byte, its rank among the thresholds. A row's place in a
// tree is a byte too: the lowest leaf that it can still reach. The nodes come
// each before its children, so the rows at a node's lowest leaf are just those
// that have reached it, and no other row is at any of its leaves. Counted from
// that leaf, modulo 256, the others are thus past them all, and a maximum moves
// the right rows alone. Only it and a subtraction wait for the node before.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/forest/Forests.h"
#include "trigon/codegen/cpu/sort/Compress.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

constexpr int64_t kRows = TRIGON_RANKED_ROWS, kByteLanes = 64, kSumLanes = 8;
/// The side of a square of bytes that is transposed in registers.
constexpr int64_t kSquare = 16;
/// Past this many registers of leaves' values, loads are as fast as permutes.
constexpr int64_t kMostTableRegisters = 8;

namespace {
/// An array of one of ForestAbi.h's structures of 32-bit words.
template <typename Record>
struct Records {
  Val get(const Val &number, size_t offset) const {
    return (words + number * (sizeof(Record) / 4))[offset / 4];
  }

  Ptr words;
};

class Ranked {
public:
  Ranked(const Predictor &predictor, const Capabilities &cpu)
      : b(predictor.b), predictor(predictor), cpu(cpu),
        rankers{predictor.getPart(TRIGON_RANKERS, b.i32)},
        pieces{predictor.getPart(TRIGON_PIECES_OF_TREES, b.i32)},
        tests{predictor.getPart(TRIGON_TESTS, b.i32)},
        cuts(predictor.getPart(TRIGON_CUTS, b.i8)),
        planes(predictor.getPart(TRIGON_PLANES, b.i8)),
        exitLeaves(predictor.getPart(TRIGON_EXIT_LEAVES, b.i32)),
        exitValues(predictor.getPart(TRIGON_EXIT_VALUES, b.f64)),
        stride(roundUp(predictor.columns, kLanes) | kLanes) {}

  void emit();

private:
  void rank(const Val &ranker) const;
  /// Sets `exits`, and tells whether any row has entered.
  Val findExits(const Val &piece, const Ptr &exits) const;
  void addValues(const Ptr &values, const Val &count, const Ptr &exits,
                 const Ptr &totals, int64_t registers = 2) const;
  void collect(const Val &piece, const Ptr &exits) const;

  KernelBuilder &b;
  const Predictor &predictor;
  const Capabilities &cpu;
  Records<TrigonRanker> rankers;
  Records<TrigonPiece> pieces;
  Records<TrigonTest> tests;
  Ptr cuts, planes, exitLeaves, exitValues;
  /// Of the keys. An odd number of vectors spreads a column over the cache's
  /// sets.
  Val stride;

  /// The task's block of rows.
  Val firstRow, rows;
  /// But for the keys, each has runs of kRows: one for each byte of a row, for
  /// each depth of pieces, and for each output.
  Ptr keys, bytes, stack, sums;
};
} // namespace

static void transpose(SmallVector<Val> &square) {
  constexpr int64_t kHalf = kSquare / 2;
  for (int64_t round = 1; round < kSquare; round *= 2) {
    SmallVector<Val> next;
    for (int64_t row : llvm::seq(kSquare)) {
      SmallVector<int64_t> positions;
      for (int64_t lane : llvm::seq(kSquare))
        positions.push_back((lane % 2 * kSquare) + (row % 2 * kHalf) +
                            (lane / 2));
      next.push_back(
          shuffleLanes(square[row / 2], square[(row / 2) + kHalf], positions));
    }
    square = next;
  }
}

void Ranked::rank(const Val &ranker) const {
  auto get = [&](size_t field) { return rankers.get(ranker, field).toIndex(); };
  Ptr column = keys + get(offsetof(TrigonRanker, column));
  Ptr target = bytes + get(offsetof(TrigonRanker, firstByte)) * kRows;
  Val table = get(offsetof(TrigonRanker, table)),
      count = get(offsetof(TrigonRanker, planes));
  auto rankNumbers = [&] {
    Ptr pivots = (cuts + table).as(predictor.keyType);
    Val coarse = pivots.load(0, kLanes);
    b.forRange(0, rows, [&](Val row) {
      Val key = column[row * stride],
          passed = countLanes(coarse < key) * kLanes;
      Val fine = (pivots + kLanes).load(passed, kLanes);
      target.store(row, (passed + countLanes(fine < key) + INT8_MIN).to(b.i8));
    });
  };
  if (!predictor.hasCategories)
    return rankNumbers();
  b.ifThen(count == 0, rankNumbers, [&] {
    b.forRange(0, count, kSquare, [&](Val plane) {
      b.forRange(0, rows, kSquare, [&](Val first) {
        SmallVector<Val> square;
        for (int64_t row : llvm::seq(kSquare)) {
          Val code = column[min(first + row, rows - 1) * stride].toIndex();
          square.push_back(
              (planes + table + plane).load(code * count, kSquare));
        }
        transpose(square);
        // Any planes too many land on the bytes of later rankers.
        for (auto [number, run] : llvm::enumerate(square))
          (target + (plane * kRows + first)).store(number * kRows, run);
      });
    });
  });
}

Val Ranked::findExits(const Val &piece, const Ptr &exits) const {
  auto get = [&](size_t field) { return pieces.get(piece, field); };
  Type vector = KernelBuilder::lanesOf(b.i8, kByteLanes);
  SmallVector<Var> places;
  for (int64_t first = 0; first < kRows; first += kByteLanes)
    places.push_back(b.var(0, vector));
  Var hasRows = b.var(1, b.i1);
  b.ifThen(get(offsetof(TrigonPiece, depth)) > 0, [&] {
    Val entry = get(offsetof(TrigonPiece, entry)).to(b.i8);
    Val elsewhere = get(offsetof(TrigonPiece, exits)).to(b.i8);
    hasRows = 0;
    for (auto [number, place] : llvm::enumerate(places)) {
      Val enters =
          (exits + -kRows).load(number * kByteLanes, kByteLanes) == entry;
      place = select(enters, 0, elsewhere);
      hasRows = hasRows | any(enters);
    }
  });

  Val end = select(hasRows, get(offsetof(TrigonPiece, endTest)), 0).toIndex();
  Var origin = b.var(0, vector);
  b.forRange(
      get(offsetof(TrigonPiece, firstTest)).toIndex(), end, [&](Val test) {
        auto spread = [&](size_t field) {
          return tests.get(test, field).spread(kByteLanes / 4).bitcast(b.i8);
        };
        Ptr own =
            bytes +
            tests.get(test, offsetof(TrigonTest, byte)).toUnsigned(b.index);
        Val rank = spread(offsetof(TrigonTest, rank)),
            low = spread(offsetof(TrigonTest, low));
        Val middle = spread(offsetof(TrigonTest, middle)) - low;
        Val step = low - origin;
        origin = low;
        for (auto [number, place] : llvm::enumerate(places)) {
          Val byte = own.load(number * kByteLanes, kByteLanes);
          if (predictor.hasCategories)
            byte = byte & spread(offsetof(TrigonTest, mask));
          Val moved = place - step;
          place = b.make<arith::MaxUIOp>(moved.get(),
                                         select(byte > rank, middle, 0).get());
        }
      });
  for (auto [number, place] : llvm::enumerate(places))
    exits.store(number * kByteLanes, place + origin);
  return hasRows;
}

/// Looks up `indices` in a table of a power of two of AVX-512's registers.
static Val permute(ArrayRef<Val> table, const Val &indices) {
  if (table.size() == 2)
    return indices.getBuilder().intrinsic("llvm.x86.avx512.vpermi2var.pd.512",
                                          table[0].getType(),
                                          {table[0], indices, table[1]});
  int64_t half = std::ssize(table) / 2;
  Val lower = permute(table.take_front(half), indices);
  Val upper = permute(table.drop_front(half), indices);
  return select((indices & (half * kSumLanes)) == 0, lower, upper);
}

/// Takes the least table of at least `registers` that holds `count` values.
void Ranked::addValues(const Ptr &values, const Val &count, const Ptr &exits,
                       const Ptr &totals, int64_t registers) const {
  auto addEach = [&](function_ref<Val(Val first)> getTerms) {
    b.forRange(0, rows, kSumLanes, [&](Val first) {
      Val terms = getTerms(first);
      totals.store(first, totals.load(first, kSumLanes) + terms);
    });
  };
  if (cpu.vectorBytes < 64 || registers > kMostTableRegisters)
    return addEach([&](Val first) {
      Val terms = b.typed(0, KernelBuilder::lanesOf(b.f64, kSumLanes));
      for (int64_t lane : llvm::seq(kSumLanes))
        terms = terms.withLane(
            lane, values[(exits + first)[lane].toUnsigned(b.index)]);
      return terms;
    });
  auto addFromRegisters = [&] {
    SmallVector<Val> table;
    for (int64_t at = 0; at < registers * kSumLanes; at += kSumLanes)
      table.push_back(
          values.load(at, kSumLanes, b.firstLanes(count - at, kSumLanes)));
    addEach([&](Val first) {
      return permute(table, exits.load(first, kSumLanes).toUnsigned(b.i64));
    });
  };
  b.ifThen(count <= registers * kSumLanes, addFromRegisters,
           [&] { addValues(values, count, exits, totals, 2 * registers); });
}

void Ranked::collect(const Val &piece, const Ptr &exits) const {
  auto get = [&](size_t field) { return pieces.get(piece, field).toIndex(); };
  Val tree = get(offsetof(TrigonPiece, tree)),
      firstExit = get(offsetof(TrigonPiece, firstExit));
  if (predictor.recordsLeaves)
    return b.forRange(0, rows, [&](Val row) {
      Val leaf = exitLeaves[firstExit + exits[row].toUnsigned(b.index)];
      b.ifThen(leaf >= 0,
               [&] { predictor.recordLeaf(firstRow + row, tree, leaf); });
    });
  Val count = get(offsetof(TrigonPiece, exits)) + 1;
  // The last exit is for the rows that never entered, and all enter a root.
  Val taken = count - (get(offsetof(TrigonPiece, depth)) == 0).toIndex();
  b.forRange(0, predictor.width, [&](Val k) {
    addValues(exitValues + (firstExit * predictor.width + k * count), taken,
              exits, sums + (predictor.treeOutputs[tree] + k) * kRows);
  });
}

void Ranked::emit() {
  Val rankerCount = predictor.getFact(TRIGON_RANKER_COUNT);
  Val pieceCount = predictor.getFact(TRIGON_PIECE_COUNT);
  Val outputs =
      predictor.recordsLeaves ? b.typed(0, b.index) : predictor.outputs;
  Layout scratch(b);
  std::pair<Ptr *, Layout::Field> arrays[] = {
      {&keys, scratch.add(predictor.keyType, stride * kRows)},
      {&bytes,
       scratch.add(b.i8,
                   (predictor.getFact(TRIGON_ROW_BYTES) + kSquare) * kRows)},
      {&stack,
       scratch.add(b.i8, predictor.getFact(TRIGON_PIECE_DEPTH) * kRows)},
      {&sums, scratch.add(b.f64, outputs * kRows)}};
  b.parallelFor(
      ceilDiv(predictor.count, kRows), scratch.getBytes(),
      [&](Val task, Ptr block) {
        for (auto &[array, field] : arrays)
          *array = field.in(block);
        firstRow = task * kRows;
        rows = min(predictor.count - firstRow, kRows);
        storeKeys(predictor, cpu, firstRow, rows, keys, stride);
        b.forRange(0, rankerCount, [&](Val ranker) { rank(ranker); });
        b.forRange(0, outputs * kRows, kSumLanes, [&](Val first) {
          sums.store(first, b.typed(0, b.f64).spread(kSumLanes));
        });
        b.forRange(0, pieceCount, [&](Val piece) {
          auto get = [&](size_t field) {
            return pieces.get(piece, field).toIndex();
          };
          b.ifThen(get(offsetof(TrigonPiece, tree)) < predictor.trees, [&] {
            Ptr exits = stack + get(offsetof(TrigonPiece, depth)) * kRows;
            b.ifThen(findExits(piece, exits), [&] { collect(piece, exits); });
          });
        });
        if (predictor.recordsLeaves)
          return;
        b.forRange(0, outputs, [&](Val output) {
          b.forRange(0, rows, [&](Val row) {
            predictor.sums.store((firstRow + row) * outputs + output,
                                 sums[output * kRows + row]);
          });
        });
      });
}

void cpu::emitRanked(const Predictor &predictor, const Capabilities &cpu) {
  Ranked(predictor, cpu).emit();
}
