//===- Multiprocessor.cpp - Runs one block at a time, on fibers -----------===//
//
// Each lane of a warp runs until it must meet others. A meeting completes when
// all of its lanes have come, and the block's barrier when no warp can go on.
//
//===----------------------------------------------------------------------===//

#include "trigon/runtime/simulator/Multiprocessor.h"
#include "trigon/runtime/simulator/TensorCore.h"

#include <bit>
#include <cstring>
#include <sys/mman.h>
#include <unistd.h>

namespace trigon::simulator {

using boost::context::detail::jump_fcontext;
using boost::context::detail::make_fcontext;

static uint32_t allLanes(size_t count) { return ~0U >> (warpSize - count); }

/// Whether all threads must come to the very same instruction.
static bool isAligned(Meeting meeting) {
  return meeting == Meeting::BlockBarrier || meeting == Meeting::MatrixProduct;
}

Multiprocessor::Multiprocessor()
    : sharedHistories(maxSharedBytes / wordBytes) {}

Multiprocessor::~Multiprocessor() {
  for (Thread &thread : threads)
    if (thread.stack)
      munmap(thread.stack, stackBytes);
}

void Multiprocessor::start(Thread &thread, uint32_t number, uint32_t block) {
  if (!thread.stack) {
    void *stack =
        mmap(nullptr, stackBytes, PROT_READ | PROT_WRITE,
             MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE | MAP_STACK, -1, 0);
    if (stack == MAP_FAILED) {
      defect = "the simulator has no memory left for a thread's stack";
      return;
    }
    mprotect(stack, getpagesize(), PROT_NONE);
    thread.stack = static_cast<char *>(stack);
    static_cast<SimulatedThread &>(thread) = hooks();
    thread.owner = this;
  }
  thread.thread = number;
  thread.block = block;
  thread.threads = launch->threads;
  thread.blocks = launch->blocks;
  thread.state = State::Ready;
  thread.copies.clear();
  // Stagger the stacks, or their tops would all share a few cache sets.
  size_t usable = stackBytes - (size_t{number % 64} * 576);
  thread.context = make_fcontext(thread.stack + usable, usable, threadMain);
}

std::string Multiprocessor::run(Launch &current, uint32_t block) {
  launch = &current;
  defect.clear();
  fenced = false;
  clock.start(current.firstSerial + block);
  std::memset(shared.data(), garbage, current.kernel.sharedBytes);
  threads.resize(std::max<size_t>(threads.size(), current.threads));
  std::span<Thread> all = std::span(threads).first(current.threads);
  for (uint32_t number = 0; number < all.size(); ++number)
    start(all[number], number, block);
  warpRequests.assign((all.size() + warpSize - 1) / warpSize, 0);

  while (defect.empty() && !current.cancelled && !current.stopped) {
    bool moving = false;
    for (size_t first = 0; first < all.size() && defect.empty();
         first += warpSize)
      moving |= advanceWarp(
          all.subspan(first, std::min<size_t>(warpSize, all.size() - first)));
    if (!moving && defect.empty() && !completeBarrier(all))
      break;
  }
  return defect;
}

/// Gives each ready lane a turn, and says whether any is ready for another.
bool Multiprocessor::advanceWarp(std::span<Thread> warp) {
  for (Thread &thread : warp) {
    if (thread.state != State::Ready || !defect.empty())
      continue;
    traffic.startLane(thread.thread % warpSize);
    accessesLeft = accessesPerTurn;
    thread.context = jump_fcontext(thread.context, &thread).fctx;
  }
  int64_t before = traffic.getGlobalRequests();
  traffic.issue();
  int64_t &requests = warpRequests[warp.front().thread / warpSize];
  requests += traffic.getGlobalRequests() - before;
  longestWarp = std::max(longestWarp, requests);
  bool moving = false;
  for (Thread &thread : warp)
    moving |= thread.state == State::Ready ||
              (thread.state == State::Waiting &&
               thread.meeting != Meeting::BlockBarrier &&
               completeMeeting(warp, thread));
  return moving;
}

bool Multiprocessor::Thread::meets(const Thread &other) const {
  return state == State::Waiting && meeting == other.meeting &&
         (isAligned(meeting) ? site == other.site : mask == other.mask);
}

bool Multiprocessor::completeMeeting(std::span<Thread> warp,
                                     const Thread &first) {
  uint32_t members = first.mask & allLanes(warp.size());
  uint32_t ballot = 0;
  for (uint32_t rest = members; rest != 0; rest &= rest - 1) {
    const Thread &member = warp[std::countr_zero(rest)];
    if (!member.meets(first))
      return false;
    ballot |= member.value != 0 ? rest & -rest : 0;
  }
  for (uint32_t rest = members; rest != 0; rest &= rest - 1) {
    Thread &member = warp[std::countr_zero(rest)];
    member.result =
        member.meeting == Meeting::Ballot ? ballot : resultOf(warp, member);
    member.state = State::Ready;
  }
  if (first.meeting == Meeting::MatrixProduct)
    completeProduct(warp);
  else if (members == allLanes(warp.size()))
    clock.joinWarp(first.thread / warpSize);
  else
    clock.joinLanes(first.thread / warpSize, members);
  return true;
}

/// It orders no access to memory, so the clock does not hear of it.
void Multiprocessor::completeProduct(std::span<Thread> warp) const {
  std::array<Fragments *, warpSize> lanes;
  std::ranges::transform(warp, lanes.begin(), &Thread::fragments);
  multiplyFragments(lanes, launch->hasFaultyTensorCores);
}

/// As the PTX manual defines match.any.sync and shfl.sync.
uint64_t Multiprocessor::resultOf(std::span<const Thread> warp,
                                  const Thread &thread) {
  uint32_t members = thread.mask & allLanes(warp.size());
  int self = static_cast<int>(thread.thread % warpSize);
  int operand = static_cast<int>(thread.lane % warpSize);
  int segment = static_cast<int>((thread.clamp >> 8) % warpSize);
  int bound =
      (self & segment) | (static_cast<int>(thread.clamp % warpSize) & ~segment);
  int source = self;
  switch (thread.meeting) {
  case Meeting::ShuffleIndex:
    source = (self & segment) | (operand & ~segment);
    break;
  case Meeting::ShuffleUp:
    source = self - operand;
    break;
  case Meeting::ShuffleDown:
    source = self + operand;
    break;
  case Meeting::ShuffleXor:
    source = self ^ operand;
    break;
  case Meeting::MatchAny: {
    uint32_t equal = 0;
    for (uint32_t lane = 0; lane < warp.size(); ++lane)
      equal |= static_cast<uint32_t>(warp[lane].value == thread.value) << lane;
    return equal & members;
  }
  default:
    return 0;
  }
  if (thread.meeting == Meeting::ShuffleUp ? source < bound : source > bound)
    return thread.value;
  constexpr uint32_t undefined = garbage * 0x01010101U;
  return uint64_t{1} << 32 |
         (members >> source & 1 ? warp[source].value : undefined);
}

std::string Multiprocessor::describe(const Thread &thread) {
  constexpr std::array names{
      "block barrier", "warp barrier",      "vote",
      "match",         "shuffle",           "shuffle up",
      "shuffle down",  "butterfly shuffle", "matrix product"};
  if (thread.state == State::Exited)
    return "has exited";
  const char *name = names[static_cast<size_t>(thread.meeting)];
  if (isAligned(thread.meeting))
    return runtime::concat("waits at ", name, " ", thread.site);
  return runtime::concat("waits at a ", name, " with mask 0x", std::hex,
                         thread.mask);
}

/// Called when no thread can move. Says whether they can afterwards.
bool Multiprocessor::completeBarrier(std::span<Thread> block) {
  auto first = std::ranges::find(block, State::Waiting, &Thread::state);
  if (first == block.end())
    return false;
  bool atBarrier = first->meeting == Meeting::BlockBarrier;
  uint64_t count = 0;
  for (const Thread &other : block) {
    bool awaited =
        atBarrier || (other.thread / warpSize == first->thread / warpSize &&
                      (first->mask >> other.thread % warpSize & 1));
    if (awaited && !other.meets(*first)) {
      note(*first, atBarrier ? "divergent barrier" : "divergent collective",
           ": it ", describe(*first), ", but thread ", other.thread, " ",
           describe(other));
      return false;
    }
    count += other.value != 0;
  }
  for (Thread &thread : block) {
    thread.result = count;
    thread.state = State::Ready;
  }
  clock.joinBlock();
  return true;
}

} // namespace trigon::simulator
