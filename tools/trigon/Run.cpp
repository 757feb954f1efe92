//===- Run.cpp - `trigon run` ---------------------------------------------===//

#include "trigon/codegen/driver/Jit.h"
#include "trigon/runtime/formats/Files.h"
#include "trigon/runtime/formats/ForestFile.h"
#include "trigon/runtime/formats/GraphFile.h"
#include "trigon/runtime/formats/Text.h"
#include "trigon/tools/trigon/Command.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/JSON.h"
#include "llvm/Support/Path.h"

#include <chrono>

using namespace llvm;
using namespace trigon;
using namespace trigon::command;
using formats::Array;
using formats::ArrayView;
using formats::Element;
using frontend::FunctionInfo;
using frontend::ParameterInfo;

//===----------------------------------------------------------------------===//
// Arguments
//===----------------------------------------------------------------------===//

namespace {
struct Argument {
  const ParameterInfo *parameter;
  StringRef text;
  bool isLiteral;
  Array array;
  std::optional<formats::GraphFile> graph;
  formats::ForestPointer forest;

  Error fail(const Twine &problem) const {
    return makeError("argument '{0}' ({1}): {2}", parameter->name,
                     parameter->annotation, problem.str());
  }
  Error read();
  TrigonValue getValue() {
    if (forest)
      return trigon_forest_value(forest.get());
    return graph ? trigon_graph_value(graph->graph.get())
                 : TrigonValue{array.getTensor()};
  }
  /// The type that it gives to a type variable.
  StringRef getOwnType() const;
  Error convert(StringRef type, bool isVariable);
};
} // namespace

std::optional<Array> command::readValue(StringRef text, size_t rank,
                                        std::string &problem) {
  std::optional<Array> array = formats::looksLikeLiteral(text)
                                   ? formats::parseLiteral(text, problem)
                                   : formats::readArray(text.str(), problem);
  while (array && array->isImages && rank && array->shape.size() > rank) {
    array->shape.end()[-2] *= array->shape.back();
    array->shape.pop_back();
  }
  return array;
}

Error Argument::read() {
  std::string problem;
  if (parameter->element == "forest") {
    forest = formats::readForest(text.str(), problem);
    return forest ? Error::success() : fail(problem);
  }
  if (parameter->element == "graph") {
    StringRef path = text;
    bool addsReverses = path.consume_back(":undirected");
    graph = formats::readGraph(path.str(), addsReverses, problem);
    return graph ? Error::success() : fail(problem);
  }
  std::optional<Array> value =
      readValue(text, parameter->rank.value_or(0), problem);
  if (!value && !isLiteral && !parameter->rank && !text.contains(".np"))
    return fail("expected a number, true or false, but found '" + text + "'");
  if (!value)
    return fail(problem);
  array = std::move(*value);
  return Error::success();
}

StringRef Argument::getOwnType() const {
  StringRef name = array.element.getName();
  return StringSwitch<StringRef>(name)
      .Case("f64", isLiteral ? "f32" : "f64")
      .Cases({"i16", "u16"}, "i32")
      .Cases({"u32", "u64"}, "i64")
      .Default(name);
}

Error Argument::convert(StringRef type, bool isVariable) {
  if (graph || forest)
    return Error::success();
  std::optional<Element> element = Element::fromName(type);
  if (!element)
    return fail("cannot read a value of this type");
  if (array.element == *element)
    return Error::success();
  std::string problem;
  std::optional<Array> converted = formats::convert(
      array.getView(), *element,
      isLiteral ? formats::Rounding::Nearest : formats::Rounding::Forbidden,
      problem);
  if (converted) {
    array = std::move(*converted);
    return Error::success();
  }
  if (!isLiteral)
    problem = formatv("{0} holds {1}, and {2}", text, array.element.getName(),
                      problem);
  if (isVariable)
    problem += formatv("; --type {0}=TYPE chooses another", parameter->element);
  return fail(problem);
}

static Error checkNames(const Options &options, const FunctionInfo &function) {
  for (StringRef name : options.arguments.keys())
    if (none_of(function.parameters, [&](const ParameterInfo &parameter) {
          return parameter.name == name;
        }))
      return makeUsageError("there is no parameter '{0}' in {1}", name,
                            formatSignature(function));
  for (const ParameterInfo &parameter : function.parameters)
    if (!options.arguments.contains(parameter.name) && !parameter.defaultValue)
      return makeUsageError("the argument '{0}' of {1} is missing",
                            parameter.name, formatSignature(function));
  return checkTypeVariables(options.types, function);
}

