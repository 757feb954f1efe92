//===- Reduction.cpp - Sums, minima and maxima of rows --------------------===//
//
// A row's spans are the leaves of a balanced binary tree, and a part is a power
// of two of them: a whole subtree. So a float sum has the same bits however
// many parts, rows and multiprocessors there are.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/builder/Order.h"
#include "trigon/codegen/gpu/RowConsumer.h"

using namespace mlir;

namespace trigon::cuda {
namespace {

class Reduction : public RowConsumer {
public:
  Reduction(KernelBuilder &b, const Sweep &sweep);

  SmallVector<Var> start(const Segment &) final {
    return {b.var(getIdentity()), b.var(0, b.i32)};
  }
  void take(const Thread &thread, const Segment &, State state,
            const Span &span) final;
  void finish(const Thread &thread, const Segment &segment, State state) final;
  void joinParts() final;

private:
  /// The tree so far is a binary counter: for each set bit j of the number of
  /// leaves, lane j holds a subtree of 2^j of them.
  enum : uint8_t { Subtree, Leaves };

  Val getIdentity() const {
    return b.constant(trigon::getIdentity(combiner, accumulator));
  }
  Val join(Val lhs, Val rhs) const { return combine(combiner, lhs, rhs); }
  Val joinLevels(const Thread &thread, State state, Val levels, Val value);
  void addLeaf(const Thread &thread, State state, const Slots &terms);
  Val getTotal(const Thread &thread, State state);
  void storeResult(const Val &row, const Val &total);

  Combiner combiner;
  Type accumulator;
  Ptr results, partials;
};

} // namespace

Reduction::Reduction(KernelBuilder &b, const Sweep &sweep)
    : RowConsumer(b, sweep),
      combiner(*symbolizeCombiner(stringifyEnum(sweep.consumer))),
      accumulator(combiner == Combiner::Sum && isa<FloatType>(sweep.scoreType)
                      ? b.f64
                      : sweep.scoreType),
      results(b.array(sweep.outs[0]).data) {
  Val last = (getWidthFor(sweep.wantedParts) - 1).to(b.i64);
  cutAt((1 << (64 - countLeadingZeros(last))).toIndex());
  partials = allocate(b, accumulator, {rows, select(parts > 1, parts, 0)});
}

Val Reduction::joinLevels(const Thread &thread, State state, Val levels,
                          Val value) {
  Var joined = b.var(value);
  b.forEachBit(levels, [&](Val level) {
    Val subtree = thread.shuffle(state[Subtree], level);
    joined = join(subtree, joined);
  });
  return joined;
}

void Reduction::addLeaf(const Thread &thread, State state, const Slots &terms) {
  static_assert(kSlots == 4);
  Val lower = join(terms[0], terms[1]), upper = join(terms[2], terms[3]);
  Val leaf = thread.reduceWarp(
      join(lower, upper), [&](Val lhs, Val rhs) { return join(lhs, rhs); });
  Val before = state[Leaves], after = before + 1;
  Val carry = joinLevels(thread, state, before & ~after, leaf);
  Val isLevel = thread.lane == countTrailingZeros(after).toIndex();
  state[Subtree] = select(isLevel, carry, state[Subtree]);
  state[Leaves] = after;
}

Val Reduction::getTotal(const Thread &thread, State state) {
  return joinLevels(thread, state, state[Leaves], getIdentity());
}

void Reduction::storeResult(const Val &row, const Val &total) {
  results.store(row, withOneZero(total).to(results.getElementType()));
}

void Reduction::take(const Thread &thread, const Segment &, State state,
                     const Span &span) {
  Val identity = getIdentity();
  Slots terms;
  for (auto [value, kept] : llvm::zip_equal(span.values, span.kept))
    terms.push_back(select(kept, value.to(accumulator), identity));
  addLeaf(thread, state, terms);
}

void Reduction::finish(const Thread &thread, const Segment &segment,
                       State state) {
  Val total = getTotal(thread, state);
  b.ifThen(thread.lane == 0, [&] {
    b.ifThen(
        parts == 1, [&] { storeResult(segment.row, total); },
        [&] { partials.store(segment.row * parts + segment.part, total); });
  });
}

void Reduction::joinParts() {
  Val unfinished = select(parts > 1, rows, 0);
  launchWarps(b, "join", unfinished, [&](const Thread &thread, Val row) {
    SmallVector<Var> state = start({});
    Ptr subtrees = partials + row * parts;
    Val identity = getIdentity();
    b.forRange(0, parts, kSpanColumns, [&](Val first) {
      // With neighbouring parts in one lane, a leaf goes on with their tree.
      Slots terms;
      for (int64_t slot : llvm::seq(kSlots)) {
        Val part = first + thread.lane * kSlots + slot;
        Val subtree = subtrees[min(part, parts - 1)];
        terms.push_back(select(part < parts, subtree, identity));
      }
      addLeaf(thread, state, terms);
    });
    Val total = getTotal(thread, state);
    b.ifThen(thread.lane == 0, [&] { storeResult(row, total); });
  });
}

std::unique_ptr<RowConsumer> createReduction(KernelBuilder &b,
                                             const Sweep &sweep) {
  return std::make_unique<Reduction>(b, sweep);
}

} // namespace trigon::cuda
