//===- Progress.cpp - A long call, as a terminal shows it -----------------===//

#include "trigon/tools/trigon/Command.h"

#include "llvm/Support/Process.h"

#include <future>
#include <thread>

using namespace llvm;
using namespace trigon;

/// Rewrites one line twice a second until `ended`, and then clears it.
static void show(const TrigonContext *context, const std::future<void> &ended) {
  constexpr std::chrono::milliseconds kInterval(500);
  constexpr StringLiteral kClearLine = "\r\033[K";
  int64_t ticks = 0;
  while (ended.wait_for(kInterval) == std::future_status::timeout) {
    TrigonProgress progress;
    trigon_context_progress(context, &progress);
    errs() << kClearLine << formatv("{0} s: ", ++ticks / 2);
    if (progress.total)
      errs() << formatv("{0}% of stage {1}",
                        100 * progress.done / progress.total, progress.stage);
    else
      errs() << "working";
  }
  if (ticks)
    errs() << kClearLine;
}

TrigonStatus command::callWithProgress(TrigonContext *context,
                                       const TrigonFunction *function,
                                       const TrigonValue *arguments,
                                       TrigonValue *results) {
  std::promise<void> ended;
  std::jthread watcher;
  if (sys::Process::StandardErrIsDisplayed())
    watcher = std::jthread(show, context, ended.get_future());
  TrigonStatus status = trigon_call(context, function, arguments, results);
  ended.set_value();
  return status;
}
