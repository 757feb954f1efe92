//===- Radix.cpp - Radix selection ----------------------------------------===//
//
// After RadiK (Li et al., ICS 2024); docs/gpu-selection.md lists its
// techniques. The whole device narrows the range of each long row, a digit in
// each pass. Once few candidates are left they are copied out, and later passes
// read only the copy. One block settles what remains, and all of a short row.
//
// The host queues as many passes as the worst input needs. Those that a row
// does not need find that in its state, and return.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/select/Methods.h"
#include "trigon/codegen/gpu/select/Schedule.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace trigon::cuda {

constexpr int64_t kBins = int64_t{1} << kBlockDigitBits;
/// The most entries that are left to one block.
constexpr int64_t kShortLimit = 8192;
/// Candidates are copied if they are at most one in this many of their source.
constexpr int64_t kLeastShrink = 16;

namespace {

/// Where a row's undecided entries are: at an offset among the copies, or in
/// the input if that is negative.
struct Source {
  Val offset, size;
};

/// What the device holds for each long row.
struct State {
  enum : int16_t {
    Offset = Range::words,
    Size,
    /// Where the next pass copies the candidates to, if anywhere.
    Target,
    Copied,
    Won,
    /// The lowest key is inverted, so that both start at zero and only rise.
    InvertedLeast,
    Most,
    Counts = 16,
    Words = Counts + kBins,
  };

  Ptr at(int64_t word) const { return words + word; }
  Val get(int64_t word) const { return words[word]; }
  void set(int64_t word, const Val &value) const { words.store(word, value); }
  Source getSource() const { return {get(Offset), get(Size)}; }

  Ptr words;
};

class RadixSelection {
public:
  RadixSelection(KernelBuilder &b, Scores &scores, const Winners &winners,
                 Technique without);
  void emit();

private:
  using PartBody =
      function_ref<void(const Team &, const Job &, const Val &part)>;

  bool uses(Technique technique) const {
    return !bitEnumContainsAny(without, technique);
  }
  Val getWidth() const;
  Val getPasses() const;
  State getState(const Job &job) const;
  Writer getWriter(const Team &team, const List &list, const Ptr &end) const;

  void launchJobs(StringRef name,
                  function_ref<void(const Team &, const Job &)> body);
  void launchParts(StringRef name, PartBody body);
  void withShare(const Team &team, const Job &job, const Val &part,
                 const Source &source, function_ref<void(Scan)> body);
  void scan(const Team &team, const Row &row, const Source &source,
            const Turn &turn, TileVisitor visit);

  void start(const Team &team, const Job &job);
  void count(const Team &team, const State &state, Scan scan);
  void splitAndCount(const Team &team, const Job &job, const Val &part);
  void compact(const Team &team, const Job &job, const Val &part);
  void countCompacted(const Team &team, const Job &job, const Val &part);
  void pick(const Team &team, const Job &job);
  void settleRow(const Team &team, const Val &number);
  void filter(const Team &team, const Job &job, const Val &part);
  void forEachBatch(KernelBuilder::Body body);

  KernelBuilder &b;
  Scores &scores;
  const Winners &winners;
  Technique without;
  Schedule schedule;
  Ptr states;
  /// Each copy is a fraction of the last, so their sizes sum to this at most.
  Val capacity;
  List copies;
  Ptr copiesTaken;
  /// Without rescheduling, the one long row that kernels are launched for.
  Val onlySlot;
};

} // namespace

RadixSelection::RadixSelection(KernelBuilder &b, Scores &scores,
                               const Winners &winners, Technique without)
    : b(b), scores(scores), winners(winners), without(without),
      schedule(b, scores, kShortLimit, getWidth()),
      states(allocate(b, b.i64, {schedule.slots, int{State::Words}})),
      capacity(select(schedule.slots == 0, 0, scores.getTotal()) /
               (kLeastShrink - 1)),
      copies(List::allocate(b, winners.getElementType(), capacity)),
      copiesTaken(allocate(b, b.i64, Val(1))) {}

Val RadixSelection::getWidth() const {
  constexpr int64_t blocksPerMultiprocessor = 6;
  Val work = uses(Technique::Rescheduling) ? scores.getTotal() : scores.columns;
  return max(ceilDiv(work, b.workers() * blocksPerMultiprocessor), kShortLimit);
}

