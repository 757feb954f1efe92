//===- Verifier.h - The last stage of every bound ---------------*- C++ -*-===//
//
// Bounds leave a bit for each pair of some queries and one panel of points. The
// verifier lists those pairs, measures them by the exact formula, and offers
// them to the sink. Each step is a loop of its own, so that the formula does
// not wait for a mispredicted branch.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_CPU_VERIFIER_H
#define TRIGON_CODEGEN_CPU_VERIFIER_H

#include "trigon/codegen/builder/Window.h"
#include "trigon/codegen/cpu/Search.h"

namespace trigon::cpu {

/// Some of a task's queries, each at a *position*, and the points of a panel,
/// each at a *place*.
struct Visit {
  Val getSlot(const Val &position) const {
    return slots.isNull() ? position : slots[position].toIndex();
  }
  Lanes getColumns(const Val &place, int64_t lanes) const {
    return columns.isNull() ? Lanes::consecutive(firstColumn + place)
                            : Lanes(columns.load(place, lanes).toIndex());
  }
  Val getColumn(const Val &place) const { return getColumns(place, 1).value; }

  const Task &task;
  Val queries, points;
  /// The columns rise from `firstColumn`, unless they are listed.
  Val firstColumn = {};
  Ptr columns = {};
  /// If set: the slot at each position, and the bits that earlier bounds left.
  Ptr slots = {}, allowed = {};
};

class Verifier {
public:
  /// Whether the pairs at `lanes` places from the given one are strictly beyond
  /// a limit, against a direction.
  using PairTest =
      llvm::function_ref<Val(Direction, Val place, int64_t lanes, Val limit)>;

  /// On the host. A panel has at most 64 points.
  Verifier(Search &search, const Window &window, Grid &grid,
           int64_t panelPoints, Layout &scratch, const Capabilities &cpu);

  /// Once in each task.
  void begin(const Task &task);

  /// Whether the window is asked about each pair, by `testPairs`. Otherwise a
  /// query has one reach.
  bool isPerPair() const { return window.isPerPair || window.isStored; }
  Val getReach(const Stream &stream) const;
  /// The bits of the pairs that `loses` does not settle. Those that it shows to
  /// be true are stored.
  Val testPairs(const Visit &visit, const Val &slot, PairTest loses) const;

  /// A word with a bit for each place.
  mlir::Type getBitsType() const { return alive.getElementType(); }
  /// Takes the pairs of `alive`, and gives their number. `tighten` gets each
  /// slot whose reach may have changed.
  Val verify(const Visit &visit, KernelBuilder::LoopBody tighten);

  /// The bits of each position. There is room for a tile past the last.
  Ptr alive;

private:
  Val applyMask(const Visit &visit, const Val &slot, const Val &bits);
  Val listSurvivors(const Visit &visit);

  KernelBuilder &b;
  Search &search;
  const Window &window;
  Sink &sink;
  int64_t panelPoints, together;
  Layout::Field aliveField, survivorsField, distancesField;
  Ptr survivors, distances;
};

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_VERIFIER_H
