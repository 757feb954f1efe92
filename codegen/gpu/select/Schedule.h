//===- Schedule.h - Long rows, cut into tasks -------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_SELECT_SCHEDULE_H
#define TRIGON_CODEGEN_GPU_SELECT_SCHEDULE_H

#include "trigon/codegen/gpu/select/Scores.h"

namespace trigon::cuda {

/// A long row. Its `slot` numbers it among those, and its parts are consecutive
/// tasks.
struct Job {
  Val slot, row, firstTask, parts;
};

/// Gives each long row tasks in proportion to its length. Only the device knows
/// the lengths of ragged rows, so there a kernel draws up the tables, and the
/// host launches for as many as there could be. Rows that overlap may exceed
/// that number; the rest then count as short.
class Schedule {
public:
  /// Rows of over `shortLimit` columns get a task for each `width` of them.
  Schedule(KernelBuilder &b, const Scores &scores, const Val &shortLimit,
           const Val &width);

  /// The most that there can be of each.
  Val slots, tasks, mostParts;

  /// Negative for a short row.
  Val getSlot(const Val &row) const;
  /// Both do nothing for a number that is not in use.
  void withSlot(const Val &slot,
                llvm::function_ref<void(const Job &)> body) const;
  void withTask(const Val &task,
                llvm::function_ref<void(const Job &, Val part)> body) const;

private:
  void drawUp(const Val &shortLimit);
  Job getJob(const Val &slot) const;

  KernelBuilder &b;
  const Scores &scores;
  Val width;
  Ptr slotOfRow, slotOfTask, rowOfSlot, taskOfSlot;
};

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_SELECT_SCHEDULE_H
