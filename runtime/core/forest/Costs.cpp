//===- Costs.cpp - Which strategy is the fastest --------------------------===//

#include "trigon/runtime/core/forest/Forest.h"

#include <algorithm>
#include <cmath>

using namespace trigon::runtime;

TrigonStrategy trigon::runtime::chooseForCpu(const Forest &forest,
                                             int64_t count) {
  // In nanoseconds, as measured on Zen 3.
  constexpr double perTest = 4, perLookUp = 0.35, perByte = 1.5, perStep = 1.1,
                   perWalk = 1.5;
  auto rows = static_cast<double>(count);
  auto trees = static_cast<double>(forest.trees.size());
  auto splits = static_cast<double>(forest.splits.size());
  auto width = static_cast<double>(forest.facts[TRIGON_LEAF_WIDTH]);
  double bytes = static_cast<double>(forest.facts[TRIGON_COLUMNS]) +
                 (static_cast<double>(forest.distinctSets) / 24) +
                 (splits / 4096);
  double pieces = trees + (splits / 160);
  double ranked =
      (std::ceil(rows / int{TRIGON_RANKED_ROWS}) * splits * perTest) +
      (rows * ((bytes * perByte) + (pieces * width * perLookUp)));
  double keys = std::min(static_cast<double>(forest.facts[TRIGON_COLUMNS]),
                         forest.expectedSteps);
  double walk = rows * ((keys * perByte) + (forest.expectedSteps * perStep) +
                        (trees * (perWalk + (width * perLookUp))));
  return ranked < walk ? TRIGON_RANKED : TRIGON_WALK;
}

/// Tahoe's model of the words that each strategy reads, with the share of the
/// device that its threads can fill.
TrigonStrategy trigon::runtime::chooseForGpu(const Forest &forest,
                                             int64_t count, int64_t keyBytes,
                                             Device &device) {
  constexpr double blockThreads = 256, residentThreads = 1024, wordBytes = 4;
  GpuShape shape(forest, keyBytes);
  auto [coalesced, scattered, shared] = device.rates;
  auto rows = static_cast<double>(count);
  auto trees = static_cast<double>(forest.trees.size());
  double steps = forest.expectedSteps + trees;
  double nodes = steps * (shape.listsChildren ? 3 : 2);
  // A warp's paths stay together for the first few levels.
  double together = 3 * trees / std::max({steps, 3 * trees, 1.0});
  double divergent = (together * coalesced) + ((1 - together) * scattered);
  double row = static_cast<double>(shape.rowBytes) / wordBytes;
  double whole = static_cast<double>(shape.totalSize * shape.nodeBytes);
  double slices =
      std::max(std::ceil(whole / int{TRIGON_SHARED_FOREST_BYTES}), 1.0);
  double capacity =
      residentThreads * static_cast<double>(device.multiprocessors());
  double tiles =
      std::min(std::ceil(rows / blockThreads), capacity / blockThreads);

  double inShared = (rows * ((2 * nodes * shared) + (steps * divergent))) +
                    (tiles * whole / wordBytes * (coalesced + shared));
  struct Estimate {
    TrigonStrategy strategy;
    double time, threads;
  };
  Estimate estimates[] = {
      {TRIGON_DIRECT, rows * (nodes + steps) * divergent, rows},
      {TRIGON_SHARED_DATA,
       rows * ((row * (coalesced + shared)) + (steps * shared) +
               (nodes * divergent) + (blockThreads * shared)),
       rows * std::min(trees, blockThreads)},
      {TRIGON_SHARED_FOREST, inShared, rows},
      {TRIGON_SPLIT_FOREST, inShared + (rows * slices * 4 * coalesced),
       rows * slices}};
  return std::ranges::min(estimates, {},
                          [&](const Estimate &each) {
                            return shape.explainMisfit(each.strategy).empty()
                                       ? each.time / std::clamp(each.threads,
                                                                1.0, capacity)
                                       : HUGE_VAL;
                          })
      .strategy;
}