/// The digits of the key, those of the column until a copy is sure to be short,
/// and a pass to make that copy. A misleading sample can waste one more.
Val RadixSelection::getPasses() const {
  Type key = getKeyType(b, winners.getElementType());
  int64_t keyDigits =
      llvm::divideCeil(key.getIntOrFloatBitWidth(), kBlockDigitBits);
  Val groups = (scores.columns - 1) / (kShortLimit / kLeastShrink);
  Val columnBits = 64 - countLeadingZeros(groups.to(b.i64));
  return ceilDiv(columnBits, kBlockDigitBits) +
         (keyDigits + (uses(Technique::Scaling) ? 2 : 1));
}

State RadixSelection::getState(const Job &job) const {
  return {states + job.slot * int{State::Words}};
}

Writer RadixSelection::getWriter(const Team &team, const List &list,
                                 const Ptr &end) const {
  if (uses(Technique::Buffer))
    return {team.thread, list, end, Writer::Buffer};
  return {team.thread, list, end,
          uses(Technique::Hierarchy) ? Writer::Step : Writer::Entry};
}

//===----------------------------------------------------------------------===//
// Sharing out the work
//===----------------------------------------------------------------------===//

/// With rescheduling, all long rows are one batch. Else each is its own.
void RadixSelection::forEachBatch(KernelBuilder::Body body) {
  if (uses(Technique::Rescheduling))
    return b.ifThen(schedule.slots > 0, body);
  b.forRange(0, schedule.slots, [&](Val slot) {
    onlySlot = slot;
    body();
  });
  onlySlot = {};
}

void RadixSelection::launchJobs(
    StringRef name, function_ref<void(const Team &, const Job &)> body) {
  bool isBatch = onlySlot.isNull();
  launch(b, {name, isBatch ? schedule.slots : 1, kSelectingBlock},
         [&](const Thread &thread) {
           schedule.withSlot(
               isBatch ? thread.block : onlySlot,
               [&](const Job &job) { body(Team::ofBlock(thread), job); });
         });
}

void RadixSelection::launchParts(StringRef name, PartBody body) {
  bool isBatch = onlySlot.isNull();
  Val blocks = isBatch ? schedule.tasks : schedule.mostParts;
  launch(b, {name, blocks, scores.getBlockShape()}, [&](const Thread &thread) {
    auto run = [&](const Job &job, const Val &part) {
      body(Team::ofBlock(thread), job, part);
    };
    if (isBatch)
      return schedule.withTask(thread.block, run);
    schedule.withSlot(onlySlot, [&](const Job &job) {
      b.ifThen(thread.block < job.parts, [&] { run(job, thread.block); });
    });
  });
}

void RadixSelection::scan(const Team &team, const Row &row,
                          const Source &source, const Turn &turn,
                          TileVisitor visit) {
  b.ifThen(
      source.offset < 0, [&] { scores.scan(team.thread, row, turn, visit); },
      [&] {
        scanList(team.thread, winners.direction, copies + source.offset,
                 source.size, turn, visit);
      });
}

/// Gives a block its share of a source that is too large for one. A copy is
/// left to fewer blocks, as each has counts to clear and to hand in.
void RadixSelection::withShare(const Team &team, const Job &job,
                               const Val &part, const Source &source,
                               function_ref<void(Scan)> body) {
  Val parts = min(job.parts, ceilDiv(source.size, kShortLimit));
  Val isShared = source.size > kShortLimit;
  b.ifThen(isShared & (part < parts), [&] {
    Turn turn{part * team.warps + team.thread.warp, parts * team.warps};
    Row row = scores.getRow(job.row);
    body([&](TileVisitor visit) { scan(team, row, source, turn, visit); });
  });
}

//===----------------------------------------------------------------------===//
// Kernels
//===----------------------------------------------------------------------===//

