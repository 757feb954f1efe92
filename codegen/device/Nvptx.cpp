//===- Nvptx.cpp - Kernels as LLVM IR for NVIDIA's GPUs -------------------===//

#include "trigon/codegen/device/Nvptx.h"

#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/NVPTXAddrSpace.h"
#include "llvm/Support/TargetSelect.h"

#include <mutex>

using namespace llvm;

namespace trigon {

/// 90 for sm_90a, and 0 for a name of another form.
static unsigned getGpuNumber(StringRef gpu) {
  unsigned number = 0;
  if (gpu.consume_front("sm_"))
    gpu.consumeInteger(10, number);
  return number;
}

Expected<std::unique_ptr<TargetMachine>> createNvptxMachine(StringRef gpu) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    LLVMInitializeNVPTXTargetInfo();
    LLVMInitializeNVPTXTarget();
    LLVMInitializeNVPTXTargetMC();
    LLVMInitializeNVPTXAsmPrinter();
  });
  Triple triple("nvptx64-nvidia-cuda");
  std::string error;
  const llvm::Target *target = TargetRegistry::lookupTarget(triple, error);
  if (!target)
    return createStringError(error);

  // Kernels rely on lanes that are scheduled on their own, as since sm_70.
  constexpr unsigned oldestGpu = 70, newestGpuOfPtx80 = 90;
  std::unique_ptr<MCSubtargetInfo> info(
      target->createMCSubtargetInfo(triple, "", ""));
  unsigned number = getGpuNumber(gpu);
  if (!info->isCPUStringValid(gpu) || number < oldestGpu)
    return createStringError("unknown GPU '" + gpu +
                             "'; expected sm_70 or later, such as sm_80 or "
                             "sm_90");

  TargetOptions options;
  options.AllowFPOpFusion = FPOpFusion::Strict;
  // A newer GPU gets the oldest version of PTX that knows it.
  bool knownToPtx80 = number <= newestGpuOfPtx80 && gpu != "sm_88";
  return std::unique_ptr<TargetMachine>(target->createTargetMachine(
      triple, gpu, knownToPtx80 ? "+ptx80" : "", options, std::nullopt,
      std::nullopt, CodeGenOptLevel::Aggressive));
}

static void runPasses(Module &module, TargetMachine *machine,
                      StringRef pipeline) {
  PipelineTuningOptions tuning;
  tuning.LoopVectorization = tuning.SLPVectorization = false;
  PassBuilder builder(machine, tuning);
  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);
  ModulePassManager passes;
  cantFail(builder.parsePassPipeline(passes, pipeline));
  passes.run(module, modules);
}

void scalarizeMaskedAccesses(Module &module) {
  // With no machine to ask, none is legal.
  runPasses(module, nullptr, "function(scalarize-masked-mem-intrin)");
}

/// Whether the backend would call a library for this, or approximate it.
static bool needsLibrary(const Function &callee) {
  constexpr std::array inexact{
      Intrinsic::exp,  Intrinsic::exp2,  Intrinsic::exp10, Intrinsic::log,
      Intrinsic::log2, Intrinsic::log10, Intrinsic::pow,   Intrinsic::powi,
      Intrinsic::sin,  Intrinsic::cos,   Intrinsic::tan,   Intrinsic::tanh};
  return !callee.isIntrinsic() ||
         is_contained(inexact, callee.getIntrinsicID());
}

static Error checkSelfContained(Function &kernel) {
  for (Instruction &instruction : instructions(kernel)) {
    StringRef name;
    if (instruction.getOpcode() == Instruction::FRem)
      name = instruction.getOpcodeName();
    else if (auto *call = dyn_cast<CallInst>(&instruction))
      if (Function *callee = call->getCalledFunction();
          callee && needsLibrary(*callee))
        name = callee->getName();
    if (!name.empty())
      return createStringError("kernel '" + kernel.getName() + "' uses '" +
                               name + "', which has no exact form on a GPU");
  }
  return Error::success();
}

Error optimizeKernels(Module &module, TargetMachine &machine) {
  module.setTargetTriple(machine.getTargetTriple());
  module.setDataLayout(machine.createDataLayout());
  for (GlobalVariable &global : module.globals())
    if (!global.isDeclaration())
      global.setLinkage(GlobalValue::InternalLinkage);
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.setConvergent();
    if (!isKernel(function)) {
      function.setLinkage(GlobalValue::InternalLinkage);
      function.removeFnAttr(Attribute::NoInline);
      function.addFnAttr(Attribute::AlwaysInline);
    }
  }
  if (getGpuNumber(machine.getTargetCPU()) < 80)
    expandForOldGpus(module);
  scalarizeMaskedAccesses(module);
  // Accesses are merged here, and not only in the backend, so that the
  // simulator counts the requests that a GPU would see.
  runPasses(module, &machine,
            "default<O3>,function(infer-address-spaces,load-store-vectorizer)");
  for (Function &function : module)
    if (Error error = checkSelfContained(function))
      return error;
  return Error::success();
}

std::string emitPtx(Module &module, TargetMachine &machine) {
  SmallString<0> text;
  {
    raw_svector_ostream stream(text);
    legacy::PassManager passes;
    machine.addPassesToEmitFile(passes, stream, nullptr,
                                CodeGenFileType::AssemblyFile);
    passes.run(module);
  }
  return std::string(text);
}

bool isKernel(const Function &function) {
  return function.getCallingConv() == CallingConv::PTX_Kernel;
}

static bool isUsedIn(const Value *value, const Function &function) {
  return any_of(value->users(), [&](const User *user) {
    auto *instruction = dyn_cast<Instruction>(user);
    return instruction ? instruction->getFunction() == &function
                       : isUsedIn(user, function);
  });
}

SharedLayout::SharedLayout(Function &kernel) {
  const DataLayout &layout = kernel.getDataLayout();
  for (GlobalVariable &global : kernel.getParent()->globals()) {
    if (global.getAddressSpace() != NVPTXAS::ADDRESS_SPACE_SHARED ||
        !isUsedIn(&global, kernel))
      continue;
    Type *type = global.getValueType();
    uint64_t start = alignTo(
        bytes, layout.getValueOrABITypeAlignment(global.getAlign(), type));
    arrays.push_back({&global, start, layout.getTypeAllocSize(type)});
    bytes = start + arrays.back().size;
  }
}

} // namespace trigon
