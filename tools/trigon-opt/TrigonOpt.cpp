//===- TrigonOpt.cpp - Runs passes over .tg and .mlir files ---------------===//

#include "trigon/dialect/frontend/Frontend.h"
#include "trigon/embed/Embed.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/InitAllDialects.h"
#include "mlir/InitAllExtensions.h"
#include "mlir/InitAllPasses.h"
#include "mlir/Support/FileUtilities.h"
#include "mlir/Support/ToolUtilities.h"
#include "mlir/Tools/mlir-opt/MlirOptMain.h"
#include "llvm/Support/CommandLine.h"
#include "llvm/Support/InitLLVM.h"
#include "llvm/Support/ToolOutputFile.h"

using namespace mlir;
namespace cl = llvm::cl;
using Buffer = std::unique_ptr<llvm::MemoryBuffer>;

namespace {
struct SourceOptions {
  cl::opt<std::string> function{
      "function", cl::value_desc("name"),
      cl::desc("The function of a .tg file to compile; by default, all")};
  cl::list<std::string> types{"type", cl::value_desc("T=f64"),
                              cl::desc("Binds a type variable of a .tg file")};
};
} // namespace

/// Prints the IR of a .tg source, with its locations.
static LogicalResult translate(Buffer source, const SourceOptions &options,
                               llvm::raw_ostream &output) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(std::move(source), llvm::SMLoc());
  SourceMgrDiagnosticHandler handler(sources, &context);
  auto program = trigon::frontend::Program::parse(sources, context);
  if (!program)
    return failure();

  llvm::StringMap<std::string> types;
  for (StringRef binding : options.types) {
    auto [name, type] = binding.split('=');
    types[name] = type;
  }
  OwningOpRef<ModuleOp> module = options.function.empty()
                                     ? program->buildAll(types)
                                     : program->build(options.function, types);
  if (!module)
    return failure();
  module->print(output, OpPrintingFlags().enableDebugInfo());
  return success();
}

int main(int argc, char **argv) {
  DialectRegistry registry;
  mlir::registerAllDialects(registry);
  mlir::registerAllExtensions(registry);
  mlir::registerAllPasses();
  trigon::registerAllDialects(registry);
  trigon::registerAllPasses();
  SourceOptions options;
  auto [inputPath, outputPath] = registerAndParseCLIOptions(
      argc, argv, "Trigon's pass driver\n", registry);
  if (!StringRef(inputPath).ends_with_insensitive(".tg"))
    return asMainReturnCode(
        MlirOptMain(argc, argv, inputPath, outputPath, registry));

  llvm::InitLLVM init(argc, argv);
  std::string error;
  Buffer input = openInputFile(inputPath, &error);
  auto output = input ? openOutputFile(outputPath, &error) : nullptr;
  if (!output) {
    llvm::errs() << error << "\n";
    return EXIT_FAILURE;
  }

  MlirOptMainConfig config = MlirOptMainConfig::createFromCLOptions();
  StringRef marker = config.inputSplitMarker().empty() ? "" : "# -----";
  config.splitInputFile("");
  auto process = [&](Buffer source, llvm::raw_ostream &stream) {
    std::string text;
    llvm::raw_string_ostream translated(text);
    if (failed(translate(std::move(source), options, translated)))
      return failure();
    return MlirOptMain(stream,
                       llvm::MemoryBuffer::getMemBuffer(text, "<front end>"),
                       registry, config);
  };
  if (failed(splitAndProcessBuffer(std::move(input), process, output->os(),
                                   marker)))
    return EXIT_FAILURE;
  output->keep();
  return EXIT_SUCCESS;
}