void RadixSelection::start(const Team &team, const Job &job) {
  State state = getState(job);
  Row row = scores.getRow(job.row);
  Range range = winners.getWholeRange(row.length);
  if (uses(Technique::Scaling)) {
    // Groups of neighbours, evenly spaced from one end of the row to the other.
    constexpr int64_t group = 4, margin = 4;
    Val member = team.getMember();
    Val column = member / group * (row.length - group);
    column = column / (team.getSize() / group - 1) + member % group;
    KeySpan span(b, winners.getElementType());
    Tile sample = scores.readColumn(row, column);
    b.ifThen(sample.isKept(0), [&] { span.add(sample.keys[0]); });
    // The winners are likely to lie a little before the sample's best.
    auto [least, most] = span.getExtremes(team);
    Val lead = shiftRightUnsigned(most - least, margin);
    range.scaleTo(select(lessUnsigned(least, lead), 0, least - lead), most,
                  kBlockDigitBits);
  }
  team.forEach(State::Words - State::Copied,
               [&](Val word) { state.at(State::Copied).store(word, 0); });
  b.ifThen(team.getMember() == 0, [&] {
    range.store(state.words);
    state.set(State::Offset, -1);
    state.set(State::Size, row.length);
    state.set(State::Target, -1);
  });
}

static void raiseAtomically(const Ptr &word, const Val &value) {
  value.getBuilder().create<LLVM::AtomicRMWOp>(
      LLVM::AtomicBinOp::umax, word.getAddress().get(), value.get(),
      LLVM::AtomicOrdering::monotonic);
}

void RadixSelection::count(const Team &team, const State &state, Scan scan) {
  Ptr totals = state.at(State::Counts);
  Ptr counts = uses(Technique::Hierarchy) ? shareCounts(team) : totals;
  Range range = Range::load(state.words);
  KeySpan span(b, winners.getElementType());
  scan([&](const Tile &tile) { countDigits(team, tile, range, counts, span); });
  if (uses(Technique::Scaling)) {
    Extremes extremes = span.getExtremes(team);
    b.ifThen(team.getMember() == 0, [&] {
      raiseAtomically(state.at(State::InvertedLeast), ~extremes.least);
      raiseAtomically(state.at(State::Most), extremes.most);
    });
  }
  if (!uses(Technique::Hierarchy))
    return;
  team.sync();
  team.forEach(kBins, [&](Val bin) {
    Val own = counts[bin].to(b.i64);
    b.ifThen(own != 0, [&] { totals.atomicAdd(bin, own); });
  });
}

/// The fused pass: one read writes the winners so far, copies the candidates
/// and counts their next digit.
void RadixSelection::splitAndCount(const Team &team, const Job &job,
                                   const Val &part) {
  State state = getState(job);
  withShare(team, job, part, state.getSource(), [&](Scan scan) {
    Range range = Range::load(state.words);
    Val target = state.get(State::Target);
    Writer won =
        getWriter(team, winners.getList(job.row), state.at(State::Won));
    Writer copied = getWriter(team, copies + target, state.at(State::Copied));
    count(team, state, [&](TileVisitor tally) {
      scan([&](const Tile &tile) {
        b.ifThen(target >= 0, [&] {
          Range::Split split = range.split(tile);
          won.write(tile, split.ahead);
          copied.write(tile, split.inside);
        });
        tally(tile);
      });
    });
    won.flush();
    copied.flush();
  });
}

void RadixSelection::compact(const Team &team, const Job &job,
                             const Val &part) {
  State state = getState(job);
  Val target = state.get(State::Target);
  b.ifThen(target >= 0, [&] {
    withShare(team, job, part, state.getSource(), [&](Scan scan) {
      Range range = Range::load(state.words);
      Writer copied = getWriter(team, copies + target, state.at(State::Copied));
      scan([&](const Tile &tile) {
        copied.write(tile, range.split(tile).inside);
      });
      copied.flush();
    });
  });
}

/// The source once this pass's copy, if it has one, is made.
static Source getNextSource(const State &state) {
  Source now = state.getSource();
  Val target = state.get(State::Target), isCopied = target >= 0;
  return {select(isCopied, target, now.offset),
          select(isCopied, state.get(State::Copied), now.size)};
}

void RadixSelection::countCompacted(const Team &team, const Job &job,
                                    const Val &part) {
  State state = getState(job);
  withShare(team, job, part, getNextSource(state),
            [&](Scan scan) { count(team, state, scan); });
}

