//===- Machine.cpp - From the LLVM dialect to the host's code -------------===//

#include "trigon/codegen/driver/Machine.h"
#include "trigon/codegen/driver/Errors.h"
#include "trigon/runtime/Runtime.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/InstIterator.h"
#include "llvm/IR/LegacyPassManager.h"
#include "llvm/IR/Verifier.h"
#include "llvm/MC/MCSubtargetInfo.h"
#include "llvm/MC/TargetRegistry.h"
#include "llvm/Passes/PassBuilder.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/TargetSelect.h"
#include "llvm/TargetParser/Host.h"
#include "llvm/TargetParser/SubtargetFeature.h"
#include "llvm/Transforms/Utils/ModuleUtils.h"

#include <dlfcn.h>
#include <mutex>

using namespace llvm;
using trigon::Machine;

static bool hasProcessor(const Triple &triple, StringRef cpu) {
  std::string ignored;
  const llvm::Target *target = TargetRegistry::lookupTarget(triple, ignored);
  auto describe = [&](StringRef name) {
    return std::unique_ptr<MCSubtargetInfo>(
        target->createMCSubtargetInfo(triple, name, ""));
  };
  return target && describe("")->isCPUStringValid(cpu) &&
         (!triple.isX86() || describe(cpu)->checkFeatures("+64bit"));
}

Expected<Machine> Machine::create(StringRef cpu) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
    LLVMInitializeAArch64TargetInfo();
    LLVMInitializeAArch64Target();
    LLVMInitializeAArch64TargetMC();
    LLVMInitializeAArch64AsmPrinter();
  });
  Triple triple(sys::getProcessTriple());
  SubtargetFeatures features;
  if (cpu.empty() || cpu == "native") {
    cpu = sys::getHostCPUName();
    for (const auto &[name, isPresent] : sys::getHostCPUFeatures())
      features.AddFeature(name, isPresent);
  } else if (!hasProcessor(triple, cpu)) {
    triple = Triple("aarch64-unknown-linux-gnu");
    // Both families have a "generic".
    if (cpu == "generic" || !hasProcessor(triple, cpu))
      return makeError("unknown CPU '{0}'; expected LLVM's name for a 64-bit "
                       "processor, such as '{1}', which this machine has",
                       cpu, sys::getHostCPUName());
  }
  std::string message;
  const llvm::Target *target = TargetRegistry::lookupTarget(triple, message);
  if (!target)
    return makeError("{0}", message);
  return Machine(target->createTargetMachine(
      triple, cpu, features.getString(), TargetOptions(), Reloc::PIC_,
      CodeModel::Small, CodeGenOptLevel::Default));
}

bool Machine::isForeign() const {
  return machine->getTargetTriple().getArch() !=
         Triple(sys::getProcessTriple()).getArch();
}

Error Machine::checkRunsHere() const {
  if (isForeign())
    return makeError("code for the CPU '{0}' cannot run on this machine, which "
                     "is no AArch64; `trigon build` can compile for it",
                     machine->getTargetCPU());
  // A processor's other features are never used unasked, and a virtual machine
  // often hides them.
  auto isUsedByCode = [](StringRef feature) {
    return any_of(std::array{"sse", "ssse", "avx", "fma", "f16c", "xop", "gfni",
                             "bmi", "tbm", "lzcnt", "popcnt", "movbe", "egpr",
                             "sve", "dotprod", "i8mm"},
                  [&](StringRef start) { return feature.starts_with(start); });
  };
  StringMap<bool> host = sys::getHostCPUFeatures();
  SmallVector<StringRef> missing;
  for (const SubtargetFeatureKV &feature :
       machine->getMCSubtargetInfo()->getEnabledProcessorFeatures())
    if (host.contains(feature.Key) && !host[feature.Key] &&
        isUsedByCode(feature.Key))
      missing.push_back(feature.Key);
  if (missing.empty())
    return Error::success();
  return makeError("code for the CPU '{0}' cannot run on this machine, which "
                   "lacks {1}",
                   machine->getTargetCPU(), join(missing, ", "));
}

