//===- Hooks.cpp - What a kernel's thread calls, on its own stack ---------===//

#include "trigon/runtime/simulator/Multiprocessor.h"

#include <bit>
#include <cstdlib>
#include <cstring>

namespace trigon::simulator {

using boost::context::detail::jump_fcontext;

/// The most that one instruction of a GPU moves.
constexpr uint32_t widestAccess = 16;

void Multiprocessor::threadMain(boost::context::detail::transfer_t from) {
  Thread &thread = *static_cast<Thread *>(from.data);
  Multiprocessor &self = *thread.owner;
  self.scheduler = from.fctx;
  std::array<void *, 2> arguments{static_cast<SimulatedThread *>(&thread),
                                  static_cast<void *>(self.launch->arguments)};
  self.launch->kernel.simulate(arguments.data());
  thread.state = State::Exited;
  if (!thread.copies.empty())
    self.note(thread, "exits without awaiting its asynchronous copies");
  self.abandon();
}

void Multiprocessor::suspend() {
  scheduler = jump_fcontext(scheduler, nullptr).fctx;
}

SimulatedThread Multiprocessor::hooks() {
  SimulatedThread hooks = {};
  hooks.enter = [](SimulatedThread *caller, uint32_t leastThreads,
                   uint32_t mostThreads, uint64_t localBytes) {
    Thread &thread = *static_cast<Thread *>(caller);
    Multiprocessor &self = *thread.owner;
    if (thread.threads < leastThreads || thread.threads > mostThreads)
      self.note(thread, "launched with ", thread.threads,
                " threads a block, but compiled for ", leastThreads, " to ",
                mostThreads);
    else if (localBytes > maxLocalBytes)
      self.note(thread, "needs ", localBytes,
                " bytes of local memory; a GPU gives ", maxLocalBytes);
    else
      return;
    self.abandon();
  };
  hooks.access = [](SimulatedThread *caller, uint64_t address, uint64_t bytes,
                    uint32_t alignment, uint32_t flags, uint32_t site) {
    Thread &thread = *static_cast<Thread *>(caller);
    return thread.owner->access(thread, address, bytes, alignment, flags, site);
  };
  hooks.meet = [](SimulatedThread *caller, uint32_t meeting, uint32_t site,
                  uint32_t mask, uint32_t value, uint32_t lane,
                  uint32_t clamp) {
    Thread &thread = *static_cast<Thread *>(caller);
    thread.state = State::Waiting;
    thread.meeting = static_cast<Meeting>(meeting);
    thread.site = site;
    thread.mask = mask;
    thread.value = value;
    thread.lane = lane;
    thread.clamp = clamp;
    if (!(mask >> thread.thread % warpSize & 1))
      thread.owner->note(thread, "divergent collective: it ", describe(thread),
                         ", which leaves out its own lane");
    thread.owner->suspend();
    return thread.result;
  };
  hooks.multiply = [](SimulatedThread *caller, uint32_t site,
                      Fragments *fragments) {
    Thread &thread = *static_cast<Thread *>(caller);
    if ((thread.thread | (warpSize - 1)) >= thread.threads) {
      thread.owner->note(thread, "a matrix product needs a whole warp");
      thread.owner->abandon();
    }
    thread.fragments = fragments;
    thread.meet(caller, static_cast<uint32_t>(Meeting::MatrixProduct), site,
                ~0U, 0, 0, 0);
  };
  hooks.startCopy = [](SimulatedThread *caller, uint64_t to, uint64_t from,
                       uint32_t site) {
    Thread &thread = *static_cast<Thread *>(caller);
    thread.owner->startCopy(thread, to, from, site);
  };
  hooks.awaitCopies = [](SimulatedThread *caller) {
    Thread &thread = *static_cast<Thread *>(caller);
    thread.owner->awaitCopies(thread);
  };
  hooks.fence = [](SimulatedThread *caller) {
    Multiprocessor &self = *static_cast<Thread *>(caller)->owner;
    self.fenced = true;
    self.launch->fenced = true;
  };
  hooks.trap = [](SimulatedThread *caller) {
    Thread &thread = *static_cast<Thread *>(caller);
    thread.owner->note(thread, "reached a trap");
    thread.owner->abandon();
  };
  return hooks;
}

void *Multiprocessor::access(Thread &thread, uint64_t address, uint64_t bytes,
                             uint32_t alignment, uint32_t flags,
                             uint32_t site) {
  if (bytes == 0 ||
      address - std::bit_cast<uint64_t>(thread.stack) < stackBytes)
    return std::bit_cast<void *>(address);
  if (--accessesLeft < 0)
    suspend();

  const char *action = flags & Writes ? "write" : "read";
  SharedAddress inShared{address};
  bool isShared = inShared.isValid();
  char *host = nullptr;
  int64_t offset = 0;
  History *histories = nullptr;
  if (isShared) {
    if (!GlobalMemory::isWithin(inShared.offset(), bytes, inShared.size())) {
      note(thread, "out-of-bounds ", action, " of ", bytes, " bytes at offset ",
           inShared.offset(), " of a shared array of ", inShared.size(),
           " bytes");
      abandon();
    }
    address = offset = inShared.start() + inShared.offset();
    host = shared.data() + offset;
    histories = fenced ? nullptr : sharedHistories.data();
  } else {
    const GlobalMemory &memory = launch->memory;
    host = memory.resolve(address, bytes);
    if (!host) {
      note(thread, memory.describeStray(address, bytes, action));
      abandon();
    }
    offset = GlobalMemory::offsetOf(address);
    histories = launch->fenced ? nullptr : memory.arrayOf(address)->histories;
  }

  // The backend splits an access into the widest pieces that it believes to be
  // aligned, and the hardware faults on a piece that is not.
  auto width = static_cast<uint32_t>(
      std::min<uint64_t>({alignment, widestAccess, std::bit_floor(bytes)}));
  if ((offset & (width - 1)) != 0) {
    note(thread, "misaligned ", action, " of ", bytes, " bytes at offset ",
         offset, isShared ? " of shared memory" : " of a global array",
         ", which is no multiple of ", width);
    abandon();
  }
  for (uint64_t done = 0; done < bytes; done += width)
    traffic.add(site, address + done, width, isShared);
  if (flags == (Atomic | Writes))
    traffic.addAtomic(isShared);
  if (histories && !clock.hasRunOut())
    watch(thread, histories, offset, bytes, flags, isShared);
  return host;
}

/// A copy may land at any time until it is awaited. So it counts as a write at
/// both ends of that time, and leaves garbage in between.
void Multiprocessor::startCopy(Thread &thread, uint64_t to, uint64_t from,
                               uint32_t site) {
  Copy copy;
  constexpr uint32_t bytes = sizeof copy.bytes;
  std::memcpy(copy.bytes.data(), access(thread, from, bytes, bytes, 0, site),
              bytes);
  void *target = access(thread, to, bytes, bytes, Writes, site + 1);
  std::memset(target, garbage, bytes);
  copy.offset = static_cast<char *>(target) - shared.data();
  thread.copies.push_back(copy);
}

void Multiprocessor::awaitCopies(Thread &thread) {
  for (const auto &[offset, bytes] : thread.copies) {
    if (!fenced && !clock.hasRunOut())
      watch(thread, sharedHistories.data(), offset, bytes.size(), Writes,
            /*shared=*/true);
    std::ranges::copy(bytes, shared.begin() + offset);
  }
  thread.copies.clear();
}

void Multiprocessor::watch(Thread &thread, History *histories, int64_t offset,
                           uint64_t bytes, uint32_t flags, bool isShared) {
  uint32_t firstRival = launch->firstSerial + (isShared ? thread.block : 0);
  for (uint64_t at = offset, end = at + bytes; at < end;) {
    uint64_t count = std::min(wordBytes - (at % wordBytes), end - at);
    Stamp stamp = clock.stamp(
        thread.thread, ((1U << count) - 1) << at % wordBytes, flags & Atomic);
    if (Race race = clock.record(histories[at / wordBytes], stamp,
                                 flags & Writes, firstRival)) {
      noteRace(thread, race, static_cast<int64_t>(at), flags & Writes,
               isShared);
      abandon();
    }
    at += count;
  }
}

void Multiprocessor::noteRace(Thread &thread, Race race, int64_t offset,
                              bool writes, bool isShared) {
  note(thread, isShared ? "shared" : "global", "-memory race: it ",
       writes ? "writes" : "reads", " offset ", offset, ", which block ",
       race.earlier.serial - launch->firstSerial, ", thread ",
       uint64_t{race.earlier.thread}, race.wrote ? " wrote" : " read",
       " with no barrier between");
}

} // namespace trigon::simulator
