//===- DeviceCode.cpp - From NVVM to PTX, or to the simulator -------------===//

#include "trigon/codegen/device/DeviceCode.h"

#include "trigon/codegen/device/Nvptx.h"
#include "trigon/codegen/device/Retarget.h"

#include "mlir/Dialect/GPU/IR/GPUDialect.h"
#include "mlir/Target/LLVMIR/Dialect/Builtin/BuiltinToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/GPU/GPUToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/LLVMIR/LLVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Dialect/NVVM/NVVMToLLVMIRTranslation.h"
#include "mlir/Target/LLVMIR/Export.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/Constants.h"
#include "llvm/Linker/Linker.h"

using namespace mlir;

namespace trigon {
namespace {

struct KernelInfo {
  /// As the host knows it, and as PTX can spell it.
  std::string name, symbol;
  uint64_t sharedBytes;
};

/// The optimised kernels of a module, and the machine that they are for.
struct Kernels {
  std::unique_ptr<llvm::TargetMachine> machine;
  std::unique_ptr<llvm::Module> code;
  SmallVector<KernelInfo> infos;
};

} // namespace

static LogicalResult diagnose(ModuleOp module, llvm::Error error) {
  if (!error)
    return success();
  return emitError(module.getLoc()) << llvm::toString(std::move(error));
}

static FailureOr<Kernels> translateKernels(ModuleOp module,
                                           llvm::LLVMContext &context,
                                           const Target &target) {
  auto machine = createNvptxMachine(target.gpu);
  if (failed(diagnose(module, machine.takeError())))
    return failure();
  auto gpuModules = module.getOps<gpu::GPUModuleOp>();
  std::unique_ptr<llvm::Module> code =
      gpuModules.empty()
          ? std::make_unique<llvm::Module>("kernels", context)
          : translateModuleToLLVMIR(*gpuModules.begin(), context, "kernels");
  if (!code || failed(diagnose(module, optimizeKernels(*code, **machine))))
    return failure();

  Kernels kernels{std::move(*machine), std::move(code)};
  for (llvm::Function &function : *kernels.code) {
    if (!isKernel(function))
      continue;
    std::string name = function.getName().str(), symbol = name;
    std::ranges::replace_if(symbol, std::not_fn(llvm::isAlnum), '_');
    function.setName(symbol);
    kernels.infos.push_back(
        {name, function.getName().str(), SharedLayout(function).bytes});
  }
  return kernels;
}

static llvm::Constant *defineString(llvm::Module &module, StringRef text) {
  llvm::Constant *data =
      llvm::ConstantDataArray::getString(module.getContext(), text);
  return new llvm::GlobalVariable(module, data->getType(), /*isConstant=*/true,
                                  llvm::GlobalValue::PrivateLinkage, data);
}

/// Replaces the host's declaration of `<kernel>.info` with a TrigonKernel.
static void defineInfo(llvm::Module &host, const KernelInfo &kernel,
                       llvm::Constant *ptx, llvm::Constant *simulate) {
  llvm::GlobalVariable *declaration =
      host.getNamedGlobal(kernel.name + ".info");
  if (!declaration)
    return;
  llvm::LLVMContext &context = host.getContext();
  llvm::Constant *null =
      llvm::ConstantPointerNull::get(llvm::PointerType::getUnqual(context));
  llvm::Constant *fields = llvm::ConstantStruct::getAnon(
      {defineString(host, kernel.symbol), ptx ? ptx : null,
       simulate ? simulate : null,
       llvm::ConstantInt::get(llvm::Type::getInt64Ty(context),
                              kernel.sharedBytes)});
  auto *definition =
      new llvm::GlobalVariable(host, fields->getType(), /*isConstant=*/true,
                               llvm::GlobalValue::InternalLinkage, fields);
  definition->takeName(declaration);
  declaration->replaceAllUsesWith(definition);
  declaration->eraseFromParent();
}

static LogicalResult linkSimulated(ModuleOp module, llvm::Module &host,
                                   std::unique_ptr<llvm::Module> code,
                                   ArrayRef<KernelInfo> kernels) {
  if (failed(diagnose(module, retargetToSimulator(*code, host))))
    return failure();
  // The host may have a function with a kernel's name.
  auto symbol = [](const KernelInfo &kernel) {
    return kernel.name + ".simulate";
  };
  for (const KernelInfo &kernel : kernels)
    code->getFunction(kernel.symbol)->setName(symbol(kernel));
  if (llvm::Linker::linkModules(host, std::move(code)))
    return emitError(module.getLoc()) << "cannot link the simulated kernels";
  for (const KernelInfo &kernel : kernels) {
    llvm::Function *simulate = host.getFunction(symbol(kernel));
    simulate->setLinkage(llvm::GlobalValue::InternalLinkage);
    defineInfo(host, kernel, nullptr, simulate);
  }
  return success();
}

std::unique_ptr<llvm::Module> translateToLLVM(ModuleOp module,
                                              llvm::LLVMContext &context,
                                              const Target &target,
                                              const llvm::TargetMachine &host) {
  // This passes over a gpu.module.
  std::unique_ptr<llvm::Module> result =
      translateModuleToLLVMIR(module, context, "trigon");
  if (!result)
    return nullptr;
  result->setTargetTriple(host.getTargetTriple());
  result->setDataLayout(host.createDataLayout());
  if (!target.isGpu())
    return result;

  FailureOr<Kernels> kernels = translateKernels(module, context, target);
  if (failed(kernels))
    return nullptr;
  ArrayRef<KernelInfo> infos = kernels->infos;
  if (infos.empty())
    return result;

  if (target.kind == TargetKind::CudaSim) {
    if (failed(linkSimulated(module, *result, std::move(kernels->code), infos)))
      return nullptr;
    return result;
  }
  llvm::Constant *ptx =
      defineString(*result, emitPtx(*kernels->code, *kernels->machine));
  for (const KernelInfo &info : infos)
    defineInfo(*result, info, ptx, nullptr);
  return result;
}

FailureOr<std::string> translateToPtx(ModuleOp module, const Target &target) {
  llvm::LLVMContext context;
  FailureOr<Kernels> kernels = translateKernels(module, context, target);
  if (failed(kernels))
    return failure();
  return emitPtx(*kernels->code, *kernels->machine);
}

void registerTranslations(DialectRegistry &registry) {
  registerBuiltinDialectTranslation(registry);
  registerGPUDialectTranslation(registry);
  registerLLVMDialectTranslation(registry);
  registerNVVMDialectTranslation(registry);
}

} // namespace trigon