/// LLVM moves a `bfloat` through a `float` to select it, and narrows it again
/// by a library call that GCC 12 lacks. Every real rounding has been expanded
/// by now, so the call only has to drop the lower half.
static void defineBfloatNarrowing(Module &module) {
  auto hasBfloat = [](Function &function) {
    return any_of(instructions(function), [](Instruction &instruction) {
      return instruction.getType()->getScalarType()->isBFloatTy();
    });
  };
  if (none_of(module, hasBfloat))
    return;
  IRBuilder<> b(module.getContext());
  Function *helper = Function::Create(
      FunctionType::get(b.getBFloatTy(), {b.getFloatTy()}, false),
      Function::InternalLinkage, "__truncsfbf2", module);
  b.SetInsertPoint(BasicBlock::Create(module.getContext(), "", helper));
  Value *bits = b.CreateBitCast(helper->getArg(0), b.getInt32Ty());
  Value *upper = b.CreateTrunc(b.CreateLShr(bits, 16), b.getInt16Ty());
  b.CreateRet(b.CreateBitCast(upper, b.getBFloatTy()));
  appendToCompilerUsed(module, helper);
}

Error Machine::optimize(Module &module) const {
  std::string defects;
  raw_string_ostream defectStream(defects);
  if (verifyModule(module, &defectStream))
    return makeError("the compiler produced invalid code: {0}", defects);

  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  defineBfloatNarrowing(module);
  for (Function &function : module) {
    if (function.isDeclaration())
      continue;
    function.addFnAttr("target-cpu", machine->getTargetCPU());
    // Some processors' tuning would split 512-bit vectors in two.
    function.addFnAttr("min-legal-vector-width", "512");
    function.addFnAttr("prefer-vector-width", "512");
    function.setDoesNotThrow();
  }

  LoopAnalysisManager loops;
  FunctionAnalysisManager functions;
  CGSCCAnalysisManager components;
  ModuleAnalysisManager modules;
  PassBuilder builder(machine.get());
  builder.registerModuleAnalyses(modules);
  builder.registerCGSCCAnalyses(components);
  builder.registerFunctionAnalyses(functions);
  builder.registerLoopAnalyses(loops);
  builder.crossRegisterProxies(loops, functions, components, modules);

  // Kernels arrive vectorised and unrolled, so there is little left to do.
  constexpr StringLiteral kPipeline =
      "always-inline,function(lower-expect,sroa,early-cse,instcombine<no-"
      "verify-fixpoint>,"
      "simplifycfg,loop-mssa(loop-rotate,licm),gvn,"
      "instcombine<no-verify-fixpoint>,adce,simplifycfg),globaldce";
  ModulePassManager passes;
  cantFail(builder.parsePassPipeline(passes, kPipeline));
  passes.run(module, modules);

  // A kernel selects where a branch would be mispredicted, as in a merge.
  MDNode *empty = MDNode::get(module.getContext(), {});
  for (Function &function : module)
    for (BasicBlock &block : function)
      for (Instruction &instruction : block)
        if (isa<SelectInst>(instruction))
          instruction.setMetadata(LLVMContext::MD_unpredictable, empty);
  return Error::success();
}

Expected<SmallString<0>> Machine::compile(Module &module) const {
  SmallString<0> object;
  raw_svector_ostream stream(object);
  legacy::PassManager passes;
  if (machine->addPassesToEmitFile(passes, stream, nullptr,
                                   CodeGenFileType::ObjectFile))
    return makeError("LLVM cannot write object files for this machine");
  passes.run(module);
  return object;
}

std::string trigon::getRuntimePath() {
  Dl_info library;
  dladdr(reinterpret_cast<void *>(&trigon_call), &library);
  SmallString<256> path;
  if (sys::fs::real_path(library.dli_fname, path))
    return library.dli_fname;
  return std::string(path);
}
