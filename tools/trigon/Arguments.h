//===- Arguments.h - The values that a command line names -------*- C++ -*-===//

#ifndef TRIGON_TOOLS_TRIGON_ARGUMENTS_H
#define TRIGON_TOOLS_TRIGON_ARGUMENTS_H

#include "trigon/codegen/driver/Jit.h"
#include "trigon/runtime/formats/ForestFile.h"
#include "trigon/runtime/formats/GraphFile.h"
#include "trigon/tools/trigon/Command.h"

namespace trigon::command {

struct Argument {
  const frontend::ParameterInfo *parameter;
  std::string text;
  bool isLiteral;
  formats::Array array;
  std::optional<formats::GraphFile> graph;
  formats::ForestPointer forest;

  llvm::Error fail(const llvm::Twine &problem) const {
    return makeError("argument '{0}' ({1}): {2}", parameter->name,
                     parameter->annotation, problem.str());
  }
  /// Adds to `expected` what it says of later tables.
  llvm::Error read(formats::Expectation &expected);
  bool isTable() const { return array.origin == formats::Origin::Table; }
  TrigonValue getValue() {
    if (forest)
      return trigon_forest_value(forest.get());
    return graph ? trigon_graph_value(graph->graph.get())
                 : TrigonValue{array.getTensor()};
  }
  /// The type that it gives to a type variable.
  llvm::StringRef getOwnType() const;
  llvm::Error convert(llvm::StringRef type, bool isVariable);
};

/// Checks `function`, and then the variants that `options` force.
llvm::Error checkProgram(Jit &jit, llvm::StringRef function,
                         const Options &options);

/// VALUE by name.
using Given = llvm::StringMap<std::string>;

/// Fails unless `given` has only parameters of `function`, and all that have no
/// default.
llvm::Error checkNames(const Given &given,
                       const frontend::FunctionInfo &function);

/// One for each parameter. Binds the variables that `types` does not.
llvm::Expected<std::vector<Argument>>
readArguments(const Given &given, const frontend::FunctionInfo &function,
              TypeBindings &types);

} // namespace trigon::command

#endif // TRIGON_TOOLS_TRIGON_ARGUMENTS_H
