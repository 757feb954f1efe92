//===- Forests.h - Predictions on a CPU -------------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_FOREST_FORESTS_H
#define TRIGON_CODEGEN_CPU_FOREST_FORESTS_H

#include "trigon/codegen/cpu/Emitters.h"
#include "trigon/codegen/forest/Predictor.h"

namespace trigon::cpu {

void emitWalk(const Predictor &predictor, const Capabilities &cpu);
void emitRanked(const Predictor &predictor, const Capabilities &cpu);

/// Stores the keys of `count` rows, and up to a vector of others after them.
inline void storeKeys(const Predictor &predictor, const Capabilities &cpu,
                      const Val &firstRow, const Val &count, const Ptr &keys,
                      const Val &stride) {
  static_assert(kLanes == TRIGON_COLUMN_LANES,
                "the columns are padded for this");
  KernelBuilder &b = predictor.b;
  int64_t lanes = cpu.getWordLanes();
  b.forRange(0, count, [&](Val row) {
    Ptr values = predictor.rows.row(firstRow + row);
    b.forRange(0, predictor.columns, lanes, [&](Val column) {
      keys.store(row * stride + column,
                 predictor.getKeys(values, column, lanes));
    });
  });
}

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_FOREST_FORESTS_H
