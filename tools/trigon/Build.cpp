//===- Build.cpp - `trigon build` -----------------------------------------===//

#include "trigon/codegen/driver/Explain.h"
#include "trigon/tools/trigon/Command.h"

#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace trigon;

Error command::build(const Options &options) {
  Expected<Selection> selection = select(options);
  if (!selection)
    return selection.takeError();
  auto parsed = Program::parse(std::move(selection->source), options.target,
                               {.own = selection->profile});
  if (!parsed)
    return parsed.takeError();
  Program &program = **parsed;
  if (sys::fs::equivalent(program.getSource().name, options.output))
    return makeUsageError("-o {0} would replace the program", options.output);
  if (Error error = checkTypeVariables(options.types, program.getEntries()))
    return error;
  for (const auto &[family, variant] : options.forced)
    if (Error error = program.checkVariant(family, variant))
      return asUsageError(std::move(error));

  Expected<Plan> plan =
      program.plan(selection->function, options.types, options.stages);
  if (!plan)
    return plan.takeError();
  for (const auto &[family, variant] : options.forced)
    if (Error error = preferVariant(*plan, family, variant))
      return error;
  if (Error error = writeOutput(program, *plan, options.emit, options.output))
    return error;

  if (options.threads)
    errs() << "trigon: note: --threads has no effect on a library; its caller "
              "gives the number to trigon_context_create\n";
  if (options.explain)
    (options.output == "-" ? errs() : outs()) << explain(program, *plan, "");
  return Error::success();
}
