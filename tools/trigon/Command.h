//===- Command.h - The `trigon` command -------------------------*- C++ -*-===//

#ifndef TRIGON_TOOLS_TRIGON_COMMAND_H
#define TRIGON_TOOLS_TRIGON_COMMAND_H

#include "trigon/codegen/driver/AheadOfTime.h"
#include "trigon/codegen/driver/Errors.h"
#include "trigon/runtime/formats/Files.h"

namespace trigon::command {

/// A wrong command line, which has an exit status of its own.
class UsageError : public llvm::ErrorInfo<UsageError, llvm::StringError> {
public:
  using ErrorInfo::ErrorInfo;
  static inline char ID = 0; // NOLINT(readability-identifier-naming)
};

inline llvm::Error asUsageError(llvm::Error error) {
  return llvm::make_error<UsageError>(toString(std::move(error)),
                                      llvm::inconvertibleErrorCode());
}

template <typename... Values>
llvm::Error makeUsageError(const char *format, Values &&...values) {
  return asUsageError(makeError(format, std::forward<Values>(values)...));
}

/// What only `tune` takes.
struct TuneOptions {
  std::string inputs, accuracy;
  /// LIST by name.
  llvm::StringMap<std::string> tunables;
  double budget = 60, threshold = 0, share = 0.95;
};

struct Options {
  std::string command, program, output, profile;
  /// VALUE by name.
  llvm::StringMap<std::string> arguments;
  /// VARIANT by FAMILY.
  llvm::StringMap<std::string> forced;
  TypeBindings types;
  Stages stages;
  Target target;
  OutputKind emit = OutputKind::Shared;
  TuneOptions tune;
  int64_t threads = 0;
  bool explain = false, isInexact = false, help = false, version = false;
};

llvm::Expected<Options> parseOptions(int argc, char **argv);

/// What PROGRAM[:FUNCTION] names. `function` may be empty.
struct Selection {
  Source source;
  std::string function;
  /// Null without --profile.
  std::shared_ptr<const Profile> profile = {};
};

llvm::Expected<Selection> select(const Options &options);

/// Fails if `types` binds a variable that none of `functions` has.
llvm::Error
checkTypeVariables(const TypeBindings &types,
                   llvm::ArrayRef<frontend::FunctionInfo> functions);

/// A literal or a file, which is fitted to `rank` if it can be. On failure,
/// `problem` says why.
std::optional<formats::Array>
readValue(llvm::StringRef text, size_t rank, std::string &problem,
          const formats::Expectation &expected = {});
/// `trigon_call`, which shows how far it is if the standard error is a
/// terminal.
TrigonStatus callWithProgress(TrigonContext *context,
                              const TrigonFunction *function,
                              const TrigonValue *arguments,
                              TrigonValue *results);
/// Refuses, before a run that may be long, an output that has no folder.
llvm::Error checkFolder(llvm::StringRef path);

/// Reads a list such as "2,4,10:100:10", in which a range includes its end.
llvm::Error readList(llvm::StringRef name, llvm::StringRef text,
                     std::vector<int64_t> &values);

llvm::Error runCache(const Options &options);
llvm::Error runTune(const Options &options);
llvm::Error runSweep(const Options &options);
llvm::Error run(const Options &options);
llvm::Error build(const Options &options);
llvm::Error printHelp(const Options &options);

} // namespace trigon::command

#endif // TRIGON_TOOLS_TRIGON_COMMAND_H
