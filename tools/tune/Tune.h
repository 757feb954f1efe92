//===- Tune.h - Two-level input learning ------------------------*- C++ -*-===//
//
// The method is that of Ding, Ansel, Veeramachaneni, Shen, O'Reilly and
// Amarasinghe (PLDI 2015).
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_TOOLS_TUNE_TUNE_H
#define TRIGON_TOOLS_TUNE_TUNE_H

#include "trigon/codegen/driver/Program.h"
#include "trigon/runtime/Runtime.h"
#include "trigon/tools/tune/Learn.h"

namespace trigon::tune {

struct Input {
  /// What errors call it.
  std::string name;
  TypeBindings types;
  /// Those of tunable parameters are not read.
  std::vector<TrigonValue> arguments;
};

struct Request {
  Source source;
  Target target;
  std::string function;
  /// If set, the profile whose other functions are kept.
  std::shared_ptr<const Profile> start;
  std::vector<Input> inputs;
  int64_t threads = 0;
  /// By family. A forced family is not tuned.
  llvm::StringMap<std::string> forced;
  /// The seconds that the search for landmarks may take.
  double budget = 60;

  /// The values are in any order, and the greatest is the default.
  std::vector<Tunable> tunables;
  /// Judges the results for an input, and releases them. Higher is better.
  std::function<llvm::Expected<double>(size_t input,
                                       llvm::ArrayRef<TrigonValue>)>
      accuracy;
  Requirement requirement;

  /// Is told of each step. An error stops the tuning.
  std::function<llvm::Error(llvm::StringRef stage, size_t done, size_t total)>
      progress;
};

struct Tuned {
  /// For people, and for programs.
  std::string describe() const;
  std::string toJson() const;

  Profile profile;
  /// By the key of the decision, in the order in which they were tuned.
  std::vector<std::pair<std::string, Lesson>> lessons;
};

/// Trains a classifier for each decision that the inputs reach, in turn.
llvm::Expected<Tuned> tune(const Request &request);

} // namespace trigon::tune

#endif // TRIGON_TOOLS_TUNE_TUNE_H
