//===- Traffic.h - Counting a warp's memory requests ------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_SIMULATOR_TRAFFIC_H
#define TRIGON_RUNTIME_SIMULATOR_TRAFFIC_H

#include "trigon/runtime/core/Device.h"
#include "trigon/runtime/simulator/Races.h"

#include <vector>

namespace trigon::simulator {

/// Lanes run one after another here. This puts together again the accesses that
/// a GPU would issue as one request: each lane's n-th of the same instruction.
class Traffic {
public:
  void startLane(uint32_t number) {
    lane = number;
    ++turn;
  }

  /// An aligned access of at most 16 bytes.
  void add(uint32_t number, uint64_t address, uint32_t bytes, bool shared) {
    if (number >= sites.size())
      sites.resize(number + 1);
    Site &site = sites[number];
    if (std::exchange(site.turn, turn) != turn)
      site.next = 0;
    if (site.next == site.requests.size())
      open(number, bytes, shared);
    Request &request = requests[site.requests[site.next++]];
    request.lanes |= 1U << lane;
    request.addresses[lane] = address;
  }

  void addAtomic(bool shared) {
    ++(shared ? totals.sharedAtomics : totals.globalAtomics);
  }

  /// Counts the requests gathered so far, once every lane has had its turn.
  void issue();

  void addTo(runtime::Counters &counters) const;
  void reset() { totals = {}; }
  int64_t getGlobalRequests() const { return totals.globalRequests; }

private:
  struct Request {
    uint32_t site, bytes, lanes;
    bool shared;
    std::array<uint64_t, warpSize> addresses;
  };
  struct Site {
    uint64_t turn = 0;
    size_t next = 0;
    std::vector<uint32_t> requests;
  };
  struct Totals {
    int64_t globalRequests, globalSectors, globalBytes, sharedRequests,
        bankConflicts, activeLanes, globalAtomics, sharedAtomics;
  };

  void open(uint32_t site, uint32_t bytes, bool shared);
  static int64_t countSectors(const Request &request);
  static int64_t countBankConflicts(const Request &request);

  std::vector<Site> sites;
  /// The first `used` are open.
  std::vector<Request> requests;
  uint32_t used = 0, lane = 0;
  uint64_t turn = 0;
  Totals totals = {};
};

} // namespace trigon::simulator

#endif // TRIGON_RUNTIME_SIMULATOR_TRAFFIC_H
