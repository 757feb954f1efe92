//===- Context.cpp - The state behind the C interface ---------------------===//

#include "trigon/runtime/core/Context.h"

#include <algorithm>
#include <cstring>
#include <dlfcn.h>

using namespace trigon::runtime;

constexpr size_t maxSignatures = 64;

CountedArray *Call::find(const void *address) {
  for (auto array = arrays.rbegin(); array != arrays.rend(); ++array)
    if ((array->object ? array->object.get() : array->buffer.address()) ==
        address)
      return &*array;
  return nullptr;
}

size_t trigon::runtime::arrayBytes(size_t elementBytes,
                                   std::span<const int64_t> extents) {
  for (int64_t extent : extents)
    if (extent < 0)
      fail(TRIGON_FAULT, "an array cannot have the negative extent ", extent);
  if (std::ranges::count(extents, 0))
    return 0;
  size_t bytes = elementBytes;
  for (int64_t extent : extents) {
    if (!__builtin_mul_overflow(bytes, extent, &bytes))
      continue;
    std::string product;
    for (int64_t factor : extents)
      product += concat(factor, " x ");
    fail(TRIGON_OUT_OF_MEMORY, "out of memory: cannot allocate ", product,
         elementBytes, " bytes");
  }
  return bytes;
}

std::string trigon::runtime::formatMessage(std::string_view message,
                                           std::span<const int64_t> values) {
  std::string text;
  while (!message.empty()) {
    if (message.starts_with("{}") && !values.empty()) {
      text += std::to_string(values.front());
      values = values.subspan(1);
      message.remove_prefix(2);
      continue;
    }
    text += message.front();
    bool doubled = message.starts_with("{{") || message.starts_with("}}");
    message.remove_prefix(doubled ? 2 : 1);
  }
  return text;
}

static std::shared_ptr<Device> openSimulator(TrigonContext &context) {
  void *library = dlopen("libTrigonSimulator.so", RTLD_NOW | RTLD_LOCAL);
  void *create = library ? dlsym(library, "trigon_simulator_create") : nullptr;
  if (!create)
    fail(TRIGON_DEVICE_ERROR, "cannot load the GPU simulator: ", dlerror());
  SimulatorHost host{context.workers->count(),
                     std::bind_front(&Workers::run, context.workers),
                     &context.cancelled};
  return std::shared_ptr<Device>(
      reinterpret_cast<decltype(&trigon_simulator_create)>(create)(&host));
}

TrigonContext::TrigonContext(int64_t threads)
    : workers(Workers::get(threads)),
      hostPool(std::make_shared<Pool>(hostMemory())) {}

TrigonContext::~TrigonContext() {
  hostPool->close();
  for (auto &[key, place] : devices)
    place.pool->close();
}

std::shared_ptr<const Signature>
TrigonContext::signatureOf(const char *description) {
  // By content, since a new function may lie where a freed one did.
  auto known = std::find_if(
      signatures.rbegin(), signatures.rend(), [&](const auto &signature) {
        return std::strcmp(signature->description.c_str(), description) == 0;
      });
  if (known != signatures.rend())
    std::rotate(signatures.rbegin(), known, std::next(known));
  else
    signatures.push_back(std::make_shared<Signature>(description));
  if (signatures.size() > maxSignatures)
    signatures.erase(signatures.begin());
  return signatures.back();
}

Place TrigonContext::placeFor(TargetKind target, int32_t ordinal) {
  if (target == TargetKind::Cpu)
    return {hostPool, nullptr};
  std::pair key{target, ordinal};
  if (!devices.contains(key)) {
    std::shared_ptr<Device> device = target == TargetKind::Cuda
                                         ? openCudaDevice(ordinal)
                                         : openSimulator(*this);
    devices.emplace(key, Place{std::make_shared<Pool>(device), device});
  }
  return devices[key];
}

void TrigonContext::runUnit(int64_t site, int64_t unit, int64_t *frame) {
  const TrigonFunction &function = *call->function;
  bool isTracked = function.compile && function.track;
  if (isTracked)
    function.track(function.compiler, site, unit);
  std::atomic_ref slot(function.units[unit]);
  TrigonUnit code = slot.load(std::memory_order_acquire);
  if (!code) {
    const char *reason = nullptr;
    if (function.compile)
      code = function.compile(function.compiler, unit, &reason);
    if (!code)
      fail(TRIGON_COMPILE_ERROR,
           reason ? reason : "the function has no code for this variant");
    slot.store(code, std::memory_order_release);
  }
  if (code(this, frame) != 0)
    fail(TRIGON_FAULT, "compiled code failed without giving a reason");
  if (isTracked)
    function.track(function.compiler, site, -1);
}

void TrigonContext::checkRecord() {
  TrigonRecord &record = call->hostRecord;
  if (void *onDevice = call->deviceRecord.address())
    call->place.device->download(&record, onDevice, sizeof record);
  if (int64_t message = std::atomic_ref(record.faultMessage).load())
    fail(TRIGON_FAULT, formatMessage(reinterpret_cast<const char *>(message),
                                     record.faultValues));
}

void TrigonContext::checkCancelled() const {
  if (cancelled.load(std::memory_order_relaxed))
    fail(TRIGON_CANCELLED, "the call was cancelled");
}

TrigonStatus TrigonContext::setError(Failure failure) {
  std::lock_guard lock(mutex);
  if (!failed.exchange(true))
    error = std::move(failure);
  return error.status;
}

TrigonContext *trigon_context_create(int64_t threads) {
  try {
    return new TrigonContext(threads);
  } catch (const std::bad_alloc &) {
    return nullptr;
  }
}

void trigon_context_destroy(TrigonContext *context) { delete context; }

void trigon_context_force(TrigonContext *context, const char *family,
                          const char *variant) {
  context->configure([&] {
    if (variant)
      context->forced.insert_or_assign(family, std::string(variant));
    else
      context->forced.erase(family);
  });
}

void trigon_context_set_stream(TrigonContext *context, void *stream) {
  context->stream = stream;
}

void trigon_context_set_lending(TrigonContext *context, int32_t isLending) {
  context->isLending = isLending != 0;
}

void trigon_context_progress(const TrigonContext *context,
                             TrigonProgress *progress) {
  *progress = context->progress.read();
}

void trigon_context_cancel(TrigonContext *context) {
  context->cancelled.store(true, std::memory_order_relaxed);
}

const char *trigon_context_error(const TrigonContext *context) {
  return context->error.message.c_str();
}

const char *trigon_context_report(TrigonContext *context) {
  try {
    if (context->reportText.empty())
      context->reportText = context->report.toJson();
    return context->reportText.c_str();
  } catch (const std::bad_alloc &) {
    return nullptr;
  }
}
