//===- Tune.cpp - The command that trains a profile -----------------------===//

#include "trigon/tools/tune/Tune.h"
#include "trigon/codegen/driver/Jit.h"
#include "trigon/runtime/formats/Files.h"
#include "trigon/tools/trigon/Arguments.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace trigon;
using namespace trigon::command;
using frontend::FunctionInfo;
using frontend::ParameterInfo;

//===----------------------------------------------------------------------===//
// Inputs
//===----------------------------------------------------------------------===//

/// In order, and without the hidden files that desktops leave.
static Expected<std::vector<std::string>> listFolder(StringRef folder) {
  std::vector<std::string> paths;
  std::error_code code;
  for (sys::fs::directory_iterator entry(folder, code), end;
       entry != end && !code; entry.increment(code))
    if (!sys::path::filename(entry->path()).starts_with("."))
      paths.push_back(entry->path());
  if (code)
    return makeError("cannot list {0}: {1}", folder, code.message());
  sort(paths);
  return paths;
}

/// What the entry `path` of the inputs' folder adds to `given`.
static Expected<Given> findValues(const std::string &path,
                                  const FunctionInfo &function, Given given) {
  if (sys::fs::is_directory(path)) {
    auto files = listFolder(path);
    if (!files)
      return files.takeError();
    Given own;
    for (const std::string &file : *files)
      if (StringRef name = sys::path::filename(file).split('.').first;
          !own.try_emplace(name, file).second)
        return makeError("there are two files for '{0}'", name);
    for (const auto &[name, file] : own)
      given[name] = file;
    return given;
  }

  auto open = filter_to_vector(
      function.parameters, [&](const ParameterInfo &parameter) {
        return !given.contains(parameter.name) && !parameter.defaultValue;
      });
  bool isNamed = false;
  if (sys::path::extension(path).equals_insensitive(".npz")) {
    std::string problem;
    std::optional<std::vector<std::string>> keys =
        formats::listArrays(path, problem);
    if (!keys)
      return makeError("{0}", problem);
    for (const ParameterInfo &parameter : function.parameters)
      if (is_contained(*keys, parameter.name)) {
        given[parameter.name] = path + ":" + parameter.name;
        isNamed = true;
      }
  }
  if (!isNamed && open.size() != 1)
    return makeError("a lone file is the value of one parameter, but {0} has "
                     "{1} without a value",
                     formatSignature(function), open.size());
  if (!isNamed)
    given[open.front().name] = path;
  return given;
}

static Expected<std::vector<Argument>> readInput(const std::string &path,
                                                 const Options &options,
                                                 const FunctionInfo &function,
                                                 TypeBindings &types) {
  Expected<Given> given = findValues(path, function, options.arguments);
  if (!given)
    return given.takeError();
  if (Error error = checkNames(*given, function))
    return error;
  return readArguments(*given, function, types);
}

//===----------------------------------------------------------------------===//
// Accuracy
//===----------------------------------------------------------------------===//

/// Calls `judge`. Its parameters take the arguments of `tuned` that have their
/// names, and the others its results, in order.
static Expected<double> measureAccuracy(Jit &jit, TrigonContext *context,
                                        const FunctionInfo &judge,
                                        const FunctionInfo &tuned,
                                        const tune::Input &input,
                                        ArrayRef<TrigonValue> results) {
  std::vector<TrigonValue> arguments;
  for (const ParameterInfo &parameter : judge.parameters) {
    auto namesake = std::ranges::find(tuned.parameters, parameter.name,
                                      &ParameterInfo::name);
    if (namesake != tuned.parameters.end())
      arguments.push_back(input.arguments[namesake - tuned.parameters.begin()]);
    else if (results.empty())
      return makeError("'{0}' has neither a parameter '{1}' nor another result "
                       "to give to '{2}'",
                       tuned.name, parameter.name, judge.name);
    else
      arguments.push_back(results.consume_front());
  }
  Expected<JitFunction &> function = jit.specialize(judge.name, input.types);
  if (!function)
    return function.takeError();
  if (function->countResults() != 1)
    return makeError("'{0}' must return one number", judge.name);
  TrigonValue answer;
  if (trigon_call(context, function->get(), arguments.data(), &answer))
    return makeError("{0}: {1}", input.name, trigon_context_error(context));
  scope_exit release([&] { answer.release(answer.owner); });

  std::string problem;
  std::optional<formats::Array> number = formats::convert(
      formats::ArrayView::of(answer.tensor), *formats::Element::fromName("f64"),
      formats::Rounding::Nearest, problem);
  if (!number || !number->shape.empty())
    return makeError("'{0}' must return one number", judge.name);
  return *static_cast<const double *>(number->getTensor().data);
}

