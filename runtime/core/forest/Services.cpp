//===- Services.cpp - Forests for callers and compiled code ---------------===//

#include "trigon/runtime/core/Context.h"
#include "trigon/runtime/core/Values.h"
#include "trigon/runtime/core/forest/Forest.h"

#include <algorithm>
#include <bit>

using namespace trigon::runtime;

//===----------------------------------------------------------------------===//
// For callers
//===----------------------------------------------------------------------===//

TrigonStatus trigon_forest_create(TrigonContext *context,
                                  const TrigonModel *model,
                                  TrigonForest **forest) {
  *forest = nullptr;
  context->error = {};
  context->failed = false;
  return context->guard(
      [&] { *forest = new TrigonForest{std::make_shared<Forest>(*model)}; });
}

void trigon_forest_destroy(TrigonForest *forest) { delete forest; }

TrigonValue trigon_forest_value(const TrigonForest *forest) {
  return {{const_cast<TrigonForest *>(forest),
           {TRIGON_DEVICE_CPU, 0},
           0,
           {TRIGON_HANDLE, forestHandle.bits, 1}}};
}

void trigon_forest_view(const TrigonForest *held, TrigonForestView *view) {
  Forest &forest = *held->forest;
  std::lock_guard lock(forest.mutex);
  *view = {forest.facts[TRIGON_FEATURES],
           forest.facts[TRIGON_OUTPUTS],
           forest.facts[TRIGON_TREES],
           forest.facts[TRIGON_ROUNDS],
           std::ssize(forest.splits) + std::ssize(forest.leafIds),
           forest.countBytes()};
}

//===----------------------------------------------------------------------===//
// For compiled code
//===----------------------------------------------------------------------===//

int64_t trigon::runtime::passForest(TrigonContext &context,
                                    const TrigonTensor &tensor) {
  const std::shared_ptr<Forest> &forest =
      static_cast<TrigonForest *>(tensor.data)->forest;
  return std::bit_cast<int64_t>(
      hold(context, forest, static_cast<ForestHandle *>(forest.get())));
}

static Forest &unwrap(void *handle) {
  return static_cast<Forest &>(*static_cast<ForestHandle *>(handle));
}

void *trigon_rt_lay_out(TrigonContext *context, void *handle, int64_t layout,
                        int64_t keyBytes, int64_t kept) {
  void *result = nullptr;
  context->guard([&] {
    Forest &forest = unwrap(handle);
    std::lock_guard lock(forest.mutex);
    result = hold(*context, forest.shared_from_this(),
                  &forest.layOut(static_cast<TrigonForestLayout>(layout),
                                 keyBytes, kept));
  });
  return result;
}

void *trigon_rt_open(TrigonContext *context, void *handle, int64_t strategy) {
  auto &layout = *static_cast<ForestLayout *>(handle);
  if (strategy < TRIGON_DIRECT)
    return layout.bytes->address();
  void *result = nullptr;
  context->guard([&] {
    Forest &forest = *layout.forest;
    if (std::string misfit =
            GpuShape(forest, layout.keyBytes)
                .explainMisfit(static_cast<TrigonStrategy>(strategy));
        !misfit.empty())
      fail(TRIGON_VARIANT_ERROR, misfit);
    std::lock_guard lock(forest.mutex);
    result = placeOnTarget(*context, layout.bytes, forest.uploaded);
  });
  return result;
}

int64_t trigon_rt_count_trees(TrigonContext *, void *layout, int64_t rounds) {
  const Forest &forest = *static_cast<ForestLayout *>(layout)->forest;
  return forest.roundOffsets[std::clamp<int64_t>(rounds, 0,
                                                 forest.facts[TRIGON_ROUNDS])];
}

int64_t trigon_rt_advise(TrigonContext *context, void *forest, int64_t rows,
                         int64_t keyBytes, int64_t wanted) {
  Device *device = context->call->place.device.get();
  if (wanted >= 0 && (!device || GpuShape(unwrap(forest), keyBytes)
                                     .explainMisfit(static_cast<TrigonStrategy>(
                                         TRIGON_DIRECT + wanted))
                                     .empty()))
    return wanted;
  return device ? chooseForGpu(unwrap(forest), rows, keyBytes, *device) -
                      TRIGON_DIRECT
                : chooseForCpu(unwrap(forest), rows);
}

double *trigon_rt_rates(TrigonContext *context) {
  return context->call->place.device->rates.data();
}

double trigon_rt_clock(TrigonContext *context) {
  double time = 0;
  context->guard([&] { time = context->call->place.device->readClock(); });
  return time;
}
