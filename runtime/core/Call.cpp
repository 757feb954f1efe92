//===- Call.cpp - One call, from its arguments to its results -------------===//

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

static void applyForcedVariants(TrigonContext &context,
                                const Signature &signature) {
  for (const auto &[family, variant] : context.forced)
    signature.checkForced(family, variant);
  for (const Site &site : signature.sites) {
    SiteRuns &runs = context.report.sites.emplace_back();
    runs.runs.resize(site.variants.size());
    if (auto found = context.forced.find(site.family);
        found != context.forced.end())
      runs.forced = site.find(found->second);
  }
}

/// Checks the arguments, and gives the GPU that holds any of them.
static std::optional<int32_t> checkArguments(const Signature &signature,
                                             const TrigonValue *arguments) {
  std::optional<int32_t> gpu;
  for (const ValueType &parameter : signature.parameters) {
    const TrigonTensor &tensor = (arguments++)->tensor;
    checkArgument(signature, parameter, tensor);
    if (tensor.device.type != TRIGON_DEVICE_CUDA)
      continue;
    if (gpu && *gpu != tensor.device.id)
      fail(TRIGON_INVALID_ARGUMENT, "argument '", parameter.name, "' of '",
           signature.name, "' is on GPU ", tensor.device.id,
           ", but an earlier one is on GPU ", *gpu);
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

static void run(TrigonContext &context, const TrigonFunction &function,
                const TrigonValue *arguments, TrigonValue *results) {
  if (function.abiVersion != TRIGON_ABI_VERSION)
    fail(TRIGON_INVALID_ARGUMENT, "the function was compiled for version ",
         function.abiVersion, " of Trigon's ABI, but this runtime has version ",
         TRIGON_ABI_VERSION, "; build it again");
  context.report.signature = context.signatureOf(function.description);
  const Signature &signature = *context.report.signature;
  std::optional<int32_t> gpu = checkArguments(signature, arguments);
  applyForcedVariants(context, signature);
  enterTarget(context, signature.target, gpu);

  size_t frameWords = 0;
  for (const auto *types : {&signature.parameters, &signature.results})
    for (const ValueType &type : *types)
      frameWords += type.words();
  std::vector<int64_t> frame(frameWords);
  int64_t *words = frame.data();
  for (const ValueType &parameter : signature.parameters) {
    passArgument(context, parameter, (arguments++)->tensor, words);
    words += parameter.words();
  }

  context.runUnit(0, frame.data());
  context.checkRecord();

  std::vector<std::unique_ptr<Result>> owners;
  for (const ValueType &type : signature.results) {
    owners.push_back(
        std::make_unique<Result>(context, type, words, gpu.has_value()));
    words += type.words();
  }
  if (gpu)
    context.call->place.device->synchronize();
  for (std::unique_ptr<Result> &owner : owners)
    *results++ = Result::publish(std::move(owner));
}

static void addUsage(Report &report, Pool::Usage usage) {
  report.systemAllocations += usage.systemAllocations;
  report.peakBytes += static_cast<int64_t>(usage.peakBytes);
}

TrigonStatus trigon_call(TrigonContext *context, const TrigonFunction *function,
                         const TrigonValue *arguments, TrigonValue *results) {
  DefaultFloatingPoint floatingPoint;
  Report &report = context->report = {};
  context->reportText.clear();
  context->error = {};
  context->failed = context->cancelled = false;
  context->hostPool->beginCall();

  Place place;
  {
    Call call{function};
    context->call = &call;
    context->guard([&] { run(*context, *function, arguments, results); });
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
    report.deviceCounters = place.device->counters();
  }
  return context->error.status;
}
