//===- Comparator.h - Records that carry what is compared -------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_CPU_SORT_COMPARATOR_H
#define TRIGON_CODEGEN_CPU_SORT_COMPARATOR_H

#include "trigon/codegen/cpu/Emitters.h"

namespace trigon::cpu {

/// The order of a sort, on records. Whatever a comparator computes from one
/// element alone, such as `key[a]`, is computed once and moves with the
/// element. So a comparison reads nothing at random.
class Comparator {
public:
  /// On the host.
  Comparator(KernelBuilder &b, SortOp op);

  int64_t getRecordBytes() const { return recordBytes; }
  /// Records are addressed as bytes.
  void makeRecord(const Ptr &record, const Val &element, const Val &position);
  Val precedes(const Ptr &first, const Ptr &second);
  /// The element or its position, whichever the sort gives.
  Val getResult(const Ptr &record) const { return load(record, resultField); }

private:
  struct Field {
    mlir::Type type;
    int64_t offset = 0;
  };

  void split(mlir::Block &less);
  size_t addField(mlir::Type type);
  Ptr locate(const Ptr &record, size_t field) const;
  Val load(const Ptr &record, size_t field) const {
    return locate(record, field)[0];
  }

  KernelBuilder &b;
  Evaluator evaluator;
  bool givesPositions;
  /// From an element to the first fields, and from those of two records to the
  /// answer. Both are empty for the plain order, whose one field is the key.
  mlir::Region describe, compare;
  llvm::SmallVector<Field> fields;
  size_t describedFields = 1, resultField = 0;
  int64_t recordBytes = 0;
};

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_SORT_COMPARATOR_H
