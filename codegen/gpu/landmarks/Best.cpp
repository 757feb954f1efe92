//===- Best.cpp - The k best of each query --------------------------------===//
//
// The leader of each team keeps its query's list, with the worst entry on top.
// The list starts full of fillers that lose to any entry, so it has no size to
// track, and its top is always a sound limit.
//
// A short list is a sorted chain of registers. A longer one is a heap, in
// shared memory while that has room, and else in global memory. Heaps are
// interleaved, so the lanes meet no bank conflict, and share sectors near the
// top.
//
// The full filter updates the list at each entry. The partial filter appends
// entries to a pile, behind a frozen limit. Only when a pile is full, or at the
// end, do the lanes make heaps of their first k, in linear time, and pass the
// rest through them.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/Merge.h"
#include "trigon/codegen/gpu/landmarks/Sink.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace trigon::cuda {
namespace {

/// An update of a chain touches every link, so a heap soon does less. More
/// links would also spill on an A100.
constexpr int64_t kChainEntries = 4;
/// A thread's heap in shared memory. An A100 has room for 12 warps with this.
constexpr int64_t kSharedBytes = 256;
/// From this k for each coordinate, updates cost more than distances.
constexpr int64_t kPartialRatio = 8;
constexpr int64_t kFiller = INT32_MAX;

class EntryVar {
public:
  explicit EntryVar(const Candidate &entry)
      : value(entry.value.getBuilder().var(entry.value)),
        index(entry.index.getBuilder().var(entry.index)) {}

  Candidate get() const { return {value, index}; }
  void set(const Candidate &entry) const {
    value.set(entry.value);
    index.set(entry.index);
  }

private:
  Var value, index;
};

Candidate choose(const Val &condition, const Candidate &ifTrue,
                 const Candidate &ifFalse) {
  return {select(condition, ifTrue.value, ifFalse.value),
          select(condition, ifTrue.index, ifFalse.index)};
}

Candidate shuffle(const Thread &thread, const Candidate &entry,
                  const Val &lane) {
  return {thread.shuffle(entry.value, lane), thread.shuffle(entry.index, lane)};
}

/// One thread's entries in memory. Each is two words, which move together.
struct Column {
  Candidate operator[](const Val &slot) const {
    KernelBuilder &b = slot.getBuilder();
    Val words = at(slot).load(0, 2);
    return {words.lane(0).to(getBitsType()).bitcast(element),
            words.lane(1).to(b.i32)};
  }

  void store(const Val &slot, const Candidate &entry) const {
    Type word = first.getElementType();
    Val words = entry.value.bitcast(getBitsType()).to(word).spread(2);
    words = words.withLane(1, entry.index.to(word));
    at(slot).store(0, words);
  }

  Ptr at(const Val &slot) const {
    return (first + slot.toIndex() * stride)
        .aligned(2 * getStorageBytes(first.getElementType()));
  }
  Type getBitsType() const {
    return IntegerType::get(element.getContext(),
                            element.getIntOrFloatBitWidth());
  }

  Ptr first;
  Val stride;
  Type element;
};

class Best final : public Sink {
public:
  Best(KernelBuilder &b, SearchOp op, const Val &parts);

  void start(const Crew &crew) override;
  void take(const Crew &crew, const Val &isKept,
            const Candidate &entry) override;
  Val getLimit() const override;
  void shareLimit(const Crew &crew) override;
  void finish(const Crew &crew) override;
  void joinParts() override {
    mergeRuns(b, direction, {lists, rows, parts * k, k}, k, result);
  }

private:
  Candidate getFiller() const {
    return {getWorst(b, direction, element), b.typed(kFiller, b.i32)};
  }
  int64_t getSharedEntries() const {
    return kSharedBytes / (2 * getStorageBytes(word));
  }
  Val beatsTop(const Candidate &entry) const {
    return isBetter(direction, entry, chain.front().get());
  }

  void replaceInChain(const Candidate &entry) const;
  void siftDown(const Val &slot, const Candidate &entry, const Val &size) const;
  void replaceInHeap(const Candidate &entry, const Val &size) const;
  void addFillers(const Val &first) const;
  void offer(const Candidate &entry);
  void cutPile();

  KernelBuilder &b;
  Direction direction;
  Type element, word;
  List result, lists;
  Val rows, parts, k, isInChain, isInGlobal;
  /// The room of a pile beyond k. Zero for the full filter.
  Val spare;
  /// The heaps and piles in global memory, and each row's best limit as a key.
  Ptr scratch, limits;

