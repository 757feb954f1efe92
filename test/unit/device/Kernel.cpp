//===- Kernel.cpp - NVVM kernels that are written by hand -----------------===//

#include "Kernel.h"

#include "trigon/codegen/device/DeviceCode.h"

#include "mlir/Parser/Parser.h"
#include "llvm/ExecutionEngine/Orc/LLJIT.h"
#include "llvm/IR/Verifier.h"
#include "llvm/Support/TargetSelect.h"

using namespace mlir;

namespace trigon::test {

static std::string source(const Kernel &kernel) {
  std::string constants;
  for (int number = 0; number <= 64; ++number)
    constants +=
        llvm::formatv("%c{0} = llvm.mlir.constant({0} : i32) : i32\n", number);
  return R"(
    !global = !llvm.ptr<1>
    !shared = !llvm.ptr<3>
    llvm.mlir.global external constant @k.1.info() : i8
    llvm.func @info() -> !llvm.ptr {
      %info = llvm.mlir.addressof @k.1.info : !llvm.ptr
      llvm.return %info : !llvm.ptr
    }
    gpu.module @kernels {
      llvm.mlir.global internal @words() {addr_space = 3 : i32, alignment = 16} : !llvm.array<64 x i32>
      llvm.func @tile(%index: i32) -> !shared {
        %words = llvm.mlir.addressof @words : !shared
        %word = llvm.getelementptr %words[%index] : (!shared, i32) -> !shared, i32
        llvm.return %word : !shared
      }
      llvm.func @k.1(%out: !global, %in: !global) attributes {nvvm.kernel)" +
         kernel.attributes + "} {" + constants + R"(
        %full = llvm.mlir.constant(-1 : i32) : i32
        %tid = nvvm.read.ptx.sreg.tid.x : i32
        %bid = nvvm.read.ptx.sreg.ctaid.x : i32
        %ntid = nvvm.read.ptx.sreg.ntid.x : i32
        %base = llvm.mul %bid, %ntid : i32
        %id = llvm.add %base, %tid : i32
        %to = llvm.getelementptr %out[%id] : (!global, i32) -> !global, i32
        %from = llvm.getelementptr %in[%id] : (!global, i32) -> !global, i32
        %x = llvm.load %from : !global -> i32
  )" + kernel.body +
         "\nllvm.return } }";
}

/// Parses the text and hands it to `use`, collecting diagnostics.
template <typename Use>
static auto withModule(const std::string &text, std::string &diagnostics,
                       Use use) {
  DialectRegistry registry;
  registerTranslations(registry);
  MLIRContext context(registry, MLIRContext::Threading::DISABLED);
  ScopedDiagnosticHandler handler(&context, [&](Diagnostic &diagnostic) {
    diagnostics += diagnostic.str();
  });
  OwningOpRef<ModuleOp> module = parseSourceString<ModuleOp>(text, &context);
  return module ? use(*module) : decltype(use(*module)){};
}

static std::unique_ptr<llvm::Module>
translate(Kernel &kernel, llvm::LLVMContext &context, TargetKind kind) {
  llvm::InitializeNativeTarget();
  llvm::InitializeNativeTargetAsmPrinter();
  auto host =
      cantFail(cantFail(llvm::orc::JITTargetMachineBuilder::detectHost())
                   .createTargetMachine());
  auto code =
      withModule(source(kernel), kernel.diagnostics, [&](ModuleOp module) {
        return translateToLLVM(module, context, {kind}, *host);
      });
  llvm::raw_string_ostream errors(kernel.diagnostics);
  return code && !llvm::verifyModule(*code, &errors) ? std::move(code)
                                                     : nullptr;
}

static std::string toPtx(const std::string &text, const std::string &gpu,
                         std::string &diagnostics) {
  return withModule(text, diagnostics, [&](ModuleOp module) {
    return translateToPtx(module, {TargetKind::Cuda, "", gpu}).value_or("");
  });
}

const TrigonKernel *Kernel::simulated() {
  auto context = std::make_unique<llvm::LLVMContext>();
  auto code = translate(*this, *context, TargetKind::CudaSim);
  if (!code)
    return nullptr;
  std::shared_ptr<llvm::orc::LLJIT> engine =
      cantFail(llvm::orc::LLJITBuilder().create());
  cantFail(engine->addIRModule({std::move(code), std::move(context)}));
  jit = engine;
  return cantFail(engine->lookup("info")).toPtr<const TrigonKernel *()>()();
}

std::string Kernel::ptx(const std::string &gpu) {
  return toPtx(source(*this), gpu, diagnostics);
}

std::string Kernel::hostCode() {
  llvm::LLVMContext context;
  std::string text;
  if (auto code = translate(*this, context, TargetKind::Cuda))
    llvm::raw_string_ostream(text) << *code;
  return text;
}

std::string emptyPtx(const std::string &gpu) {
  std::string diagnostics;
  return toPtx("module {}", gpu, diagnostics);
}

} // namespace trigon::test
