//===- Arguments.cpp - The values that a command line names ---------------===//

#include "trigon/tools/trigon/Arguments.h"
#include "trigon/runtime/formats/Files.h"
#include "trigon/runtime/formats/Text.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"

using namespace llvm;
using namespace trigon;
using namespace trigon::command;
using formats::Array;
using formats::Element;
using frontend::FunctionInfo;
using frontend::ParameterInfo;

std::optional<Array> command::readValue(StringRef text, size_t rank,
                                        std::string &problem,
                                        const formats::Expectation &expected) {
  std::optional<Array> array =
      formats::looksLikeLiteral(text)
          ? formats::parseLiteral(text, problem)
          : formats::readArray(text.str(), problem, expected);
  if (array)
    array->fitRank(rank);
  return array;
}

Error Argument::read(formats::Expectation &expected) {
  std::string problem;
  if (parameter->element == "forest") {
    if (auto model = formats::readModel(text, problem)) {
      forest = formats::createForest(*model, text + ": ", problem);
      expected.features = std::move(model->names);
      expected.width = model->features;
    }
    return forest ? Error::success() : fail(problem);
  }
  if (parameter->element == "graph") {
    StringRef path = text;
    bool addsReverses = path.consume_back(":undirected");
    graph = formats::readGraph(path.str(), addsReverses, problem);
    return graph ? Error::success() : fail(problem);
  }
  std::optional<Array> value =
      readValue(text, parameter->rank.value_or(0), problem, expected);
  if (!value && !isLiteral && !parameter->rank &&
      !StringRef(text).contains(".np") && !sys::fs::exists(text))
    return fail("expected a number, true or false, but found '" + text + "'");
  if (!value)
    return fail(problem);
  array = std::move(*value);
  if (!array.names.empty())
    expected.headers.push_back(array.names);
  return Error::success();
}

StringRef Argument::getOwnType() const {
  if (isTable())
    return formats::findNarrowestType(array.getView()).getName();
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
  std::optional<Array> converted =
      formats::convert(array.getView(), *element,
                       isLiteral || isTable() ? formats::Rounding::Nearest
                                              : formats::Rounding::Forbidden,
                       problem);
  if (converted) {
    array = std::move(*converted);
    return Error::success();
  }
  if (isTable())
    problem = text + ": " + problem;
  else if (!isLiteral)
    problem = formatv("{0} holds {1}, and {2}", text, array.element.getName(),
                      problem);
  if (isVariable)
    problem += formatv("; --type {0}=TYPE chooses another", parameter->element);
  return fail(problem);
}

Error command::checkProgram(Jit &jit, StringRef function,
                            const Options &options) {
  if (Error error = jit.check(function))
    return error;
  for (const auto &[family, variant] : options.forced)
    if (Error error = jit.checkVariant(family, variant))
      return asUsageError(std::move(error));
  return Error::success();
}

Error command::checkNames(const Given &given, const FunctionInfo &function) {
  for (StringRef name : given.keys())
    if (none_of(function.parameters, [&](const ParameterInfo &parameter) {
          return parameter.name == name;
        }))
      return makeUsageError("there is no parameter '{0}' in {1}", name,
                            formatSignature(function));
  for (const ParameterInfo &parameter : function.parameters)
    if (!given.contains(parameter.name) && !parameter.defaultValue)
      return makeUsageError("the argument '{0}' of {1} is missing",
                            parameter.name, formatSignature(function));
  return Error::success();
}

/// That of its first binary file; or else the one that holds all its tables; or
/// else all its literals.
static StringRef inferType(StringRef variable, ArrayRef<Argument> arguments) {
  // A forest may split between any two doubles.
  bool hasForest = any_of(arguments, [](auto &each) { return !!each.forest; });
  StringRef ofTables, ofLiterals;
  for (const Argument &argument : arguments) {
    if (argument.parameter->element != variable)
      continue;
    StringRef own = argument.getOwnType();
    if (argument.isLiteral)
      ofLiterals = ofLiterals.empty() || ofLiterals == own ? own : "f32";
    else if (argument.isTable())
      ofTables =
          !hasForest && (ofTables.empty() || ofTables == own) ? own : "f64";
    else
      return own;
  }
  return ofTables.empty() ? ofLiterals : ofTables;
}

Expected<std::vector<Argument>>
command::readArguments(const Given &given, const FunctionInfo &function,
                       TypeBindings &types) {
  std::vector<Argument> arguments;
  for (const ParameterInfo &parameter : function.parameters) {
    auto found = given.find(parameter.name);
    StringRef text =
        found == given.end() ? *parameter.defaultValue : found->second;
    arguments.push_back(
        {&parameter, text.str(), formats::looksLikeLiteral(text)});
  }
  // A model names the columns of the tables, so it comes first.
  formats::Expectation expected;
  for (bool isForest : {true, false})
    for (Argument &argument : arguments)
      if ((argument.parameter->element == "forest") == isForest)
        if (Error error = argument.read(expected))
          return error;
  for (const std::string &variable : function.typeVariables)
    if (!types.contains(variable))
      types[variable] = inferType(variable, arguments);
  for (Argument &argument : arguments) {
    const std::string &declared = argument.parameter->element;
    bool isVariable = types.contains(declared);
    if (Error error = argument.convert(isVariable ? types[declared] : declared,
                                       isVariable))
      return error;
  }
  return arguments;
}