void RadixSelection::pick(const Team &team, const Job &job) {
  State state = getState(job);
  b.ifThen(state.get(State::Size) > kShortLimit, [&] {
    Source source = getNextSource(state);
    Val isLong = source.size > kShortLimit;
    Range range = Range::load(state.words);
    std::optional<Extremes> extremes;
    if (uses(Technique::Scaling))
      extremes = {~state.get(State::InvertedLeast), state.get(State::Most)};
    Range next = pickDigit(team, state.at(State::Counts), range, extremes);

    b.ifThen(team.getMember() == 0, [&] {
      // Without fusion, a short copy has not been counted.
      b.ifThen(uses(Technique::Fusion) ? Val(true) : isLong,
               [&] { next.store(state.words); });
      state.set(State::Offset, source.offset);
      state.set(State::Size, source.size);
      state.set(State::Target, -1);
      for (int64_t word : {State::Copied, State::InvertedLeast, State::Most})
        state.set(word, 0);
      b.ifThen(isLong & (next.count * kLeastShrink <= source.size), [&] {
        // Only rows that overlap can run out of room.
        Val target = copiesTaken.atomicAdd(0, next.count);
        b.ifThen(target + next.count <= capacity,
                 [&] { state.set(State::Target, target); });
      });
    });
  });
}

void RadixSelection::settleRow(const Team &team, const Val &number) {
  Row row = scores.getRow(number);
  Val slot = schedule.getSlot(number), isLong = slot >= 0;
  State state = getState({slot});
  Ptr initial = b.local(b.i64, Range::words);
  Var offset = b.var(-1), size = b.var(0), won = b.var(0);
  winners.getWholeRange(row.length).store(initial);
  b.ifThen(isLong, [&] {
    Range::load(state.words).store(initial);
    offset = state.get(State::Offset);
    size = state.get(State::Size);
    won = state.get(State::Won);
  });

  Source source{offset, size};
  auto scanAll = [&](TileVisitor visit) {
    scan(team, row, source, team.getTurn(), visit);
  };
  Range cut = settle(team, winners.getElementType(), scanAll,
                     Range::load(initial), uses(Technique::Scaling));
  winners.pad(team, number, cut.ahead + cut.rank);
  b.ifThen(
      uses(Technique::Fusion) ? Val(false) : isLong,
      [&] { b.ifThen(team.getMember() == 0, [&] { cut.store(state.words); }); },
      [&] { winners.collect(team, number, scanAll, cut, won); });
}

/// Without fusion, the winners of a long row come from a last read of the
/// input.
void RadixSelection::filter(const Team &team, const Job &job, const Val &part) {
  State state = getState(job);
  Source input{b.typed(-1, b.i64), scores.getRow(job.row).length};
  withShare(team, job, part, input, [&](Scan scan) {
    Range cut = Range::load(state.words);
    Writer won =
        getWriter(team, winners.getList(job.row), state.at(State::Won));
    scan([&](const Tile &tile) {
      Range::Split split = cut.split(tile);
      won.write(tile, split.ahead | split.inside);
    });
    won.flush();
  });
}

void RadixSelection::emit() {
  auto launchPass = [&](StringRef name, auto kernel) {
    launchParts(name, std::bind_front(kernel, this));
  };
  launch(b, {"start", schedule.slots, kSelectingBlock},
         [&](const Thread &thread) {
           copiesTaken.store(0, 0, thread.inGrid() == 0);
           schedule.withSlot(thread.block, [&](const Job &job) {
             start(Team::ofBlock(thread), job);
           });
         });
  forEachBatch([&] {
    b.forRange(0, getPasses(), [&](Val) {
      if (uses(Technique::Fusion)) {
        launchPass("pass", &RadixSelection::splitAndCount);
      } else {
        launchPass("compact", &RadixSelection::compact);
        launchPass("count", &RadixSelection::countCompacted);
      }
      launchJobs("pick", std::bind_front(&RadixSelection::pick, this));
    });
  });
  launch(b, {"settle", scores.rows, scores.getBlockShape()},
         [&](const Thread &thread) {
           settleRow(Team::ofBlock(thread), thread.block);
         });
  if (!uses(Technique::Fusion))
    forEachBatch([&] { launchPass("filter", &RadixSelection::filter); });
}

void selectByRadix(KernelBuilder &b, Scores &scores, const Winners &winners,
                   Technique without) {
  RadixSelection(b, scores, winners, without).emit();
}

} // namespace trigon::cuda