/// Binds each variable that --type has not: to the type of its first file, or
/// else to the one that holds all of its literals.
static void bindTypes(ArrayRef<Argument> arguments,
                      const FunctionInfo &function, TypeBindings &types) {
  for (const std::string &variable : function.typeVariables) {
    StringRef shared;
    for (const Argument &argument : arguments) {
      if (argument.parameter->element != variable)
        continue;
      StringRef own = argument.getOwnType();
      if (!argument.isLiteral)
        types.try_emplace(variable, own);
      shared = shared.empty() || shared == own ? own : "f32";
    }
    types.try_emplace(variable, shared);
  }
}

static Expected<std::vector<Argument>>
readArguments(const Options &options, const FunctionInfo &function,
              TypeBindings &types) {
  std::vector<Argument> arguments;
  for (const ParameterInfo &parameter : function.parameters) {
    auto given = options.arguments.find(parameter.name);
    StringRef text = given == options.arguments.end() ? *parameter.defaultValue
                                                      : given->second;
    arguments.push_back({&parameter, text, formats::looksLikeLiteral(text)});
    if (Error error = arguments.back().read())
      return error;
  }
  bindTypes(arguments, function, types);
  for (Argument &argument : arguments) {
    const std::string &declared = argument.parameter->element;
    bool isVariable = types.contains(declared);
    if (Error error = argument.convert(isVariable ? types[declared] : declared,
                                       isVariable))
      return error;
  }
  return arguments;
}

//===----------------------------------------------------------------------===//
// Results
//===----------------------------------------------------------------------===//

static std::string getFormat(StringRef path) {
  return sys::path::extension(path).lower();
}

/// Refuses, before a run that may be long, an output that cannot be written.
static Error checkOutput(StringRef path, const json::Array &results) {
  std::string format = getFormat(path);
  if (!is_contained({".npz", ".npy", ".csv"}, format))
    return makeUsageError("-o takes an .npz, .npy or .csv file, not '{0}'",
                          path);
  if (format != ".npz" && results.size() != 1)
    return makeUsageError("a {0} file takes one result, but there are {1}; "
                          "write to an .npz file",
                          format, results.size());
  if (format == ".csv")
    if (const json::Array *shape = results[0].getAsObject()->getArray("shape");
        shape && shape->size() > 2)
      return makeUsageError("a .csv file takes rank 2 or less, but the result "
                            "has rank {0}; write to an .npy file",
                            shape->size());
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
    else if (format == ".csv")
      formats::writeCsv(results[0].second, sink);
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
  scope_exit destroyContext([&] { trigon_context_destroy(context); });
  for (const auto &forced : options.forced)
    trigon_context_force(context, forced.getKeyData(), forced.second.c_str());
  std::vector<TrigonValue> inputs, results(resultTypes.size());
  for (Argument &argument : arguments)
    inputs.push_back(argument.getValue());

  double planning = function.getCompileSeconds();
  auto start = std::chrono::steady_clock::now();
  if (trigon_call(context, function.get(), inputs.data(), results.data()))
    return makeError("{0}", trigon_context_error(context));
  std::chrono::duration<double> elapsed =
      std::chrono::steady_clock::now() - start;
  scope_exit releaseResults([&] {
    for (const TrigonValue &result : results)
      result.release(result.owner);
  });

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
  auto created = Jit::create(std::move(selection->source), options.target);
  if (!created)
    return created.takeError();
  Jit &jit = **created;
  auto entry = jit.getProgram().findEntry(selection->function);
  if (!entry)
    return entry.takeError();
  // A wrong program comes before wrong arguments.
  if (Error error = jit.check(entry->name))
    return error;
  for (const auto &[family, variant] : options.forced)
    if (Error error = jit.checkVariant(family, variant))
      return asUsageError(std::move(error));
  if (Error error = checkNames(options, *entry))
    return error;

  TypeBindings types = options.types;
  auto arguments = readArguments(options, *entry, types);
  if (!arguments)
    return arguments.takeError();
  Expected<JitFunction &> function = jit.specialize(entry->name, types);
  if (!function)
    return function.takeError();
  return call(options, *function, *arguments);
}
