//===- Tune.cpp - Tuning and profiles in the C API ------------------------===//

#include "trigon/tools/tune/Tune.h"
#include "trigon/codegen/driver/Errors.h"
#include "trigon/tools/capi/Internal.h"

using namespace llvm;
using namespace trigon;
using namespace trigon::capi;

TrigonProgram *trigon_program_with_profile(const TrigonProgram *program,
                                           const char *profile, size_t size,
                                           const char *name) {
  Expected<Profile> parsed =
      Profile::parse({profile, size}, name ? name : "<profile>");
  if (!parsed)
    return fail(parsed.takeError());
  const Program &plain = program->jit->getProgram();
  auto jit =
      Jit::create(plain.getSource(), plain.getTarget(),
                  {.own = std::make_shared<Profile>(std::move(*parsed))});
  return jit ? new TrigonProgram{std::move(*jit)} : fail(jit.takeError());
}

static Error toError(int32_t status) {
  return status ? makeError("tuning was stopped") : Error::success();
}

const char *trigon_tune(const TrigonProgram *program,
                        const TrigonTuneOptions *options) {
  const Program &parsed = program->jit->getProgram();
  auto entry = parsed.findEntry(options->function);
  if (!entry)
    return fail(entry.takeError());
  tune::Request request{.source = parsed.getSource(),
                        .target = parsed.getTarget(),
                        .function = entry->name,
                        .start = parsed.getTuning().own,
                        .threads = options->threads,
                        .budget = options->budget,
                        .requirement = {options->threshold, options->share}};
  for (StringRef pair : splitList(options->forced))
    request.forced[pair.split('=').first] = pair.split('=').second;
  for (auto [number, input] :
       enumerate(ArrayRef(options->inputs, options->inputCount))) {
    Expected<TypeBindings> types = parseTypeBindings(splitList(input.types));
    if (!types)
      return fail(types.takeError());
    request.inputs.push_back(
        {"input " + std::to_string(number), std::move(*types),
         ArrayRef(input.arguments, entry->parameters.size())});
  }
  for (const auto &[name, values, count] :
       ArrayRef(options->tunables, options->tunableCount))
    request.tunables.push_back({name, ArrayRef(values, count)});

  if (options->accuracy)
    request.accuracy = [&](size_t input,
                           ArrayRef<TrigonValue> results) -> Expected<double> {
      double accuracy = 0;
      if (Error error = toError(options->accuracy(options->user,
                                                  static_cast<int64_t>(input),
                                                  results.data(), &accuracy)))
        return error;
      return accuracy;
    };
  if (options->progress)
    request.progress = [&](StringRef stage, size_t done, size_t total) {
      return toError(options->progress(options->user, stage.str().c_str(),
                                       static_cast<int64_t>(done),
                                       static_cast<int64_t>(total)));
    };
  Expected<tune::Tuned> tuned = tune::tune(request);
  return tuned ? keep(tuned->toJson()) : fail(tuned.takeError());
}