  // In the kernel. The first link is the top of either kind of list, and the
  // whole team knows it.
  SmallVector<EntryVar, kChainEntries> chain;
  Column heap;
  Val length;
  std::optional<Var> piled, isHeap, foreignLimit;
};

} // namespace

Best::Best(KernelBuilder &b, SearchOp op, const Val &parts)
    : b(b), direction(getDirection(op.getConsumer())),
      rows(b.wrap(op.getRows())), parts(parts) {
  Array values = b.array(op.getOuts()[0]);
  result = {values.data, b.array(op.getOuts()[1]).data};
  element = values.getElementType();
  word = element.isF64() ? b.i64 : b.i32;
  k = values.extents.back();

  GroupsType type = op.getBound<LandmarksOp>().getGroups().getType();
  bool isPlaced = type.has(Refinement::Placement);
  isInChain = isPlaced ? k <= kChainEntries : b.typed(0, b.i1);
  isInGlobal = isPlaced ? k > getSharedEntries() : b.typed(1, b.i1);
  spare = b.typed(0, b.index);
  if (type.has(Refinement::PartialFilter)) {
    Val depth = b.array(op.getPoints()).extents[1];
    spare = select(isInGlobal & (k > kPartialRatio * depth), k >> 1, 0);
  }
  scratch =
      allocate(b, word, {select(isInGlobal, k + spare, 0), parts, rows, 2});

  Val isWhole = parts == 1, cutRows = select(isWhole, 0, rows);
  lists = List::select(isWhole, result,
                       List::allocate(b, element, {cutRows, parts, k}));
  limits = allocate(b, word, cutRows);
  launchEach(b, "limits", cutRows, [&](Val row) {
    limits.store(row, getSortKey(direction, getFiller().value));
  });
}

void Best::start(const Crew &crew) {
  const Thread &thread = crew.thread;
  while (chain.size() < kChainEntries)
    chain.emplace_back(getFiller());
  length = min(k, kFiller).to(b.i32);
  piled.emplace(b.var(0, b.i32));
  isHeap.emplace(b.var(0, b.i1));
  foreignLimit.emplace(b.var(getFiller().value));

  Ptr near = thread.shared(word, 2 * kWarpSize * getSharedEntries());
  near = near + 2 * thread.lane;
  Val place = crew.part.toIndex() * rows;
  Ptr far = scratch + 2 * (place + crew.query.position.toIndex());
  heap = {{select(isInGlobal, far.getAddress(), near.getAddress()), word},
          2 * select(isInGlobal, parts * rows, kWarpSize),
          element};
  Val needsFillers = !isInChain & (spare == 0);
  b.ifThen(needsFillers & crew.isLeader(), [&] { addFillers(0); });
}

void Best::addFillers(const Val &first) const {
  b.forRange(first, length, [&](Val slot) { heap.store(slot, getFiller()); });
}

void Best::replaceInChain(const Candidate &entry) const {
  Candidate moving = entry;
  for (int64_t link = 1; link < kChainEntries; ++link) {
    Candidate next = chain[link].get();
    Val passes = isBetter(direction, moving, next);
    passes = passes & (link < length);
    chain[link - 1].set(choose(passes, next, moving));
    moving = choose(passes, moving, next);
  }
  chain.back().set(moving);
}

void Best::siftDown(const Val &slot, const Candidate &entry,
                    const Val &size) const {
  Var hole = b.var(slot, b.i32), parents = b.var(size >> 1);
  auto descend = [&] {
    Val left = 2 * hole + 1, right = min(left + 1, size - 1);
    Candidate lhs = heap[left], rhs = heap[right];
    Val isRightWorse = isBetter(direction, lhs, rhs);
    Candidate worse = choose(isRightWorse, rhs, lhs);
    b.ifThen(
        isBetter(direction, entry, worse),
        [&] {
          heap.store(hole, worse);
          hole = select(isRightWorse, right, left);
        },
        [&] { parents = 0; });
  };
  b.whileLoop([&] { return hole < parents; }, descend);
  heap.store(hole, entry);
}

void Best::replaceInHeap(const Candidate &entry, const Val &size) const {
  siftDown(0, entry, size);
  chain.front().set(heap[b.typed(0, b.i32)]);
}