//===----------------------------------------------------------------------===//
// The command
//===----------------------------------------------------------------------===//

/// Leaves the tunables of `function` without need of a value.
static Expected<std::vector<Tunable>> readTunables(const TuneOptions &options,
                                                   FunctionInfo &function) {
  std::vector<Tunable> tunables;
  for (const auto &[name, list] : options.tunables) {
    tunables.push_back({name.str(), {}});
    if (Error error = readList(name, list, tunables.back().values))
      return error;
    for (ParameterInfo &parameter : function.parameters)
      if (parameter.name == name)
        parameter.defaultValue = "0";
  }
  std::ranges::sort(tunables, {}, &Tunable::name);
  return tunables;
}

static Expected<tune::Tuned> tuneWithProgress(tune::Request &request) {
  bool isWatched = errs().is_displayed();
  scope_exit clearLine([&] { errs() << (isWatched ? "\r\033[K" : ""); });
  request.progress = [=](StringRef stage, size_t done, size_t total) {
    if (isWatched)
      errs() << formatv("\r\033[K{0}, {1} of {2}", stage, done, total);
    return Error::success();
  };
  return tune::tune(request);
}

Error command::runTune(const Options &options) {
  Expected<Selection> selection = select(options);
  if (!selection)
    return selection.takeError();
  if (sys::fs::equivalent(selection->source.name, options.output))
    return makeUsageError("-o {0} would replace the program", options.output);
  if (Error error = checkFolder(options.output))
    return error;
  auto created = Jit::create(selection->source, options.target);
  if (!created)
    return created.takeError();
  Jit &jit = **created;
  auto entry = jit.getProgram().findEntry(selection->function);
  if (!entry)
    return entry.takeError();
  FunctionInfo function = *entry;
  if (Error error = checkProgram(jit, function.name, options))
    return error;
  if (Error error = checkTypeVariables(options.types, function))
    return error;

  tune::Request request{
      .source = selection->source,
      .target = options.target,
      .function = function.name,
      .start = selection->profile,
      .threads = options.threads,
      .forced = options.forced,
      .budget = options.tune.budget,
      .requirement = {options.tune.threshold, options.tune.share}};
  if (Error error =
          readTunables(options.tune, function).moveInto(request.tunables))
    return error;
  TrigonContext *context = trigon_context_create(options.threads);
  scope_exit destroyContext([&] { trigon_context_destroy(context); });
  if (!options.tune.accuracy.empty()) {
    auto judge = jit.getProgram().findEntry(options.tune.accuracy);
    if (!judge)
      return judge.takeError();
    request.accuracy = [&, judge = *judge](size_t input,
                                           ArrayRef<TrigonValue> results) {
      scope_exit releaseResults([&] { release(results); });
      return measureAccuracy(jit, context, judge, function,
                             request.inputs[input], results);
    };
  }

  auto paths = listFolder(options.tune.inputs);
  if (!paths)
    return paths.takeError();
  std::vector<std::vector<Argument>> held;
  for (const std::string &path : *paths) {
    tune::Input &input =
        request.inputs.emplace_back(tune::Input{path, options.types, {}});
    if (Error error = readInput(path, options, function, input.types)
                          .moveInto(held.emplace_back()))
      return makeError("{0}: {1}", path, toString(std::move(error)));
    for (Argument &argument : held.back())
      input.arguments.push_back(argument.getValue());
  }

  Expected<tune::Tuned> tuned = tuneWithProgress(request);
  if (!tuned)
    return tuned.takeError();
  (options.output == "-" ? errs() : outs()) << tuned->describe();
  return writeFile(options.output, [&](raw_ostream &os) {
    os << tuned->profile.toJson();
    return Error::success();
  });
}
