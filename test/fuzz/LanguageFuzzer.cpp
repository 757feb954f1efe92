//===- LanguageFuzzer.cpp - The front end ---------------------------------===//

#include "Fuzzer.h"
#include "trigon/dialect/frontend/Frontend.h"

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Verifier.h"

using namespace mlir;

void testInput(std::string_view input) {
  MLIRContext context(MLIRContext::Threading::DISABLED);
  bool hasSpoken = false;
  ScopedDiagnosticHandler handler(&context,
                                  [&](Diagnostic &) { hasSpoken = true; });
  llvm::SourceMgr sources;
  sources.AddNewSourceBuffer(
      llvm::MemoryBuffer::getMemBufferCopy(input, "input.tg"), {});
  auto program = trigon::frontend::Program::parse(sources, context);
  OwningOpRef<ModuleOp> module;
  if (program)
    module = program->buildAll({});
  require(module ? succeeded(verify(*module)) : hasSpoken);
}
