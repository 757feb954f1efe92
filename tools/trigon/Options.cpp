//===- Options.cpp - The command line -------------------------------------===//
//
// getopt reads it, since llvm::cl would also accept every flag of libLLVM.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/driver/Machine.h"
#include "trigon/tools/trigon/Command.h"

#include "llvm/ADT/StringSwitch.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Regex.h"

#include <getopt.h>

using namespace llvm;
using namespace trigon;
using namespace trigon::command;

namespace {
/// The words of a command line, sorted but not yet understood.
struct Words {
  SmallVector<StringRef> operands;
  /// Each flag's values, by its long name.
  StringMap<SmallVector<StringRef>> flags;

  bool has(StringRef flag) const { return flags.contains(flag); }
  StringRef getLast(StringRef flag, StringRef otherwise = "") const {
    return has(flag) ? flags.at(flag).back() : otherwise;
  }
};
} // namespace

static Expected<Words> splitWords(int argc, char **argv) {
  static constexpr option kFlags[] = {
      {"output", required_argument, nullptr, 'o'},
      {"help", no_argument, nullptr, 'h'},
      {"version", no_argument},
      {"explain", no_argument},
      {"inexact", no_argument},
      {"target", required_argument},
      {"cpu", required_argument},
      {"gpu", required_argument},
      {"threads", required_argument},
      {"force", required_argument},
      {"type", required_argument},
      {"emit", required_argument},
      {"bind", required_argument},
      {"profile", required_argument},
      {"inputs", required_argument},
      {"budget", required_argument},
      {"tunable", required_argument},
      {"accuracy", required_argument},
      {"threshold", required_argument},
      {"share", required_argument},
      {}};
  Words words;
  while (true) {
    // "-" keeps the words in order, and ":" leaves the messages to us.
    int index = 0, word = optind;
    int code = getopt_long(argc, argv, "-:o:h", kFlags, &index);
    if (code == -1)
      break;
    if (code == '?')
      return makeError("unknown option '{0}'", argv[word]);
    if (code == ':')
      return makeError("'{0}' needs a value", argv[word]);
    if (code == 1)
      words.operands.push_back(optarg);
    else
      words.flags[kFlags[code == 'h' ? 1 : index].name].push_back(optarg);
  }
  words.operands.append(argv + optind, argv + argc);
  return words;
}

/// Reads `texts`, which are written as `form`, into `pairs`.
static Error readPairs(ArrayRef<StringRef> texts, StringRef form,
                       StringMap<std::string> &pairs) {
  for (StringRef text : texts) {
    auto [name, value] = text.split('=');
    if (name.empty() || value.empty())
      return makeError("expected {0}, but found '{1}'", form, text);
    if (!pairs.try_emplace(name, value).second)
      return makeError("'{0}' is given twice", name);
  }
  return Error::success();
}

static Error readTarget(const Words &words, Options &options) {
  StringRef emit = words.getLast("emit", "shared");
  auto kind = StringSwitch<std::optional<OutputKind>>(emit)
                  .Case("shared", OutputKind::Shared)
                  .Case("ptx", OutputKind::Ptx)
                  .Case("cubin", OutputKind::Cubin)
                  .Case("llvm", OutputKind::Llvm)
                  .Case("mlir", OutputKind::Mlir)
                  .Default(std::nullopt);
  if (!kind)
    return makeError("cannot emit '{0}'; expected shared, ptx, cubin, llvm or "
                     "mlir",
                     emit);
  options.emit = *kind;

  trigon::Target &target = options.target;
  bool isKernels = kind == OutputKind::Ptx || kind == OutputKind::Cubin;
  StringRef name = words.getLast("target", isKernels ? "cuda" : "cpu");
  if (Error error = parseTargetName(name).moveInto(target.kind))
    return error;
  if (isKernels && !target.isGpu())
    return makeError("--emit {0} is for the cuda target, not cpu", emit);
  if (isKernels)
    target.kind = TargetKind::Cuda;

  target.gpu = words.getLast("gpu", target.gpu).str();
  if (!Regex("^sm_[0-9]{2,3}[af]?$").match(target.gpu))
    return makeError("unknown GPU '{0}'; expected a name such as sm_90",
                     target.gpu);
  target.cpu = pickCpu(std::string(words.getLast("cpu")));
  return Machine::create(target.cpu).takeError();
}

static Error readTuneOptions(const Words &words, TuneOptions &options) {
  if (!words.has("inputs"))
    return makeError("'tune' needs --inputs DIR");
  if (words.has("explain"))
    return makeError("'tune' does not take --explain");
  for (StringRef flag : {"accuracy", "threshold"})
    if (words.has(flag) != words.has("tunable"))
      return makeError("--tunable, --accuracy and --threshold go together");
  options.inputs = words.getLast("inputs");
  options.accuracy = words.getLast("accuracy");
  for (auto [flag, number] : {std::pair{"budget", &options.budget},
                              {"threshold", &options.threshold},
                              {"share", &options.share}})
    if (words.has(flag) && words.getLast(flag).getAsDouble(*number))
      return makeError("--{0} takes a number, not '{1}'", flag,
                       words.getLast(flag));
  return readPairs(words.flags.lookup("tunable"), "name=LIST",
                   options.tunables);
}

