//===- Run.cpp - `trigon run` ---------------------------------------------===//

#include "trigon/codegen/driver/Jit.h"
#include "trigon/runtime/formats/Files.h"
#include "trigon/runtime/formats/Text.h"
#include "trigon/tools/trigon/Arguments.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

#include <chrono>

using namespace llvm;
using namespace trigon;
using namespace trigon::command;
using formats::ArrayView;

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

static std::string getFormat(StringRef path) {
  return sys::path::extension(path).lower();
}

/// Refuses, before a run that may be long, an output that cannot be written.
static Error checkOutput(StringRef path, const json::Array &results) {
  std::string format = getFormat(path);
  if (!is_contained({".npz", ".npy", ".csv", ".tsv"}, format))
    return makeUsageError(
        "-o takes an .npz, .npy, .csv or .tsv file, not '{0}'", path);
  if (format != ".npz" && results.size() != 1)
    return makeUsageError("a {0} file takes one result, but there are {1}; "
                          "write to an .npz file",
                          format, results.size());
  if (format.ends_with("sv"))
    if (const json::Array *shape = results[0].getAsObject()->getArray("shape");
        shape && shape->size() > 2)
      return makeUsageError("a {0} file takes rank 2 or less, but the result "
                            "has rank {1}; write to an .npy file",
                            format, shape->size());
  return checkFolder(path);
}

Error command::checkFolder(StringRef path) {
  if (StringRef folder = sys::path::parent_path(path);
      !folder.empty() && !sys::fs::is_directory(folder))
    return makeError("cannot write {0}: there is no folder {1}", path, folder);
  return Error::success();
}

static Error writeResults(StringRef path, ArrayRef<TrigonValue> values) {
  std::vector<std::pair<std::string, ArrayView>> results;
  for (auto [index, value] : enumerate(values))
    results.emplace_back("result" + std::to_string(index),
                         ArrayView::of(value.tensor));
  if (path.empty()) {
    for (const auto &[name, array] : results)
      outs() << name << ": " << formats::formatType(array)
             << (array.shape.size() < 2 ? " = " : " =\n")
             << formats::formatPreview(array) << '\n';
    return Error::success();
  }
  return writeFile(path, [&](raw_ostream &os) -> Error {
    auto sink = [&](std::string_view bytes) { os << bytes; };
    std::string format = getFormat(path);
    if (format == ".npy")
      formats::writeNpy(results[0].second, sink);
    else if (format.ends_with("sv"))
      formats::writeTable(results[0].second, format == ".csv" ? ',' : '\t',
                          sink);
    else if (!formats::writeNpz(results, sink))
      return makeError("cannot make the archive {0}", path);
    return Error::success();
  });
}

//===----------------------------------------------------------------------===//
// The call
//===----------------------------------------------------------------------===//

static Error call(const Options &options, JitFunction &function,
                  MutableArrayRef<Argument> arguments) {
  json::Value description = cantFail(json::parse(function.get()->description));
  const json::Array &resultTypes =
      *description.getAsObject()->getArray("results");
  if (!options.output.empty())
    if (Error error = checkOutput(options.output, resultTypes))
      return error;

  TrigonContext *context = trigon_context_create(options.threads);
  if (!context)
    return makeError("out of memory");
  scope_exit destroyContext([&] { trigon_context_destroy(context); });
  for (const auto &forced : options.forced)
    trigon_context_force(context, forced.getKeyData(), forced.second.c_str());
  std::vector<TrigonValue> inputs, results(resultTypes.size());
  for (Argument &argument : arguments)
    inputs.push_back(argument.getValue());

  double planning = function.getCompileSeconds();
  auto start = std::chrono::steady_clock::now();
  if (callWithProgress(context, function.get(), inputs.data(), results.data()))
    return makeError("{0}", trigon_context_error(context));
  std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start;
  scope_exit releaseResults([&] { release(results); });

  if (Error error = writeResults(options.output, results))
    return error;
  if (options.explain)
    outs() << function.explain(trigon_context_report(context))
           << formatv("run time: {0:f3} s\n",
                      elapsed.count() -
                          (function.getCompileSeconds() - planning));
  return Error::success();
}

Error command::run(const Options &options) {
  Expected<Selection> selection = select(options);
  if (!selection)
    return selection.takeError();
  auto created = Jit::create(std::move(selection->source), options.target,
                             {.own = selection->profile});
  if (!created)
    return created.takeError();
  Jit &jit = **created;
  auto entry = jit.getProgram().findEntry(selection->function);
  if (!entry)
    return entry.takeError();
  // A wrong program comes before wrong arguments.
  if (Error error = checkProgram(jit, entry->name, options))
    return error;
  if (Error error = checkNames(options.arguments, *entry))
    return error;
  if (Error error = checkTypeVariables(options.types, *entry))
    return error;

  TypeBindings types = options.types;
  auto arguments = readArguments(options.arguments, *entry, types);
  if (!arguments)
    return arguments.takeError();
  Expected<JitFunction &> function = jit.specialize(entry->name, types);
  if (!function)
    return function.takeError();
  return call(options, *function, *arguments);
}
