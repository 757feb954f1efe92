//===- Schedule.cpp - Long rows, cut into tasks ---------------------------===//

#include "trigon/codegen/gpu/select/Schedule.h"

using namespace mlir;

namespace trigon::cuda {

Schedule::Schedule(KernelBuilder &b, const Scores &scores,
                   const Val &shortLimit, const Val &width)
    : mostParts(ceilDiv(max(scores.columns, 1), width)), b(b), scores(scores),
      width(width) {
  if (!scores.isRagged()) {
    slots = select(scores.columns > shortLimit, scores.rows, 0);
    tasks = slots * mostParts;
    return;
  }
  slots = min(scores.rows, scores.columns / (shortLimit + 1));
  tasks = select(slots == 0, 0, mostParts + slots);
  drawUp(shortLimit);
}

void Schedule::drawUp(const Val &shortLimit) {
  constexpr int64_t slotsTaken = 0, tasksTaken = 1, counters = 2;
  Val words = scores.rows + tasks;
  words = words + 2 * slots + counters;
  Ptr taken = allocate(b, b.index, words);
  slotOfRow = taken + counters;
  slotOfTask = slotOfRow + scores.rows;
  rowOfSlot = slotOfTask + tasks;
  taskOfSlot = rowOfSlot + slots;
  launchEach(b, "unschedule", words, [&](Val word) {
    taken.store(word, select(word < counters, 0, -1));
  });

  auto place = [&](const Thread &thread, Val row) {
    Val length = scores.getRow(row).length;
    b.ifThen(length > shortLimit, [&] {
      Val parts = ceilDiv(length, width);
      Val slot = reserve(thread, taken + slotsTaken, 1);
      Val first = reserve(thread, taken + tasksTaken, parts);
      Val hasSlot = slot < slots, end = first + parts;
      b.ifThen(hasSlot & (end <= tasks), [&] {
        b.forRange(first + thread.lane, end, kWarpSize,
                   [&](Val task) { slotOfTask.store(task, slot); });
        b.ifThen(thread.lane == 0, [&] {
          slotOfRow.store(row, slot);
          rowOfSlot.store(slot, row);
          taskOfSlot.store(slot, first);
        });
      });
    });
  };
  launchWarps(b, "schedule", select(slots == 0, 0, scores.rows), place);
}

Val Schedule::getSlot(const Val &row) const {
  return scores.isRagged() ? slotOfRow[row] : select(slots == 0, -1, row);
}

Job Schedule::getJob(const Val &slot) const {
  if (!scores.isRagged())
    return {slot, slot, slot * mostParts, mostParts};
  Val row = rowOfSlot[slot];
  return {slot, row, taskOfSlot[slot],
          ceilDiv(scores.getRow(row).length, width)};
}

void Schedule::withSlot(const Val &slot,
                        function_ref<void(const Job &)> body) const {
  b.ifThen(scores.isRagged() ? rowOfSlot[slot] >= 0 : Val(true),
           [&] { body(getJob(slot)); });
}

void Schedule::withTask(const Val &task,
                        function_ref<void(const Job &, Val)> body) const {
  Val slot = scores.isRagged() ? slotOfTask[task] : task / mostParts;
  b.ifThen(slot >= 0, [&] {
    Job job = getJob(slot);
    body(job, task - job.firstTask);
  });
}

} // namespace trigon::cuda
