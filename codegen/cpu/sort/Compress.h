//===- Compress.h - Storing the lanes under a mask together -----*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_SORT_COMPRESS_H
#define TRIGON_CODEGEN_CPU_SORT_COMPRESS_H

#include "trigon/codegen/cpu/Emitters.h"

namespace trigon::cpu {

/// Stores the `i32` or `i64` lanes under `mask` one after another. It may
/// overwrite as many elements as there are lanes.
void storeCompressed(const Capabilities &cpu, const Ptr &target,
                     const Val &values, const Val &mask);

/// Stores the lanes of one register that go left from `left` on, and those that
/// go right up to `rightEnd`. Any other lanes must be the lowest. It may
/// overwrite a register's worth at each place; those must be apart, or the
/// same.
void storeSplit(const Capabilities &cpu, const Ptr &left, const Ptr &rightEnd,
                const Val &values, const Val &goesLeft, const Val &goesRight);

inline Val countLanes(const Val &mask) {
  return popCount(maskBits(mask)).toIndex();
}

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_SORT_COMPRESS_H