static Expected<Options> readOptions(const Words &words) {
  Options options{.output = words.getLast("output").str(),
                  .profile = words.getLast("profile").str(),
                  .explain = words.has("explain"),
                  .isInexact = words.has("inexact"),
                  .help = words.has("help"),
                  .version = words.has("version")};
  ArrayRef<StringRef> operands = words.operands;
  if (!operands.empty())
    options.command = operands.consume_front();
  bool isSweep = options.command == "sweep";
  if (!operands.empty() && !isSweep)
    options.program = operands.consume_front();
  options.help |= options.command == "help";
  if (options.help || options.version)
    return options;

  if (options.command == "cache") {
    if (!is_contained({"", "clear"}, options.program) || !operands.empty() ||
        !words.flags.empty())
      return makeError("expected 'trigon cache' or 'trigon cache clear'");
    return options;
  }
  bool isBuild = options.command == "build", isTune = options.command == "tune";
  if (!isBuild && !isSweep && !isTune && options.command != "run")
    return makeError(
        "expected the command run, build, tune, sweep or cache{0}",
        options.command.empty() ? "" : ", but found '" + options.command + "'");
  for (StringRef flag : {"explain", "force", "inexact", "profile", "type"})
    if (isSweep && words.has(flag))
      return makeError("'sweep' does not take --{0}", flag);
  if (options.program.empty() && !isSweep)
    return makeError("'{0}' needs a program", options.command);
  if ((isBuild || isTune) && options.output.empty())
    return makeError("'{0}' needs -o FILE", options.command);
  if (isBuild && !operands.empty())
    return makeError("'build' takes no arguments, but found '{0}'",
                     operands[0]);
  for (StringRef flag : {"emit", "bind"})
    if (!isBuild && words.has(flag))
      return makeError("--{0} belongs to 'build'", flag);
  for (StringRef flag :
       {"inputs", "budget", "tunable", "accuracy", "threshold", "share"})
    if (!isTune && words.has(flag))
      return makeError("--{0} belongs to 'tune'", flag);
  if (isTune)
    if (Error error = readTuneOptions(words, options.tune))
      return error;
  if (SmallVector<StringRef> names = words.flags.lookup("bind"); !names.empty())
    options.stages.emplace_back(names.begin(), names.end());

  constexpr int64_t kMostThreads = 4096;
  if (StringRef threads = words.getLast("threads");
      words.has("threads") &&
      (threads.getAsInteger(10, options.threads) || options.threads < 1 ||
       options.threads > kMostThreads))
    return makeError("--threads takes a number from 1 to {0}, not '{1}'",
                     kMostThreads, threads);
  if (Error error = readPairs(operands, "name=VALUE", options.arguments))
    return error;
  if (Error error = readPairs(words.flags.lookup("force"), "FAMILY=VARIANT",
                              options.forced))
    return error;
  if (Error error =
          parseTypeBindings(words.flags.lookup("type")).moveInto(options.types))
    return error;
  if (Error error = readTarget(words, options))
    return error;
  return options;
}

Expected<Options> command::parseOptions(int argc, char **argv) {
  Expected<Words> words = splitWords(argc, argv);
  if (!words)
    return asUsageError(words.takeError());
  Expected<Options> options = readOptions(*words);
  if (!options)
    return asUsageError(options.takeError());
  return options;
}

static Expected<Selection> selectProgram(const Options &options) {
  StringRef program = options.program, function;
  if (!sys::fs::exists(program))
    std::tie(program, function) = program.rsplit(':');
  if (const Source *standard = Source::findStandard(program)) {
    if (function.empty() && sys::path::stem(standard->name) != program)
      function = program;
    return Selection{*standard, function.str()};
  }
  if (program.find_first_of("./") == StringRef::npos &&
      !sys::fs::exists(program))
    return makeError("'{0}' is neither a file nor a standard program; 'trigon "
                     "--help' lists those",
                     program);
  Expected<Source> source = Source::read(program);
  if (!source)
    return source.takeError();
  source->isInexact = options.isInexact;
  return Selection{std::move(*source), function.str()};
}

Expected<Selection> command::select(const Options &options) {
  Expected<Selection> selection = selectProgram(options);
  if (!selection || options.profile.empty())
    return selection;
  Expected<Profile> profile = Profile::read(options.profile);
  if (!profile)
    return profile.takeError();
  selection->profile = std::make_shared<Profile>(std::move(*profile));
  return selection;
}

Error command::checkTypeVariables(const TypeBindings &types,
                                  ArrayRef<frontend::FunctionInfo> functions) {
  for (StringRef variable : types.keys())
    if (none_of(functions, [&](const frontend::FunctionInfo &function) {
          return is_contained(function.typeVariables, variable);
        }))
      return makeUsageError(
          "--type binds '{0}', but no parameter has that type", variable);
  return Error::success();
}
