//===- Sorting.h - What a comparison sort works on --------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_SORT_SORTING_H
#define TRIGON_CODEGEN_GPU_SORT_SORTING_H

#include "trigon/codegen/builder/Builder.h"

namespace trigon::cuda {

/// An element on its way through a sort. Both parts are integers. The tags of a
/// row differ, and break ties as unsigned numbers, so no two items are equal.
struct Item {
  Val key, tag;
};

/// The tag of the items that fill up a short tile.
constexpr int64_t kFillerTag = -1;

/// Where items come from, how they compare, and where they go. The methods are
/// called inside kernels. `start` is a row's offset among all the elements.
class Sorting {
public:
  Sorting(Val rows, Val length, mlir::Type keyType, mlir::Type tagType)
      : rows(rows), length(length), keyType(keyType), tagType(tagType) {}
  virtual ~Sorting() = default;

  virtual Item read(const Val &start, const Val &column) = 0;
  virtual void write(const Val &start, const Val &column, const Item &item) = 0;

  /// It need not be transitive. But of two different items exactly one must
  /// precede the other, always the same, and an element must precede a filler.
  virtual Val precedes(const Item &lhs, const Item &rhs) = 0;
  /// A key for a filler, given that of some element of its row.
  virtual Val getFillerKey(const Val &key) { return key; }

  const Val rows, length;
  const mlir::Type keyType, tagType;
};

/// Items in the device's memory.
struct ItemArray {
  Ptr keys, tags;

  ItemArray operator+(const Val &offset) const {
    return {keys + offset, tags + offset};
  }
  Item operator[](const Val &offset) const {
    return {keys[offset], tags[offset]};
  }
  void store(const Val &offset, const Item &item) const {
    keys.store(offset, item.key);
    tags.store(offset, item.tag);
  }
};

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_SORT_SORTING_H
