//===- Builder.h - Emitting code that reads like the kernel -----*- C++ -*-===//

#ifndef TRIGON_CODEGEN_BUILDER_BUILDER_H
#define TRIGON_CODEGEN_BUILDER_BUILDER_H

#include "trigon/codegen/builder/Memory.h"

#include "mlir/IR/Builders.h"

namespace trigon {

/// Emits upstream ops, with control flow scoped by lambdas:
///
///   Var total = b.var(0.0, b.f32);
///   b.forRange(0, count, [&](Val i) { total += x[i] * x[i]; });
class KernelBuilder {
public:
  /// Emits before `op`, at its location.
  explicit KernelBuilder(mlir::Operation *op);
  KernelBuilder(const KernelBuilder &) = delete;

  mlir::OpBuilder &getOpBuilder() { return ops; }
  mlir::Location getLoc() const { return location; }

  const mlir::Type i1, i8, i16, i32, i64, index, f32, f64, pointer;

  /// `element` itself for one lane, and else a vector.
  static mlir::Type lanesOf(mlir::Type element, int64_t lanes);
  /// The type with `i64` for `index`, as the LLVM dialect needs it.
  static mlir::Type withoutIndex(mlir::Type type);

  template <typename Op, typename... Args>
  Op create(Args &&...args) {
    return Op::create(ops, location, std::forward<Args>(args)...);
  }
  /// The result of a new op.
  template <typename Op, typename... Args>
  Val make(Args &&...args) {
    return wrap(create<Op>(std::forward<Args>(args)...)->getResult(0));
  }
  /// The same, unless it folds to a constant or an existing value.
  template <typename Op, typename... Args>
  Val fold(Args &&...args) {
    return foldOrKeep(create<Op>(std::forward<Args>(args)...));
  }

  //===--------------------------------------------------------------------===//
  // Values
  //===--------------------------------------------------------------------===//

  Val wrap(mlir::Value value) { return value ? Val(*this, value) : Val(); }
  llvm::SmallVector<Val> wrap(mlir::ValueRange values);
  /// Gives `value` a type by the rules of Val.
  Val typed(const Val &value, mlir::Type type);
  Val constant(mlir::TypedAttr attribute);
  /// 0, 1, 2 and so on.
  Val iota(mlir::Type element, int64_t lanes);
  /// The mask of the first `count` lanes, for a `count` of any size.
  Val firstLanes(const Val &count, int64_t lanes);
  Val intrinsic(llvm::StringRef name, mlir::Type result,
                llvm::ArrayRef<Val> arguments);

  /// A variable of the type of `initial`; a literal makes an `index`.
  Var var(const Val &initial);
  Var var(const Val &initial, mlir::Type type);
  /// An uninitialised array on the stack, aligned for any vector.
  Ptr local(mlir::Type element, int64_t count);

  //===--------------------------------------------------------------------===//
  // Control flow
  //===--------------------------------------------------------------------===//

  using Body = llvm::function_ref<void()>;
  using LoopBody = llvm::function_ref<void(Val)>;

  /// Counts in the type of the bounds, or in `index` if all are literals.
  void forRange(const Val &begin, const Val &end, const Val &step,
                LoopBody body);
  void forRange(const Val &begin, const Val &end, LoopBody body) {
    forRange(begin, end, 1, body);
  }
  /// Covers a range by vectors. The body is emitted twice: for whole vectors,
  /// with a null mask, and for the rest.
  void forVectors(const Val &begin, const Val &end, int64_t lanes,
                  llvm::function_ref<void(Val first, Val mask)> body);
  /// Visits the position of each set bit of an integer, from the lowest.
  void forEachBit(const Val &bits, LoopBody body);
  void whileLoop(llvm::function_ref<Val()> condition, Body body);
  void ifThen(const Val &condition, Body then, Body otherwise = nullptr);
  /// Keeps the body off the fast path, and its needs out of the registers.
  void ifRarely(const Val &condition, Body then);
  Val ifValue(const Val &condition, llvm::function_ref<Val()> then,
              llvm::function_ref<Val()> otherwise);
  /// Emits the body before the block's terminator, or else at its end.
  void within(mlir::Block &block, Body body);

  //===--------------------------------------------------------------------===//
  // On the host, outside kernels
  //===--------------------------------------------------------------------===//

  /// The address and the extents of a memref.
  Array array(mlir::Value memref);
  /// The bytes of a memref or of a packed handle.
  Ptr addressOf(mlir::Value buffer);
  /// A buffer in the given memory space, held until `releaseTemporaries`.
  Array temporary(mlir::Type element, llvm::ArrayRef<Val> extents,
                  unsigned memorySpace = 0);
  void releaseTemporaries();
  /// Calls a service of Abi.h, with the context as its first argument. A null
  /// `result` is `void`.
  Val callRuntime(llvm::StringRef name, mlir::Type result,
                  llvm::ArrayRef<Val> arguments = {});
  /// Calls a service that gives an address, and leaves the unit if it is null.
  Val request(llvm::StringRef name, llvm::ArrayRef<Val> arguments);
  /// The inverse of `addressOf`.
  mlir::Value asHandle(const Val &address, mlir::Type type);
  /// The CPU's threads, or the GPU's multiprocessors.
  Val workers();

  /// Runs tasks on the CPU's threads. They may capture only scalars and
  /// pointers. `scratch` is `i8`, and belongs to the thread.
  void parallelFor(const Val &tasks, const Val &scratchBytes,
                   llvm::function_ref<void(Val task, Ptr scratch)> body);
  void parallelFor(const Val &tasks, LoopBody body);

private:
  Val foldOrKeep(mlir::Operation *op);

  mlir::OpBuilder ops;
  mlir::Location location;
  llvm::SmallVector<mlir::Value> temporaries;
};

/// Lays out arrays one after another in a block of bytes, each on a cache line.
class Layout {
public:
  /// An array's place in the block.
  struct Field {
    Val offset;
    mlir::Type element;

    Ptr in(const Ptr &block) const { return (block + offset).as(element); }
  };

  explicit Layout(KernelBuilder &b) : bytes(b.typed(0, b.index)) {}
  Field add(mlir::Type element, const Val &count);
  Val getBytes() const { return bytes; }

private:
  Val bytes;
};

} // namespace trigon

#endif // TRIGON_CODEGEN_BUILDER_BUILDER_H
