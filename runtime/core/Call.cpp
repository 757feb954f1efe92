//===- Call.cpp - One call, from its arguments to its results -------------===//

#include "trigon/runtime/core/Prepared.h"
#include "trigon/runtime/core/Values.h"

#include <cfenv>

using namespace trigon::runtime;

namespace {
/// Round to nearest and keep subnormals, whatever the caller has set: a library
/// built with -ffast-math turns on flush-to-zero as it loads.
class DefaultFloatingPoint {
public:
  DefaultFloatingPoint() {
    std::fegetenv(&saved);
    std::fesetenv(FE_DFL_ENV);
  }
  ~DefaultFloatingPoint() { std::fesetenv(&saved); }

private:
  std::fenv_t saved;
};
} // namespace

static std::shared_ptr<const Signature>
readSignature(TrigonContext &context, const TrigonFunction &function) {
  if (function.abiVersion != TRIGON_ABI_VERSION)
    fail(TRIGON_INVALID_ARGUMENT, "the function was compiled for version ",
         function.abiVersion, " of Trigon's ABI, but this runtime has version ",
         TRIGON_ABI_VERSION, "; build it again");
  return context.signatureOf(function.description);
}

/// What an earlier binder has left in `function`; null if it takes nothing.
static const TrigonPrepared *getPrepared(const TrigonFunction &function,
                                         const Signature &signature) {
  if (!signature.takes)
    return nullptr;
  if (!function.prepared || function.prepared->layout != *signature.takes)
    fail(TRIGON_INVALID_ARGUMENT, "'", signature.name,
         "' needs its bound arguments; call trigon_prepare first");
  return function.prepared;
}

/// Only one variant was prepared, so no later call can force another.
static void checkStillForced(const Choices &now, const Choices &whenBound) {
  for (const auto &[family, variant] : now)
    if (auto found = whenBound.find(family);
        found == whenBound.end() || found->second != variant)
      fail(TRIGON_VARIANT_ERROR, "cannot force ", family, "=", variant,
           ": it was not forced when the arguments were bound");
}

static void applyForcedVariants(Report &report, const Choices &forced) {
  for (const Site &site : report.signature->sites) {
    SiteRuns &runs = report.sites.emplace_back();
    runs.runs.resize(site.variants.size());
    if (auto found = forced.find(site.family); found != forced.end())
      runs.forced = site.find(found->second);
    // An internal choice declines the forcings that make its work needless.
    for (const auto &[family, variant] : forced)
      if (site.declined.contains(family + "=" + variant))
        runs.forced = 0;
  }
}

/// Checks the arguments, and gives the GPU that holds any of them.
static std::optional<int32_t> checkArguments(const Signature &signature,
                                             const TrigonValue *arguments,
                                             std::optional<int32_t> boundOn) {
  std::optional<int32_t> gpu;
  for (const ValueType &parameter : signature.parameters) {
    const TrigonTensor &tensor = (arguments++)->tensor;
    checkArgument(signature, parameter, tensor);
    if (tensor.device.type != TRIGON_DEVICE_CUDA)
      continue;
    if (int32_t earlier = gpu.value_or(boundOn.value_or(tensor.device.id));
        earlier != tensor.device.id)
      fail(TRIGON_INVALID_ARGUMENT, "argument '", parameter.name, "' of '",
           signature.name, "' is on GPU ", tensor.device.id,
           ", but an earlier one is on GPU ", earlier);
    gpu = tensor.device.id;
  }
  return gpu;
}

static void enterTarget(TrigonContext &context, TargetKind target,
                        std::optional<int32_t> gpu) {
  Call &call = *context.call;
  if (target == TargetKind::Cuda && !gpu)
    gpu = currentCudaDevice();
  call.place = context.placeFor(target, gpu.value_or(0));
  if (Device *device = call.place.device.get()) {
    call.place.pool->beginCall();
    device->beginCall(context.stream);
    call.deviceRecord = call.place.pool->allocate(sizeof(TrigonRecord));
    device->upload(call.deviceRecord.address(), &call.hostRecord,
                   sizeof(TrigonRecord));
  }
}

namespace {
/// A function's body, run as soon as this is made, and what it has left.
struct Body {
  /// `sites` has every site at which a variant may be forced.
  Body(TrigonContext &context, const TrigonFunction &function,
       const TrigonValue *arguments, const Signature &sites);

  const TrigonPrepared *earlier;
  const Choices *forced;
  bool wasGivenOnGpu;
  std::vector<int64_t> frame;
  /// The words of the results.
  int64_t *words;
};
} // namespace

