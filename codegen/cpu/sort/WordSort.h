//===- WordSort.h - Sorting integers on one thread --------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_SORT_WORDSORT_H
#define TRIGON_CODEGEN_CPU_SORT_WORDSORT_H

#include "trigon/codegen/cpu/Emitters.h"

namespace trigon::cpu {

/// Rearranges `count` words of `i32` or `i64` so that the places from `from` up
/// to `to` hold what they would after a sort, with no higher word before them
/// and no lower one after. So it sorts, sorts a prefix, or selects.
void sortWords(const Capabilities &cpu, const Ptr &words, const Val &count,
               const Val &from, const Val &to);

inline int64_t getHighestWord(mlir::Type word) {
  return llvm::maxIntN(word.getIntOrFloatBitWidth());
}

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_SORT_WORDSORT_H
