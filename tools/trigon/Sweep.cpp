//===- Sweep.cpp - `trigon sweep` -----------------------------------------===//

#include "trigon/tools/sweep/Sweep.h"
#include "trigon/runtime/formats/Files.h"
#include "trigon/runtime/formats/Text.h"
#include "trigon/tools/trigon/Command.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/Path.h"

using namespace llvm;
using namespace trigon;
using namespace trigon::command;

Error command::readList(StringRef name, StringRef text,
                        std::vector<int64_t> &values) {
  constexpr int64_t kMostValues = 100000;
  for (StringRef item : split(text, ',')) {
    SmallVector<StringRef> parts;
    item.trim().split(parts, ':');
    int32_t first = 0, last = 0, step = 1;
    if (parts.size() > 3 || !to_integer(parts[0], first, 10) ||
        !to_integer(parts[parts.size() > 1], last, 10) ||
        (parts.size() == 3 && !to_integer(parts[2], step, 10)) || step < 1 ||
        last < first)
      return makeUsageError("'{0}' takes numbers and ranges such as "
                            "2,4,10:100:10, but found '{1}'",
                            name, item);
    for (int64_t value = first; value <= last; value += step) {
      if (std::ssize(values) == kMostValues)
        return makeUsageError("'{0}' takes at most {1} values", name,
                              kMostValues);
      values.push_back(value);
    }
  }
  return Error::success();
}

/// A literal or a file of the given rank, whose elements become `T`.
template <typename T>
static Error readArray(StringRef name, StringRef text, size_t rank,
                       std::vector<T> &values, std::vector<int64_t> &shape) {
  std::string problem;
  std::optional<formats::Array> array = readValue(text, rank, problem);
  if (array && array->shape.size() != rank)
    return makeError("'{0}' needs rank {1}, but has rank {2}", name, rank,
                     array->shape.size());
  if (array)
    array = formats::convert(
        array->getView(),
        {std::is_integral_v<T> ? TRIGON_INT : TRIGON_FLOAT, 8 * sizeof(T)},
        formats::Rounding::Nearest, problem);
  if (!array)
    return makeError("'{0}': {1}", name, problem);
  shape = array->shape;
  values = ArrayRef(reinterpret_cast<const T *>(array->bytes.data()),
                    array->getView().getCount());
  return Error::success();
}

static Error readSetting(StringRef name, StringRef text,
                         sweep::Options &settings) {
  auto readNumber = [&](int64_t &number) {
    return to_integer(text, number, 10)
               ? Error::success()
               : makeUsageError("'{0}' takes an integer, not '{1}'", name,
                                text);
  };
  std::vector<int64_t> shape;
  if (name == "k" || name == "features")
    return readList(name, text,
                    name == "k" ? settings.ks : settings.featureCounts);
  if (name == "labels")
    return readArray(name, text, 1, settings.labels, shape);
  if (name == "seed")
    return readNumber(settings.seed);
  if (name == "folds")
    return readNumber(settings.folds);
  if (name == "max_steps")
    return readNumber(settings.maxSteps);
  if (name == "reuse") {
    Error error = sweep::parseReuse(text).moveInto(settings.reuse);
    return error ? asUsageError(std::move(error)) : Error::success();
  }
  if (name != "two_phase")
    return makeUsageError("'sweep' has no argument '{0}'", name);
  if (text != "true" && text != "false")
    return makeUsageError("'two_phase' takes true or false, not '{0}'", text);
  settings.isTwoPhase = text == "true";
  return Error::success();
}

static Error runTrials(sweep::Sweep &work) {
  bool isWatched = errs().is_displayed();
  scope_exit clearLine([&] { errs() << (isWatched ? "\r\033[K" : ""); });
  while (!work.isDone()) {
    if (isWatched)
      errs() << formatv("\r{0:P0} of the trials", work.getProgress());
    if (Error error = work.advance())
      return error;
  }
  return Error::success();
}

Error command::runSweep(const Options &options) {
  if (!options.arguments.contains("points") || !options.arguments.contains("k"))
    return makeUsageError("'sweep' needs points=FILE and k=LIST");
  if (!options.output.empty() &&
      sys::path::extension(options.output).lower() != ".svg")
    return makeUsageError("-o takes an .svg file for the plot, not '{0}'",
                          options.output);
  if (Error error = checkFolder(options.output))
    return error;
  sweep::Options settings;
  for (const auto &[name, text] : options.arguments)
    if (Error error = name == "points" ? Error::success()
                                       : readSetting(name, text, settings))
      return error;
  std::vector<float> points;
  std::vector<int64_t> shape;
  if (Error error =
          readArray("points", options.arguments.at("points"), 2, points, shape))
    return error;

  auto jit = Jit::create(*Source::findStandard("cluster"), options.target);
  if (!jit)
    return jit.takeError();
  TrigonContext *context = trigon_context_create(options.threads);
  scope_exit destroyContext([&] { trigon_context_destroy(context); });
  auto work = sweep::Sweep::create(**jit, context, {std::move(points), shape},
                                   std::move(settings));
  if (!work)
    return work.takeError();
  if (Error error = runTrials(**work))
    return error;
  outs() << sweep::formatTable((*work)->getCurves());
  if (options.output.empty())
    return Error::success();
  return writeFile(options.output, [&](raw_ostream &os) {
    os << sweep::formatPlot((*work)->getCurves());
    return Error::success();
  });
}