Body::Body(TrigonContext &context, const TrigonFunction &function,
           const TrigonValue *arguments, const Signature &sites) {
  const Signature &signature = *context.report.signature;
  earlier = getPrepared(function, signature);
  std::optional<int32_t> boundOn = earlier ? earlier->gpu : std::nullopt;
  std::optional<int32_t> gpu = checkArguments(signature, arguments, boundOn);
  wasGivenOnGpu = gpu || (earlier && earlier->wasGivenOnGpu);

  forced = earlier ? &earlier->forced : &context.forced;
  if (earlier) {
    checkStillForced(context.forced, *forced);
    context.report.earlierChoices = earlier->choices;
  } else {
    for (const auto &[family, variant] : *forced)
      sites.checkForced(family, variant);
  }
  applyForcedVariants(context.report, *forced);
  enterTarget(context, signature.target, gpu ? gpu : boundOn);

  size_t frameWords = 0;
  for (const auto *types : {&signature.parameters, &signature.results})
    for (const ValueType &type : *types)
      frameWords += type.words();
  for (const auto *layout : {&signature.takes, &signature.makes})
    frameWords += *layout ? (*layout)->size() : 0;
  frame.resize(frameWords);
  words = frame.data();
  for (const ValueType &parameter : signature.parameters) {
    passArgument(context, parameter, (arguments++)->tensor,
                 /*mayBorrow=*/!signature.makes || context.isLending, words);
    words += parameter.words();
  }
  if (earlier) {
    earlier->pass(context, words);
    words += earlier->layout.size();
  }

  context.runUnit(/*site=*/-1, /*unit=*/0, frame.data());
  context.checkRecord();
}

static void call(TrigonContext &context, const TrigonFunction &function,
                 const TrigonValue *arguments, TrigonValue *results) {
  context.report.signature = readSignature(context, function);
  const Signature &signature = *context.report.signature;
  if (signature.makes)
    fail(TRIGON_INVALID_ARGUMENT, "the binder of '", signature.name,
         "' is for trigon_prepare");
  Body body(context, function, arguments, signature);

  std::vector<std::unique_ptr<Result>> owners;
  for (const ValueType &type : signature.results) {
    owners.push_back(std::make_unique<Result>(context, type, body.words,
                                              body.wasGivenOnGpu));
    body.words += type.words();
  }
  if (body.wasGivenOnGpu)
    context.call->place.device->synchronize();
  for (std::unique_ptr<Result> &owner : owners)
    *results++ = Result::publish(std::move(owner));
}

static void prepare(TrigonContext &context, const TrigonFunction &binder,
                    const TrigonValue *arguments, TrigonFunction &rest) {
  Signature whole = *readSignature(context, rest);
  context.report.signature = readSignature(context, binder);
  const Signature &signature = *context.report.signature;
  if (!signature.makes || signature.makes != whole.takes ||
      signature.name != whole.name || signature.target != whole.target)
    fail(TRIGON_INVALID_ARGUMENT, "this is not the binder of '", whole.name,
         "'");
  whole.sites.insert(whole.sites.end(), signature.sites.begin(),
                     signature.sites.end());
  Body body(context, binder, arguments, whole);

  auto prepared =
      std::make_unique<TrigonPrepared>(context, body.words, body.earlier);
  if (signature.target == TargetKind::Cuda)
    prepared->gpu = context.call->place.device->ordinal();
  prepared->wasGivenOnGpu = body.wasGivenOnGpu;
  prepared->forced = *body.forced;
  prepared->choices = context.report.getChoices();
  rest.prepared = prepared.release();
}

static void addUsage(Report &report, Pool::Usage usage) {
  report.systemAllocations += usage.systemAllocations;
  report.peakBytes += static_cast<int64_t>(usage.peakBytes);
}

/// Runs `work` as a call of `function`, and frees all that the call still
/// holds.
template <typename Work>
static TrigonStatus runAsCall(TrigonContext *context,
                              const TrigonFunction *function, Work &&work) {
  DefaultFloatingPoint floatingPoint;
  Report &report = context->report = {};
  context->reportText.clear();
  context->error = {};
  context->failed = context->cancelled = false;
  context->progress.reset();
  context->hostPool->beginCall();

  Place place;
  {
    Call call{function};
    context->call = &call;
    context->guard([&] {
      if (std::exchange(context->hasLostSetting, false))
        fail(TRIGON_OUT_OF_MEMORY,
             "out of memory: a setting of the context was lost; make it again");
      work();
    });
    place = call.place;
    // Queued kernels may still be reading the caller's arrays.
    if (context->failed && place.device)
      context->guard([&] { place.device->synchronize(); });
    report.pairsScored = call.hostRecord.pairsScored;
    report.pairsVisited += call.hostRecord.pairsVisited;
    context->call = nullptr;
  }

  context->workers->rest();
  addUsage(report, context->hostPool->endCall());
  if (place.device) {
    addUsage(report, place.pool->endCall());
    try {
      report.deviceCounters = place.device->counters();
    } catch (const std::bad_alloc &) {
      // The results are published by now, and matter more than their record.
      report.deviceCounters.clear();
    }
  }
  return context->error.status;
}

TrigonStatus trigon_call(TrigonContext *context, const TrigonFunction *function,
                         const TrigonValue *arguments, TrigonValue *results) {
  return runAsCall(context, function,
                   [&] { call(*context, *function, arguments, results); });
}

TrigonStatus trigon_prepare(TrigonContext *context,
                            const TrigonFunction *binder,
                            const TrigonValue *arguments,
                            TrigonFunction *rest) {
  return runAsCall(context, binder,
                   [&] { prepare(*context, *binder, arguments, *rest); });
}
