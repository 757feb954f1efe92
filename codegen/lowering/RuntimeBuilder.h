//===- RuntimeBuilder.h - Host code that talks to the runtime ---*- C++ -*-===//

#ifndef TRIGON_CODEGEN_LOWERING_RUNTIMEBUILDER_H
#define TRIGON_CODEGEN_LOWERING_RUNTIMEBUILDER_H

#include "trigon/dialect/ir/TrigonOps.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"
#include "mlir/IR/BuiltinOps.h"

namespace trigon {

/// How a value lies in a frame or in memory: an array is its address and then
/// its extents, a handle an address, an index 64 bits and a bool a byte.
mlir::Type getStorageType(mlir::Type type);

/// Builds what runtime/Abi.h describes. It declares services and defines
/// messages in the module as they are needed.
class RuntimeBuilder : public mlir::ImplicitLocOpBuilder {
public:
  explicit RuntimeBuilder(mlir::ModuleOp module);

  /// Goes on before `op`, with its location.
  void moveTo(mlir::Operation *op);
  /// Adds a symbol to the module, under another name if its own is taken.
  void define(mlir::Operation *symbol) { symbols.insert(symbol); }

  mlir::Type getPointerType() {
    return mlir::LLVM::LLVMPointerType::get(getContext());
  }
  mlir::Value word(int64_t value);
  mlir::Value stackSlots(mlir::Type type, int64_t count = 1);
  /// The address of word number `index`.
  mlir::Value wordAt(mlir::Value address, int64_t index);
  /// Stack memory that holds the given words or addresses.
  mlir::Value spill(mlir::ValueRange words);

  mlir::Value toStorage(mlir::Value value);
  mlir::Value fromStorage(mlir::Value stored, mlir::Type type);
  mlir::Value load(mlir::Type type, mlir::Value address);
  void store(mlir::Value value, mlir::Value address);

  /// Calls `trigon_rt_<service>` with the context and the operands.
  mlir::Value call(llvm::StringRef service, mlir::ValueRange operands,
                   mlir::Type result = {});
  /// Calls a service that can fail, and leaves the unit if it does.
  void callOrBail(llvm::StringRef service, mlir::ValueRange operands = {});

  /// The address of a C string.
  mlir::Value text(llvm::StringRef characters);
  /// The address of "file:line:column: text", as the runtime formats it.
  mlir::Value message(CheckOp check);
  /// Builds `report` where it runs only if the check fails; returns whether so.
  mlir::Value whenFailed(CheckOp check, llvm::function_ref<void()> report);

private:
  mlir::SymbolTable symbols;
  llvm::StringMap<mlir::LLVM::GlobalOp> messages;
};

} // namespace trigon

#endif // TRIGON_CODEGEN_LOWERING_RUNTIMEBUILDER_H
