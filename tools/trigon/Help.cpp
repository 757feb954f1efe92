//===- Help.cpp - `trigon --help` -----------------------------------------===//

#include "trigon/tools/trigon/Command.h"

#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace trigon;

static constexpr StringLiteral kUsage = R"(Usage:
  trigon run   PROGRAM[:FUNCTION] name=VALUE... [-o OUT] [options]
  trigon build PROGRAM[:FUNCTION] -o FILE [--emit KIND] [options]
  trigon tune  PROGRAM[:FUNCTION] [name=VALUE...] --inputs DIR -o PROFILE.json
               [--budget SECONDS] [--tunable name=LIST... --accuracy FUNCTION
               --threshold X [--share 0.95]] [options]
  trigon run   PROGRAM[:FUNCTION] --help
  trigon sweep points=VALUE k=LIST [features=LIST] [labels=VALUE] [folds=5]
               [reuse=none|exact|centers] [two_phase=true] [seed=0]
               [max_steps=300] [-o PLOT.svg]
  trigon cache [clear]

PROGRAM is a .tg or .mlir file, or the name of a standard program.
VALUE is a number, true, false, a list such as [[1,2],[3,4]], or a file:
.npy, .npz (file.npz:key), CSV or TSV (file.csv:column,column), .fvecs and its
kin, or IDX, gzipped or xz-compressed too.
A graph is an edge list, or a Matrix Market, DIMACS, PACE or METIS file;
FILE:undirected adds the reverse of each edge. A forest is a model that XGBoost or
LightGBM has saved.
`tune` learns which variant suits which input. Each input in DIR is an .npz file
with an array for each parameter, or a folder with a file for each, or a file
for the one parameter that has no VALUE.
`sweep` runs k-means for each k and number of principal components. A LIST is
such as 2,4,10:100:10. With labels, it cross-validates the k-means classifier.

Options:
  -o OUT                  run: an .npz, .npy, .csv or .tsv file; else a preview
  --emit KIND             build: shared (a library and its C header; the
                          default), ptx, cubin, llvm or mlir
  --bind NAME             build: do the work on this parameter in a function of
                          its own, once for many calls
  --explain               Show what the compiler decided, and what ran
  --inexact               Let linalg, StableHLO or loops be rounded otherwise
  --target TARGET         cpu (the default), cuda or cuda-sim
  --cpu NAME              LLVM's name for the processor, such as x86-64-v3
  --gpu NAME              The oldest GPU to run on; the default is sm_80
  --threads N             The most threads to use; the default is every core
  --force FAMILY=VARIANT  Use this variant, such as search=dense
  --profile FILE          Choose variants as `tune` has learnt
  --type T=TYPE           Bind a type variable, such as T=f64
  --version               Show the version

Compiled code is kept in $XDG_CACHE_HOME/trigon or ~/.cache/trigon, unless
TRIGON_CACHE=off. TRIGON_CACHE_SIZE is its limit in MiB.

Exit status: 0; 1 for a wrong program or input; 2 for a wrong command line.

Standard programs:
)";

/// Prints the signature and docstring of `function`, or of every function.
static Error printFunctions(const Source &source, StringRef function) {
  auto program = Program::parse(source, Target());
  if (!program)
    return program.takeError();
  if (!function.empty())
    if (Error error = (*program)->findEntry(function).takeError())
      return error;
  for (const frontend::FunctionInfo &entry : (*program)->getEntries()) {
    if (function.empty() ? entry.name.starts_with('_') : entry.name != function)
      continue;
    outs() << "  " << formatSignature(entry) << '\n';
    if (!entry.doc.empty())
      for (StringRef line : split(entry.doc, '\n'))
        outs().indent(line.empty() ? 0 : 6) << line << '\n';
  }
  return Error::success();
}

Error command::printHelp(const Options &options) {
  if (!options.program.empty() && options.program != "run" &&
      options.program != "build" && options.program != "sweep") {
    Expected<Selection> selection = select(options);
    if (!selection)
      return selection.takeError();
    return printFunctions(selection->source, selection->function);
  }
  outs() << kUsage;
  for (const Source &source : Source::getStandard())
    if (Error error = printFunctions(source, ""))
      return error;
  return Error::success();
}
