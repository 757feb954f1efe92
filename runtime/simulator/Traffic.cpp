//===- Traffic.cpp - Counting a warp's memory requests --------------------===//

#include "trigon/runtime/simulator/Traffic.h"

#include <bit>
#include <span>

namespace trigon::simulator {

constexpr uint32_t sectorBytes = 32, banks = 32;

namespace {
/// The distinct pieces of memory that some lanes of a request touch.
class Pieces {
public:
  Pieces(std::span<const uint64_t> addresses, uint32_t lanes,
         uint32_t pieceBytes) {
    uint64_t highest = 0;
    for (; lanes != 0; lanes &= lanes - 1) {
      uint64_t piece = addresses[std::countr_zero(lanes)] / pieceBytes;
      // Addresses mostly repeat or ascend, and then need no search.
      if (count == 0 || piece > highest ||
          (piece != highest && std::find(begin(), end(), piece) == end()))
        pieces[count++] = piece;
      highest = std::max(highest, piece);
    }
  }

  const uint64_t *begin() const { return pieces.data(); }
  const uint64_t *end() const { return pieces.data() + count; }

private:
  std::array<uint64_t, warpSize> pieces;
  size_t count = 0;
};
} // namespace

int64_t Traffic::countSectors(const Request &request) {
  return std::ranges::distance(
      Pieces(request.addresses, request.lanes, sectorBytes));
}

int64_t Traffic::countBankConflicts(const Request &request) {
  // Wider accesses are served half or a quarter of a warp at a time.
  uint32_t phaseLanes =
      warpSize * wordBytes / std::max(request.bytes, wordBytes);
  uint32_t phaseMask = ~0U >> (warpSize - phaseLanes);
  int64_t conflicts = 0;
  for (uint32_t first = 0; first < warpSize; first += phaseLanes) {
    std::array<uint8_t, banks> words{};
    uint8_t passes = 1;
    for (uint64_t word : Pieces(request.addresses,
                                request.lanes & phaseMask << first, wordBytes))
      passes = std::max(passes, ++words[word % banks]);
    conflicts += passes - 1;
  }
  return conflicts;
}

void Traffic::open(uint32_t site, uint32_t bytes, bool shared) {
  if (used == requests.size())
    requests.emplace_back();
  Request &request = requests[used];
  request.site = site;
  request.bytes = bytes;
  request.lanes = 0;
  request.shared = shared;
  sites[site].requests.push_back(used++);
}

void Traffic::issue() {
  for (const Request &request : std::span(requests).first(used)) {
    sites[request.site].requests.clear();
    totals.activeLanes += std::popcount(request.lanes);
    if (request.shared) {
      ++totals.sharedRequests;
      totals.bankConflicts += countBankConflicts(request);
    } else {
      ++totals.globalRequests;
      totals.globalSectors += countSectors(request);
      totals.globalBytes +=
          request.bytes * std::ranges::distance(Pieces(
                              request.addresses, request.lanes, request.bytes));
    }
  }
  used = 0;
}

void Traffic::addTo(runtime::Counters &counters) const {
  counters["global_requests"] += totals.globalRequests;
  counters["global_sectors"] += totals.globalSectors;
  counters["global_bytes"] += totals.globalBytes;
  counters["shared_requests"] += totals.sharedRequests;
  counters["shared_bank_conflicts"] += totals.bankConflicts;
  counters["global_atomics"] += totals.globalAtomics;
  counters["shared_atomics"] += totals.sharedAtomics;
  counters["active_lanes"] += totals.activeLanes;
  counters["idle_lanes"] +=
      ((totals.globalRequests + totals.sharedRequests) * warpSize) -
      totals.activeLanes;
}

} // namespace trigon::simulator
