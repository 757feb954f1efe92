//===- TiledSearch.cpp - Every pair, a register tile at a time ------------===//
//
// A panel holds 16 points, with one coordinate of all of them in each vector.
// The formula runs for a few queries by a few panels in lock step, whatever it
// is. Coordinates are stored in the order in which a fold visits them.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/Panels.h"
#include "trigon/codegen/cpu/Search.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// The points are padded to a multiple of this with copies of the last, on
/// which the formula can do nothing that it would not have done anyway.
constexpr int64_t kStripPoints = 4 * kLanes;
constexpr int64_t kLeastRows = 32, kMostRows = 256;

/// Coordinates are grouped by their accumulator.
static Val getPlace(const Val &k, const Val &dimensions) {
  constexpr int kShift = llvm::ConstantLog2<kFoldAccumulators>();
  Val accumulator = k & (kFoldAccumulators - 1);
  Val start = accumulator * (dimensions >> kShift);
  start = start + min(accumulator, dimensions & (kFoldAccumulators - 1));
  return start + (k >> kShift);
}

static Val convert(const Val &stored, Type element, bool isUnsigned) {
  return isUnsigned ? stored.toUnsigned(element) : stored.to(element);
}

Value cpu::emitExactPack(KernelBuilder &b, PackOp op) {
  Array points = b.array(op.getPoints());
  Val count = points.extents[0], dimensions = points.extents[1];
  Type element =
      getRowElementType(op.getType().getMetric(), points.getElementType());
  Val padded = roundUp(count, kStripPoints);
  Value packed = b.create<AllocOp>(
      op.getType(), (padded * dimensions * getStorageBytes(element)).get());
  Ptr panels = b.addressOf(packed).as(element);

  Val stride = roundUp(dimensions, kLanes);
  Val share = roundUp(kTaskSteps / (stride + 1) + 1, kLanes);
  b.parallelFor(
      ceilDiv(padded, share), stride * (kLanes * getStorageBytes(element)),
      [&](Val task, Ptr scratch) {
        Ptr staged = scratch.as(element);
        Val begin = task * share;
        b.forRange(begin, min(begin + share, padded), kLanes, [&](Val first) {
          b.forRange(0, kLanes, [&](Val lane) {
            Ptr point = points.row(min(first + lane, count - 1));
            Ptr copy = staged + lane * stride;
            b.forVectors(0, dimensions, kLanes, [&](Val k, Val mask) {
              copy.store(k, convert(point.load(k, kLanes, mask), element,
                                    op.getIsUnsigned()));
            });
          });
          Ptr panel = panels + first * dimensions;
          transposeRows(staged, stride, dimensions, kLanes,
                        [&](Val k, Val values) {
                          panel.store(getPlace(k, dimensions) * kLanes, values);
                        });
        });
      });
  return packed;
}

namespace {
struct Tile {
  int64_t rows = 1, panels = 1;

  /// Half of the registers hold sums.
  static Tile choose(Search &search, Type element, const Capabilities &cpu) {
    int64_t bytes = kLanes * std::max<int64_t>(getStorageBytes(element), 4);
    int64_t sums = std::min(cpu.vectorRegisters / 2 * cpu.vectorBytes / bytes,
                            search.getMostReplicas());
    Tile tile;
    tile.rows = std::clamp<int64_t>(sums, 1, 4);
    tile.panels = llvm::bit_floor<uint64_t>(
        std::clamp<int64_t>(sums / tile.rows, 1, kStripPoints / kLanes));
    return tile;
  }
};
} // namespace

void cpu::emitTiledSearch(KernelBuilder &b, SearchOp op,
                          const Capabilities &cpu) {
  Search search(b, op);
  Val dimensions = search.dimensions;
  Type element =
      getRowElementType(op.getMetric(), search.points.getElementType());
  Tile tile = Tile::choose(search, element, cpu);
  Ptr panels = b.addressOf(op.getPacked()).as(element);
  Val fitting = kBlockBytes / (dimensions * getStorageBytes(element) + 1);
  Grid grid(b, search.getSinkOperands(cpu),
            {tile.rows, kLeastRows,
             max(min(fitting, kMostRows), kLeastCachedRows), dimensions + 1});
  Layout scratch(b);
  Layout::Field block = scratch.add(element, grid.getBlockRows() * dimensions);

  // The queries of a tile are interleaved, as a panel's points are.
  auto packQueries = [&](const Task &task, const Ptr &queries) {
    b.forRange(0, roundUp(task.rows, tile.rows), [&](Val slot) {
      Ptr query = search.queries.row(task.firstRow + min(slot, task.rows - 1));
      Val inTile = slot % tile.rows;
      Ptr copy = queries + (slot - inTile) * dimensions + inTile;
      b.forRange(0, dimensions, [&](Val k) {
        Val value = convert(query[k], element, op.getIsUnsigned());
        copy.store(getPlace(k, dimensions) * tile.rows, value);
      });
    });
  };

  auto measureTile = [&](const Ptr &queries, const Ptr &points,
                         const Ptr &distances) {
    auto interleaved = [&](const Ptr &data, int64_t rows) -> RowStorage {
      return {data, dimensions, false,
              [=](Val k) { return getPlace(k, dimensions) * rows; }};
    };
    search.evaluator.bindRows(op.getFormula(), interleaved(queries, tile.rows),
                              interleaved(points, kLanes));
    SmallVector<Lanes> starts;
    for (int64_t panel : llvm::seq(tile.panels))
      starts.push_back(Lanes::consecutive(dimensions * (panel * kLanes)));
    SmallVector<Evaluator::Arguments> replicas;
    for (int64_t row : llvm::seq(tile.rows)) {
      Val query = b.typed(row, b.index);
      for (const Lanes &start : starts)
        replicas.push_back({query, start});
    }
    for (auto [number, results] : llvm::enumerate(search.evaluator.evaluateAll(
             op.getFormula(), replicas, {kLanes, {}}))) {
      int64_t row = number / tile.panels, panel = number % tile.panels;
      distances.store(row * kStripPoints + panel * kLanes, results.front());
    }
  };

  grid.run(scratch, [&](const Task &task) {
    Ptr queries = block.in(task.scratch);
    packQueries(task, queries);
    Ptr distances = b.local(search.distanceType, tile.rows * kStripPoints);
    b.forRange(task.firstColumn, task.endColumn, kStripPoints, [&](Val first) {
      Val end = min(first + kStripPoints, task.endColumn);
      b.forRange(0, task.rows, tile.rows, [&](Val slot) {
        b.forRange(first, end, tile.panels * kLanes, [&](Val point) {
          Ptr group = queries + slot * dimensions;
          Ptr points = panels + point * dimensions;
          measureTile(group, points, distances + (point - first));
        });
        b.forRange(0, min(task.rows - slot, tile.rows), [&](Val row) {
          Stream stream = task.getStream(slot + row);
          search.offerAll(grid.getSink(), stream, first, end,
                          distances + row * kStripPoints);
        });
      });
    });
    search.countScored(task.rows * (task.endColumn - task.firstColumn));
  });
}