/// For an entry that beats the top.
void Best::offer(const Candidate &entry) {
  auto toMemory = [&] {
    b.ifThen(
        spare == 0, [&] { replaceInHeap(entry, length); },
        [&] {
          heap.store(*piled, entry);
          *piled += 1;
        });
  };
  b.ifThen(isInChain, [&] { replaceInChain(entry); }, toMemory);
}

/// For a pile whose first k slots are filled.
void Best::cutPile() {
  b.ifThen(!*isHeap, [&] {
    Val parents = length >> 1;
    b.forRange(0, parents, [&](Val done) {
      Val slot = parents - 1 - done;
      siftDown(slot, heap[slot], length);
    });
    chain.front().set(heap[b.typed(0, b.i32)]);
    *isHeap = 1;
  });
  b.forRange(length, *piled, [&](Val slot) {
    Candidate entry = heap[slot];
    b.ifThen(beatsTop(entry), [&] { replaceInHeap(entry, length); });
  });
  *piled = length;
}

void Best::take(const Crew &crew, const Val &isKept, const Candidate &entry) {
  const Thread &thread = crew.thread;
  Var waiting = b.var(thread.ballot(isKept & beatsTop(entry)));
  auto handOver = [&] {
    Val own = waiting & crew.team, source = countTrailingZeros(own);
    Candidate handed = shuffle(thread, entry, source & (kWarpSize - 1));
    Val isLeader = crew.isLeader();
    b.ifThen(isLeader & (own != 0), [&] { offer(handed); });
    b.ifThen(spare != 0, [&] {
      Val isFull = piled->get().toIndex() == k + spare;
      b.ifRarely(thread.anyLane(isFull),
                 [&] { b.ifThen(*piled >= length, [&] { cutPile(); }); });
    });
    chain.front().set(shuffle(thread, chain.front().get(), crew.leader));
    Val isLater = thread.lane.to(b.i32) > source;
    waiting = thread.ballot(isLater & beatsTop(entry)) & waiting;
  };
  b.whileLoop([&] { return waiting != 0; }, handOver);
}

Val Best::getLimit() const {
  Val own = chain.front().get().value, foreign = *foreignLimit;
  return select(isBetter(direction, foreign, own), foreign, own);
}

/// The inverse of `getSortKey`, up to the sign of zero and the kind of NaN.
static Val decodeKey(Direction direction, Val key, Type element) {
  KernelBuilder &b = key.getBuilder();
  if (direction == Direction::Largest)
    key = ~key;
  Val magnitude = select(key < 0, -key, key);
  Val real = magnitude.bitcast(element.isF64() ? b.f64 : b.f32);
  return select(key < 0, -real, real).to(element);
}

void Best::shareLimit(const Crew &crew) {
  b.ifThen(parts != 1, [&] {
    Var key = b.var(getSortKey(direction, getLimit()));
    b.ifThen(crew.isLeader(), [&] {
      Value target = (limits + crew.query.number).getAddress().get();
      key = b.make<LLVM::AtomicRMWOp>(LLVM::AtomicBinOp::min, target,
                                      key.get().get(),
                                      LLVM::AtomicOrdering::monotonic);
    });
    *foreignLimit =
        decodeKey(direction, crew.thread.shuffle(key, crew.leader), element);
  });
}

void Best::finish(const Crew &crew) {
  b.ifThen(crew.isLeader(), [&] {
    b.ifThen(spare != 0, [&] {
      addFillers(*piled);
      cutPile();
    });
    Val run = crew.query.number.toIndex() * parts;
    List list = lists + (run + crew.part.toIndex()) * k;
    b.forRange(0, length, [&](Val taken) {
      Val last = length - 1 - taken;
      Candidate top = chain.front().get();
      Candidate padding{getPadding(b, direction, element), b.typed(-1, b.i32)};
      top = choose(top.index == kFiller, padding, top);
      list.store(last, {top.value, top.index.to(b.i64)});
      auto shift = [&] {
        for (int64_t link = 1; link < kChainEntries; ++link)
          chain[link - 1].set(chain[link].get());
      };
      b.ifThen(isInChain, shift, [&] { replaceInHeap(heap[last], last); });
    });
  });
}

std::unique_ptr<Sink> createBestSink(KernelBuilder &b, SearchOp op,
                                     const Val &parts) {
  return std::make_unique<Best>(b, op, parts);
}

} // namespace trigon::cuda
