//===- Prepared.cpp - What a binder leaves for later calls ----------------===//
//
// The host's memory, and a GPU's, is the same for every context. But each
// context simulates a GPU of its own, so for `cuda-sim` the arrays are kept on
// the host, and each call finds a copy on its device.
//
//===----------------------------------------------------------------------===//

#include "trigon/runtime/core/Prepared.h"

#include <algorithm>
#include <bit>

using namespace trigon::runtime;

/// The buffer of the call that starts at `address`; null if it is borrowed.
static Buffer *findBuffer(Call &call, const void *address) {
  if (CountedArray *counted = call.find(address))
    return &counted->buffer;
  auto staged = std::ranges::find(call.staged, address, &Buffer::address);
  return staged == call.staged.end() ? nullptr : &*staged;
}

TrigonPrepared::TrigonPrepared(TrigonContext &context, const int64_t *results,
                               const TrigonPrepared *earlier)
    : layout(*context.report.signature->makes),
      target(context.report.signature->target),
      words(results, results + layout.size()) {
  Call &call = *context.call;
  if (earlier)
    objects = earlier->objects;
  for (const CountedArray &counted : call.arrays)
    if (counted.object)
      objects.push_back(counted.object);
  for (size_t word = 0; word < words.size(); ++word) {
    int64_t address = words[word];
    auto isHere = [&](const std::shared_ptr<const void> &object) {
      return std::bit_cast<int64_t>(object.get()) == address;
    };
    if (!layout[word] || address == 0 || arrays.contains(address) ||
        std::ranges::any_of(objects, isHere))
      continue;
    Buffer *buffer = findBuffer(call, std::bit_cast<void *>(address));
    if (!buffer) {
      // Otherwise the caller has lent it.
      if (earlier && earlier->arrays.contains(address))
        arrays[address] = earlier->arrays.at(address);
    } else if (target == TargetKind::CudaSim) {
      Buffer image = context.hostPool->allocate(buffer->size());
      call.place.device->download(image.address(), buffer->address(),
                                  image.size());
      arrays[address] = std::make_shared<Buffer>(std::move(image));
    } else {
      arrays[address] = std::make_shared<Buffer>(std::move(*buffer));
    }
  }
}

void TrigonPrepared::pass(TrigonContext &context, int64_t *frame) const {
  std::ranges::copy(words, frame);
  if (target != TargetKind::CudaSim)
    return;
  Call &call = *context.call;
  for (const auto &[address, image] : arrays) {
    void *copy =
        call.staged.emplace_back(call.place.pool->allocate(image->size()))
            .address();
    call.place.device->upload(copy, image->address(), image->size());
    for (size_t word = 0; word < words.size(); ++word)
      if (layout[word] && words[word] == address)
        frame[word] = std::bit_cast<int64_t>(copy);
  }
}

void trigon_unprepare(TrigonFunction *function) {
  delete std::exchange(function->prepared, nullptr);
}
