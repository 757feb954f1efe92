//===- Rates.cpp - Times a GPU's reads, for Tahoe's model -----------------===//

#include "trigon/codegen/gpu/forest/Forests.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cuda;

/// A table of a forest's size, which the second level of cache holds.
constexpr int64_t kBlockWords = 4096;
/// Enough on a large device to dwarf a launch, and few on the simulator.
constexpr int64_t kMostPasses = 128;

static void readAll(KernelBuilder &b, TrigonRate rate, const Ptr &table,
                    const Ptr &sink, const Val &blocks, const Val &passes) {
  launch(b, {"read", blocks}, [&](const Thread &thread) {
    Ptr source = table;
    if (rate == TRIGON_SHARED) {
      source = thread.shared(b.i32, kBlockWords);
      b.forRange(thread.inBlock, kBlockWords, thread.threads,
                 [&](Val word) { source.store(word, table[word]); });
      thread.syncBlock();
    }
    Var total = b.var(0, b.i32);
    b.forRange(0, passes, [&](Val pass) {
      Val other =
          rate == TRIGON_SHARED ? Val(0) : (thread.block + pass) % blocks;
      b.forRange(thread.inBlock, kBlockWords, thread.threads, [&](Val word) {
        Val spread =
            rate == TRIGON_SCATTERED ? word * 67 : word + pass * kWarpSize;
        total += source[other * kBlockWords + (spread & (kBlockWords - 1))];
      });
    });
    sink.store(thread.inGrid(), total);
  });
}

void cuda::measureRates(KernelBuilder &b) {
  Ptr rates(b.callRuntime("trigon_rt_rates", b.pointer), b.f64);
  b.ifThen(rates[int64_t{TRIGON_SHARED}] == 0, [&] {
    Val blocks = b.workers() * 4, passes = min(b.workers(), kMostPasses);
    Ptr table = allocate(b, b.i32, {blocks, kBlockWords});
    Ptr sink = allocate(b, b.i32, {blocks, kBlockThreads});
    launchEach(b, "clear", blocks * kBlockWords,
               [&](Val word) { table.store(word, 0); });
    Val words = (blocks * passes * kBlockWords).to(b.i64).to(b.f64);
    for (TrigonRate rate :
         {TRIGON_COALESCED, TRIGON_SCATTERED, TRIGON_SHARED}) {
      // The first turn loads the kernel, and the second times a bare launch.
      Var bare = b.var(0, b.f64), time = b.var(0, b.f64);
      b.forRange(0, 3, [&](Val turn) {
        Val start = b.callRuntime("trigon_rt_clock", b.f64);
        readAll(b, rate, table, sink, blocks, select(turn == 2, passes, 0));
        bare = time;
        time = b.callRuntime("trigon_rt_clock", b.f64) - start;
      });
      rates.store(int64_t{rate}, max(time - bare, time * 0.25) / words);
    }
  });
}
