//===- AheadOfTime.cpp - Compiling a whole plan to a file -----------------===//

#include "trigon/codegen/driver/AheadOfTime.h"
#include "trigon/codegen/device/DeviceCode.h"
#include "trigon/codegen/driver/Errors.h"
#include "trigon/codegen/driver/Exports.h"
#include "trigon/codegen/driver/Machine.h"
#include "trigon/dialect/ir/TrigonOps.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/IR/Module.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Program.h"

using namespace llvm;
using namespace trigon;

Error trigon::preferVariant(Plan &plan, StringRef family, StringRef variant) {
  bool isTaken = false;
  plan.module->walk([&](DispatchOp dispatch) {
    mlir::OpBuilder builder(dispatch);
    ArrayRef<mlir::Attribute> names = dispatch.getNames().getValue();
    const auto *found = find(names, builder.getStringAttr(variant));
    if (dispatch.getFamily() != family || found == names.end())
      return;
    isTaken = true;
    dispatch.getPreferredMutable().assign(mlir::arith::ConstantIndexOp::create(
        builder, dispatch.getLoc(), found - names.begin()));
  });
  plan.module->walk([&](ForcedOp forced) {
    mlir::OpBuilder builder(forced);
    if (forced.getFamily() == family)
      forced.replaceAllUsesWith(
          mlir::arith::ConstantIntOp::create(builder, forced.getLoc(), 1, 1)
              .getResult());
  });
  if (isTaken)
    return Error::success();
  std::string reasons;
  for (const PlannedFunction &function : plan.functions)
    for (const Site &site : function.sites)
      for (const auto &[name, reason] : site.declined)
        if (site.family == family && name == variant && !site.prepares)
          reasons += "\n" + site.position.str() + ": " + reason;
  return makeError("no site can take {0}={1}{2}", family, variant, reasons);
}

Error trigon::writeFile(StringRef path,
                        function_ref<Error(raw_ostream &)> write) {
  // Renaming over a device or a pipe would replace it.
  if (path != "-" && path != "/dev/null" && sys::fs::exists(path) &&
      !sys::fs::is_regular_file(path))
    return makeError("cannot write {0}: it is not a regular file", path);
  return writeToOutput(path, [&](raw_ostream &os) -> Error {
    Error result = write(os);
    os.flush();
    if (path == "/dev/null")
      return result;
    // Left in the stream, a full disk would abort the process.
    auto &file = static_cast<raw_fd_ostream &>(os);
    if (file.has_error() && !result)
      result = makeError("cannot write {0}: {1}", path, file.error().message());
    file.clear_error();
    return result;
  });
}

static Error writeBytes(StringRef path, StringRef bytes) {
  return writeFile(path, [&](raw_ostream &os) {
    os << bytes;
    return Error::success();
  });
}

/// Runs `tool INPUT -o OUTPUT flags...` in a temporary folder, and returns the
/// output's bytes. `need` says why the tool is wanted, should it be missing.
static Expected<std::string> runTool(StringRef tool, StringRef need,
                                     StringRef inputName, StringRef input,
                                     ArrayRef<StringRef> flags) {
  ErrorOr<std::string> executable = sys::findProgramByName(tool);
  if (!executable)
    return makeError("cannot find '{0}' on the PATH; {1}", tool, need);
  SmallString<128> folder;
  if (std::error_code code = sys::fs::createUniqueDirectory("trigon", folder))
    return makeError("cannot make a temporary folder: {0}", code.message());
  scope_exit removeFolder([&] { (void)sys::fs::remove_directories(folder); });
  std::string inputPath = (folder + "/" + inputName).str(),
              outputPath = (folder + "/output").str(),
              logPath = (folder + "/log").str();
  if (Error error = writeBytes(inputPath, input))
    return error;

  SmallVector<StringRef> command = {*executable, inputPath, "-o", outputPath};
  append_range(command, flags);
  std::string failure;
  int status =
      sys::ExecuteAndWait(*executable, command, std::nullopt,
                          {std::nullopt, logPath, logPath}, 0, 0, &failure);
  auto output = MemoryBuffer::getFile(status == 0 ? outputPath : logPath);
  if (status == 0 && output)
    return (*output)->getBuffer().str();
  return makeError("{0} failed: {1}{2}", tool, failure,
                   output ? (*output)->getBuffer().rtrim() : "");
}

static Expected<std::string> link(StringRef object, const Machine &machine) {
  // The program that loads a foreign library brings the runtime.
  if (machine.isForeign())
    return runTool("aarch64-linux-gnu-gcc",
                   "a library for AArch64 is linked by this cross-compiler",
                   "library.o", object, {"-shared", "-lm"});
  std::string runtime = getRuntimePath();
  return runTool("cc", "a library is linked by the system's C compiler",
                 "library.o", object,
                 {"-shared", runtime, "-lm", "-Wl,-z,defs", "-Xlinker",
                  "-rpath", "-Xlinker", sys::path::parent_path(runtime)});
}

static Error writeLibrary(StringRef object, const Machine &machine,
                          ArrayRef<Export> exports, StringRef path) {
  SmallString<128> headerPath(path);
  sys::path::replace_extension(headerPath, ".h");
  if (path == "-" || headerPath == path)
    return makeError("cannot write a library to '{0}' and its header beside "
                     "it; choose a name such as libsearch.so",
                     path);
  Expected<std::string> library = link(object, machine);
  if (!library)
    return library.takeError();
  if (Error error = writeBytes(path, *library))
    return error;
  if (!sys::fs::is_regular_file(path))
    return Error::success();
  (void)sys::fs::setPermissions(
      path, sys::fs::perms(sys::fs::all_all & ~sys::fs::getUmask()));
  return writeFile(headerPath, [&](raw_ostream &os) {
    printHeader(os, exports);
    return Error::success();
  });
}

static Error writeKernels(Program &program, mlir::ModuleOp module,
                          OutputKind kind, StringRef path) {
  auto ptx = translateToPtx(module, program.getTarget());
  if (failed(ptx))
    return program.takeDiagnostics();
  if (kind == OutputKind::Ptx)
    return writeBytes(path, *ptx);
  Expected<std::string> cubin = runTool(
      "ptxas",
      "it is part of the CUDA toolkit, and `--emit ptx` works without it",
      "kernels.ptx", *ptx, {"--gpu-name", program.getTarget().gpu});
  return cubin ? writeBytes(path, *cubin) : cubin.takeError();
}

Error trigon::writeOutput(Program &program, Plan &plan, OutputKind kind,
                          StringRef path) {
  Expected<Machine> machine = Machine::create(program.getTarget().cpu);
  if (!machine)
    return machine.takeError();
  if (kind == OutputKind::Mlir)
    return writeFile(path, [&](raw_ostream &os) {
      plan.module->print(os);
      return Error::success();
    });

  std::vector<Export> exports = nameExports(plan);
  if (Error error = program.lower(*plan.module, plan.remarks))
    return error;
  if (kind == OutputKind::Ptx || kind == OutputKind::Cubin)
    return writeKernels(program, *plan.module, kind, path);

  LLVMContext context;
  std::unique_ptr<Module> code = translateToLLVM(
      *plan.module, context, program.getTarget(), machine->get());
  if (!code)
    return program.takeDiagnostics();
  defineExports(*code, exports);
  if (Error error = machine->optimize(*code))
    return error;
  if (kind == OutputKind::Llvm)
    return writeFile(path, [&](raw_ostream &os) {
      os << *code;
      return Error::success();
    });
  auto object = machine->compile(*code);
  return object ? writeLibrary(*object, *machine, exports, path)
                : object.takeError();
}
