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

Expected<Machine> Machine::create(StringRef cpu) {
  static std::once_flag initialized;
  std::call_once(initialized, [] {
    InitializeNativeTarget();
    InitializeNativeTargetAsmPrinter();
  });
  Triple triple(sys::getProcessTriple());
  std::string message;
  const llvm::Target *target = TargetRegistry::lookupTarget(triple, message);
  if (!target)
    return makeError("{0}", message);

  SubtargetFeatures features;
  if (cpu.empty() || cpu == "native") {
    cpu = sys::getHostCPUName();
    for (const auto &[name, isPresent] : sys::getHostCPUFeatures())
      features.AddFeature(name, isPresent);
  } else {
    auto describe = [&](StringRef name) {
      return std::unique_ptr<MCSubtargetInfo>(
          target->createMCSubtargetInfo(triple, name, ""));
    };
    if (!describe("")->isCPUStringValid(cpu) ||
        (triple.isX86() && !describe(cpu)->checkFeatures("+64bit")))
      return makeError("unknown CPU '{0}'; expected LLVM's name for a 64-bit "
                       "processor, such as '{1}', which this machine has",
                       cpu, sys::getHostCPUName());
  }
  return Machine(target->createTargetMachine(
      triple, cpu, features.getString(), TargetOptions(), Reloc::PIC_,
      CodeModel::Small, CodeGenOptLevel::Default));
}

Error Machine::checkRunsHere() const {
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

/// The bits of the `bfloat` nearest to the `float` or `double` `value`.
static Value *roundToBfloat(IRBuilder<> &b, Value *value) {
  Value *single = b.CreateFPTrunc(value, b.getFloatTy());
  Value *bits = b.CreateBitCast(single, b.getInt32Ty());
  if (value != single) {
    // Round to odd first, so that the two roundings act as one.
    Value *kept = b.CreateUnaryIntrinsic(
        Intrinsic::fabs, b.CreateFPExt(single, value->getType()));
    Value *wanted = b.CreateUnaryIntrinsic(Intrinsic::fabs, value);
    Value *grew = b.CreateZExt(b.CreateFCmpOGT(kept, wanted), b.getInt32Ty());
    Value *lost = b.CreateZExt(b.CreateFCmpONE(kept, wanted), b.getInt32Ty());
    bits = b.CreateOr(b.CreateSub(bits, grew), lost);
  }
  Value *isOdd = b.CreateAnd(b.CreateLShr(bits, 16), 1);
  Value *rounded = b.CreateAdd(bits, b.CreateAdd(isOdd, b.getInt32(0x7fff)));
  Value *upper = b.CreateTrunc(b.CreateLShr(rounded, 16), b.getInt16Ty());
  return b.CreateSelect(b.CreateFCmpUNO(value, value), b.getInt16(0x7fc0),
                        upper);
}

/// Defines the library calls that narrow to `bfloat`; GCC 12 has none.
static void defineBfloatHelpers(Module &module) {
  auto hasBfloat = [](Function &function) {
    return any_of(instructions(function), [](Instruction &instruction) {
      return instruction.getType()->getScalarType()->isBFloatTy();
    });
  };
  if (none_of(module, hasBfloat))
    return;
  IRBuilder<> b(module.getContext());
  for (auto [name, type] : {std::pair("__truncsfbf2", b.getFloatTy()),
                            std::pair("__truncdfbf2", b.getDoubleTy())}) {
    Function *helper =
        Function::Create(FunctionType::get(b.getBFloatTy(), {type}, false),
                         Function::InternalLinkage, name, module);
    b.SetInsertPoint(BasicBlock::Create(module.getContext(), "", helper));
    b.CreateRet(
        b.CreateBitCast(roundToBfloat(b, helper->getArg(0)), b.getBFloatTy()));
    appendToCompilerUsed(module, helper);
  }
}

Error Machine::optimize(Module &module) const {
  std::string defects;
  raw_string_ostream defectStream(defects);
  if (verifyModule(module, &defectStream))
    return makeError("the compiler produced invalid code: {0}", defects);

  module.setTargetTriple(machine->getTargetTriple());
  module.setDataLayout(machine->createDataLayout());
  defineBfloatHelpers(module);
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
