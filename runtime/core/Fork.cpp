//===- Fork.cpp - Surviving fork ------------------------------------------===//

#include "trigon/runtime/core/Fork.h"

#include <pthread.h>

namespace trigon::runtime {

static std::mutex mutex;
static uint64_t generation = 0;

[[gnu::constructor]] static void watchForks() {
  pthread_atfork([] { mutex.lock(); }, [] { mutex.unlock(); },
                 [] {
                   ++generation;
                   mutex.unlock();
                 });
}

std::mutex &processMutex() { return mutex; }
uint64_t forkGeneration() { return generation; }

} // namespace trigon::runtime
