//===- Project.cpp - Rows times a basis, in one read of the rows ----------===//
//
// The basis is cut into panels as wide as a register tile. A task frames a
// block of rows, and passes them by one run of a panel at a time, which stays
// in the first-level cache.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/Project.h"
#include "trigon/codegen/builder/Bound.h"
#include "trigon/codegen/cpu/Emitters.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

constexpr int64_t kTileRows = 6, kBlockRows = 8 * kTileRows;

/// Sums the squares of what `load` gives, whose idle lanes are zero.
static Val sumSquares(KernelBuilder &b, Type type, const Val &count,
                      function_ref<Val(Val k, Val mask)> load) {
  Var squares = b.var(0, KernelBuilder::lanesOf(type, kLanes));
  b.forVectors(0, count, kLanes, [&](Val k, Val mask) {
    Val x = load(k, mask);
    squares = mulAdd(x, x, squares);
  });
  return reduceLanes(squares, std::plus());
}

namespace {
class ProjectKernel {
public:
  ProjectKernel(KernelBuilder &b, ProjectOp op, const Capabilities &cpu)
      : b(b), projector(b, op), lanes(cpu.getWordLanes()),
        panelWidth(lanes * (cpu.vectorRegisters / 8)),
        stride(roundUp(projector.depth, kLanes)) {}

  void emit();

private:
  Ptr packBasis();
  Val frameRow(const Val &row, const Ptr &framed);
  void multiplyRun(const Ptr &framed, const Ptr &panel, const Val &first,
                   const Ptr &totals);

  KernelBuilder &b;
  Projector projector;
  int64_t lanes, panelWidth;
  /// From one framed row to the next.
  Val stride;
};
} // namespace

Ptr ProjectKernel::packBasis() {
  Val count = ceilDiv(projector.width, panelWidth);
  Ptr panels = b.temporary(b.f32, {count * projector.depth * panelWidth}).data;
  b.parallelFor(count, [&](Val number) {
    Val first = number * panelWidth;
    Ptr panel = panels + first * projector.depth;
    b.forRange(0, projector.depth, [&](Val k) {
      b.forRange(0, panelWidth, lanes, [&](Val place) {
        Val mask = b.firstLanes(projector.width - first - place, lanes);
        Val values = projector.basis.row(k).load(first + place, lanes, mask);
        panel.store(k * panelWidth + place, values);
      });
    });
  });
  return panels;
}

/// Gives the sum of the squares.
Val ProjectKernel::frameRow(const Val &row, const Ptr &framed) {
  Val normalizer;
  if (projector.isNormalized)
    normalizer = ProductBound::getNormalizer(
        sumSquares(b, projector.real, projector.depth, [&](Val k, Val mask) {
          return projector.read(row, k, kLanes, mask);
        }));
  return sumSquares(b, b.f32, projector.depth, [&](Val k, Val mask) {
    Val x = projector.frame(row, normalizer, k, kLanes, mask);
    framed.store(k, x);
    return x;
  });
}

/// Adds one run of terms to the totals of a tile.
void ProjectKernel::multiplyRun(const Ptr &framed, const Ptr &panel,
                                const Val &first, const Ptr &totals) {
  SmallVector<Var, 24> sums;
  while (sums.size() < static_cast<size_t>(kTileRows * panelWidth / lanes))
    sums.push_back(b.var(0, KernelBuilder::lanesOf(b.f32, lanes)));
  b.forRange(first, min(first + kProjectedRun, projector.depth), [&](Val k) {
    SmallVector<Val> directions;
    for (int64_t place = 0; place < panelWidth; place += lanes)
      directions.push_back((panel + k * panelWidth).load(place, lanes));
    Var *sum = sums.begin();
    for (int64_t row : llvm::seq(kTileRows)) {
      Val x = (framed + stride * row)[k].spread(lanes);
      for (const Val &direction : directions) {
        *sum = mulAdd(direction, x, *sum);
        ++sum;
      }
    }
  });
  for (auto [number, sum] : llvm::enumerate(sums)) {
    Val before = totals.load(number * lanes, lanes);
    totals.store(number * lanes, before + sum);
  }
}

void ProjectKernel::emit() {
  Ptr panels = packBasis();
  Layout scratch(b);
  Layout::Field framedField = scratch.add(b.f32, stride * kBlockRows);
  Layout::Field totalsField = scratch.add(b.f32, kBlockRows * panelWidth);
  Layout::Field squaresField = scratch.add(b.f32, kBlockRows);
  Val tasks = ceilDiv(projector.count, kBlockRows);
  b.parallelFor(tasks, scratch.getBytes(), [&](Val task, Ptr bytes) {
    Ptr framed = framedField.in(bytes), totals = totalsField.in(bytes);
    Ptr squares = squaresField.in(bytes);
    Val firstRow = task * kBlockRows;
    Val rows = min(projector.count - firstRow, kBlockRows);
    // The last tile is filled with copies of the last row.
    b.forRange(0, roundUp(rows, kTileRows), [&](Val slot) {
      Val row = firstRow + min(slot, rows - 1);
      squares.store(slot, frameRow(row, framed + slot * stride));
    });

    b.forRange(0, projector.width, panelWidth, [&](Val column) {
      b.forRange(0, kBlockRows * panelWidth, lanes, [&](Val place) {
        totals.store(place, b.typed(0, b.f32).spread(lanes));
      });
      Ptr panel = panels + column * projector.depth;
      b.forRange(0, projector.depth, kProjectedRun, [&](Val first) {
        b.forRange(0, rows, kTileRows, [&](Val slot) {
          Ptr ofTile = framed + slot * stride;
          multiplyRun(ofTile, panel, first, totals + slot * panelWidth);
        });
      });
      Val columns = min(projector.width - column, panelWidth);
      b.forRange(0, rows, [&](Val slot) {
        Ptr target = projector.result.row(firstRow + slot) + column;
        b.forVectors(0, columns, lanes, [&](Val place, Val mask) {
          Val values = totals.load(slot * panelWidth + place, lanes);
          target.store(place, values, mask);
        });
      });
    });

    if (projector.hasErrors)
      b.forRange(0, rows, [&](Val slot) {
        Val row = firstRow + slot;
        Val kept = sumSquares(b, b.f32, projector.width, [&](Val k, Val mask) {
          return projector.result.row(row).load(k, kLanes, mask);
        });
        projector.finish(row, squares[slot], kept);
      });
  });
}

void cpu::emitProject(KernelBuilder &b, ProjectOp op, const Capabilities &cpu) {
  ProjectKernel(b, op, cpu).emit();
}
