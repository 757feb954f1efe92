//===- Services.cpp - What compiled code calls ----------------------------===//

#include "trigon/runtime/core/Context.h"

#include <algorithm>

using namespace trigon::runtime;

void *trigon_rt_allocate(TrigonContext *context, int64_t elementBytes,
                         int64_t rank, const int64_t *extents) {
  void *address = nullptr;
  context->guard([&] {
    Call &call = *context->call;
    try {
      Buffer buffer = call.place.pool->allocate(
          arrayBytes(elementBytes, {extents, static_cast<size_t>(rank)}));
      std::lock_guard lock(context->mutex);
      call.arrays.push_back({std::move(buffer)});
      address = call.arrays.back().buffer.address();
    } catch (const Failure &) {
      // An absurd size may only be the consequence of a fault.
      if (call.place.device)
        context->checkRecord();
      throw;
    }
  });
  return address;
}

void trigon_rt_retain(TrigonContext *context, void *array) {
  std::lock_guard lock(context->mutex);
  if (CountedArray *counted = context->call->find(array))
    ++counted->references;
}

void trigon_rt_release(TrigonContext *context, void *array) {
  std::lock_guard lock(context->mutex);
  CountedArray *counted = context->call->find(array);
  if (!counted || --counted->references > 0)
    return;
  std::swap(*counted, context->call->arrays.back());
  context->call->arrays.pop_back();
}

void trigon_rt_fail(TrigonContext *context, const char *message, int64_t first,
                    int64_t second, int64_t third) {
  context->guard([&] {
    context->checkRecord();
    fail(TRIGON_FAULT, formatMessage(message, {{first, second, third}}));
  });
}

TrigonRecord *trigon_rt_record(TrigonContext *context) {
  Call &call = *context->call;
  if (call.place.device)
    return static_cast<TrigonRecord *>(call.deviceRecord.address());
  return &call.hostRecord;
}

int32_t trigon_rt_poll(TrigonContext *context) {
  return context->guard([&] { context->checkCancelled(); });
}

void trigon_rt_count_pairs(TrigonContext *context, int64_t pairs,
                           int64_t visited) {
  std::lock_guard lock(context->mutex);
  context->report.pairs += pairs;
  context->report.pairsVisited += visited;
}

int32_t trigon_rt_dispatch(TrigonContext *context, int64_t site,
                           int64_t preferred, int64_t *frame) {
  return context->guard([&] {
    Report &report = context->report;
    SiteRuns &runs = report.sites[site];
    size_t variant = runs.forced.value_or(preferred);
    ++std::atomic_ref(runs.runs[variant]);
    context->runUnit(site, report.signature->sites[site].variants[variant].unit,
                     frame);
  });
}

int64_t trigon_rt_workers(TrigonContext *context) {
  Device *device = context->call->place.device.get();
  return device ? device->multiprocessors() : context->workers->count();
}

namespace {
/// Workers claim runs of tasks from one counter until none is left.
struct ParallelLoop {
  void work(int64_t worker) {
    void *ownScratch = scratch + (worker * scratchBytes);
    std::atomic_ref fault(context.call->hostRecord.faultMessage);
    constexpr auto relaxed = std::memory_order_relaxed;
    for (int64_t first; (first = next.fetch_add(run, relaxed)) < tasks;) {
      if (isOutermost && worker == 0)
        context.progress.reach(first);
      for (int64_t task = first; task < std::min(first + run, tasks); ++task) {
        if (context.cancelled.load(relaxed) || context.failed.load(relaxed) ||
            fault.load(relaxed))
          return;
        body(captures, task, ownScratch);
      }
    }
  }

  TrigonContext &context;
  TrigonTask body;
  void *captures;
  char *scratch;
  int64_t scratchBytes, tasks, run;
  bool isOutermost;
  alignas(TRIGON_ALIGNMENT) std::atomic<int64_t> next = 0;
};
} // namespace

int32_t trigon_rt_parallel_for(TrigonContext *context, int64_t tasks,
                               int64_t scratchBytes, TrigonTask body,
                               void *captures) {
  // Enough to balance the load, and few enough not to fight over the counter.
  constexpr int64_t claimsPerWorker = 256;
  return context->guard([&] {
    int64_t workers = std::clamp<int64_t>(tasks, 1, context->workers->count());
    int64_t lines = (scratchBytes / TRIGON_ALIGNMENT) +
                    (scratchBytes % TRIGON_ALIGNMENT != 0);
    Buffer scratch;
    if (tasks > 0 && lines != 0)
      scratch = context->hostPool->allocate(
          arrayBytes(TRIGON_ALIGNMENT, {{workers, lines}}));
    ParallelLoop loop{*context,
                      body,
                      captures,
                      static_cast<char *>(scratch.address()),
                      lines * TRIGON_ALIGNMENT,
                      tasks,
                      1 + (tasks / (workers * claimsPerWorker)),
                      !context->call->isInLoop};
    if (loop.isOutermost) {
      context->progress.beginStage(tasks);
      context->call->isInLoop = true;
    }
    context->workers->run(workers, [&](int64_t worker) { loop.work(worker); });
    if (loop.isOutermost) {
      context->progress.reach(tasks);
      context->call->isInLoop = false;
    }
    context->checkRecord();
    context->checkCancelled();
    if (context->failed)
      fail(TRIGON_FAULT, "a task failed");
  });
}

int32_t trigon_rt_launch(TrigonContext *context, const TrigonKernel *kernel,
                         int64_t blocks, int64_t threads, void **arguments) {
  // Every GPU since sm_50 has these limits.
  constexpr int64_t maxThreads = 1024, maxSharedBytes = int64_t{48} << 10;
  return context->guard([&] {
    context->checkCancelled();
    if (blocks == 0)
      return;
    auto checkLimit = [&](int64_t value, int64_t least, int64_t most,
                          const char *what) {
      if (value < least || value > most)
        fail(TRIGON_DEVICE_ERROR, "kernel '", kernel->name,
             "' cannot be launched with ", value, " ", what, "; a GPU takes ",
             least, " to ", most);
    };
    checkLimit(blocks, 1, INT32_MAX, "blocks");
    checkLimit(threads, 1, maxThreads, "threads a block");
    checkLimit(kernel->sharedBytes, 0, maxSharedBytes,
               "bytes of shared memory");
    ++context->report.launches;
    context->progress.beginStage(0);
    context->call->place.device->launch(*kernel, blocks, threads, arguments);
  });
}

int32_t trigon_rt_read_back(TrigonContext *context, void *host,
                            const void *device, int64_t bytes) {
  return context->guard([&] {
    ++context->report.readBacks;
    if (Device *gpu = context->call->place.device.get())
      gpu->download(host, device, bytes);
    else
      std::copy_n(static_cast<const char *>(device), bytes,
                  static_cast<char *>(host));
    context->checkRecord();
    context->checkCancelled();
  });
}
