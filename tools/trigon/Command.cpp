//===- Command.cpp - The `trigon` command ---------------------------------===//

#include "trigon/tools/trigon/Command.h"

#include "llvm/Config/llvm-config.h"

using namespace llvm;
using namespace trigon::command;

#include "Version.inc"

static Error execute(int argc, char **argv) {
  Expected<Options> options = parseOptions(argc, argv);
  if (!options)
    return options.takeError();
  if (options->help)
    return printHelp(*options);
  if (options->version) {
    outs() << "trigon " << kVersion << " (LLVM " LLVM_VERSION_STRING ")\n";
    return Error::success();
  }
  if (options->command == "sweep")
    return runSweep(*options);
  if (options->command == "cache")
    return runCache(*options);
  if (options->command == "tune")
    return runTune(*options);
  return options->command == "run" ? run(*options) : build(*options);
}

// Ctrl-C needs no handler: outputs take their names only once they are whole.
extern "C" void trigon_main(int argc, char **argv) {
  Error result = execute(argc, argv);
  outs().flush();
  if (outs().has_error() && !result)
    result = trigon::makeError("cannot write: {0}", outs().error().message());
  outs().clear_error();

  int status = 0;
  handleAllErrors(std::move(result), [&](const ErrorInfoBase &error) {
    bool isUsage = error.isA<UsageError>();
    errs() << (error.isA<trigon::Diagnostics>() ? "" : "trigon: error: ")
           << error.message() << (isUsage ? "\nTry 'trigon --help'.\n" : "\n");
    status = isUsage ? 2 : 1;
  });
  // Nothing is left to flush, and `exit` would wait for the background.
  std::_Exit(status);
}
