//===- Memory.h - Pointers, variables and arrays ----------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_BUILDER_MEMORY_H
#define TRIGON_CODEGEN_BUILDER_MEMORY_H

#include "trigon/codegen/builder/Val.h"

namespace trigon {

/// The bytes that a scalar takes in memory: one for `i1`, eight for `index`.
int64_t getStorageBytes(mlir::Type element);

/// An address, and the type of the scalars there. Offsets count elements.
///
/// An access of several lanes takes consecutive elements, or with a vector of
/// offsets those elements. A lane whose `mask` is false touches nothing and
/// reads as zero; a null mask is all true.
class Ptr {
public:
  Ptr() = default;
  Ptr(Val address, mlir::Type element, int64_t alignment = 0)
      : address(address), element(element), alignment(alignment) {}

  bool isNull() const { return address.isNull(); }
  Val getAddress() const { return address; }
  mlir::Type getElementType() const { return element; }

  Ptr operator+(const Val &offset) const;
  Ptr as(mlir::Type other) const { return {address, other}; }
  /// Promises that each access made through the result is aligned to `bytes`.
  Ptr aligned(int64_t bytes) const { return {address, element, bytes}; }

  Val operator[](const Val &offset) const {
    return load(offset, offset.getLanes());
  }
  Val load(const Val &offset, int64_t lanes, const Val &mask = {}) const;
  void store(const Val &offset, const Val &value, const Val &mask = {}) const;
  /// Atomic accesses of one scalar, with no ordering. Updates give the old
  /// value, and all but `atomicAdd` are for integers.
  Val atomicLoad(const Val &offset) const;
  void atomicStore(const Val &offset, const Val &value) const;
  Val atomicAdd(const Val &offset, const Val &value) const;
  Val atomicMin(const Val &offset, const Val &value) const;
  Val atomicMax(const Val &offset, const Val &value) const;
  Val compareAndSwap(const Val &offset, const Val &expected,
                     const Val &value) const;
  /// Asks a CPU to bring the cache line into the given level, from 1 to 3.
  void prefetch(const Val &offset, int level = 1) const;

private:
  int64_t getAlignment() const;

  Val address;
  mlir::Type element;
  int64_t alignment = 0;
};

/// A mutable scalar or vector, which LLVM turns into registers. Assignment
/// emits a store; a copy names the same variable.
class Var {
public:
  Var(Val slot, mlir::Type type) : slot(slot), type(type) {}
  Var(const Var &) = default;

  Val get() const;
  operator Val() const { return get(); }
  void set(const Val &value) const;

  Var &operator=(const Val &value) {
    set(value);
    return *this;
  }
  Var &operator=(const Var &other) { return *this = other.get(); }
  Var &operator+=(const Val &value) { return *this = get() + value; }

private:
  Val slot;
  mlir::Type type;
};

/// A row-major, contiguous array, in a form that a kernel can capture.
struct Array {
  Ptr data;
  llvm::SmallVector<Val, 4> extents;

  int64_t getRank() const { return static_cast<int64_t>(extents.size()); }
  mlir::Type getElementType() const { return data.getElementType(); }
  /// The first element of a row, counted over all but the last axis.
  Ptr row(const Val &position) const {
    return data + position * extents.back();
  }
};

/// The number of indices in a box.
Val product(KernelBuilder &b, llvm::ArrayRef<Val> extents);
/// The indices of the element at `position` of a row-major box.
llvm::SmallVector<Val> delinearize(Val position, llvm::ArrayRef<Val> extents);

} // namespace trigon

#endif // TRIGON_CODEGEN_BUILDER_MEMORY_H
