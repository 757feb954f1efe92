//===- Held.cpp - Graphs and forests, as a call holds them ----------------===//

#include "trigon/runtime/core/Held.h"
#include "trigon/runtime/core/Context.h"

using namespace trigon;

void *runtime::hold(TrigonContext &context, std::shared_ptr<const void> owner,
                    void *handle) {
  if (CountedArray *counted = context.call->find(handle))
    ++counted->references;
  else
    context.call->arrays.push_back({.object = {std::move(owner), handle}});
  return handle;
}

std::shared_ptr<runtime::Pool> runtime::createClosedPool() {
  auto pool = std::make_shared<Pool>(hostMemory());
  pool->close();
  return pool;
}

void *runtime::placeOnTarget(TrigonContext &context,
                             const std::shared_ptr<Buffer> &array,
                             Uploads &uploads) {
  Call &call = *context.call;
  Device *device = call.place.device.get();
  if (!device)
    return array->address();
  // A simulated GPU is one context's own, so its copies end with the call.
  bool isReal = context.report.signature->target == TargetKind::Cuda;
  Buffer &kept =
      isReal ? uploads[{device->ordinal(), array}] : call.uploaded[array];
  if (!kept.address()) {
    Buffer copy = call.place.pool->allocate(array->size());
    device->upload(copy.address(), array->address(), array->size());
    // Another call may read it on another stream.
    device->synchronize();
    kept = std::move(copy);
  }
  return kept.address();
}
