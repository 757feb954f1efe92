//===- RowConsumer.cpp - Counting, filling and storing rows ---------------===//

#include "trigon/codegen/gpu/RowConsumer.h"

using namespace mlir;

namespace trigon::cuda {

static_assert(kPartGranule % kSpanColumns == 0);

Val pick(const Slots &slots, const Val &slot) {
  Val chosen = slots.front();
  for (int64_t other = 1; other < kSlots; ++other)
    chosen = select(slot == other, slots[other], chosen);
  return chosen;
}

void rotate(MutableArrayRef<Var> variables, size_t share) {
  SmallVector<Val> values(variables.begin(), variables.end());
  for (auto [position, variable] : llvm::enumerate(variables))
    variable = values[(position + share) % values.size()];
}

Span::Span(const Thread &thread, Val first, Val end) : first(first) {
  for (int64_t slot : llvm::seq(kSlots)) {
    // Past the end a lane repeats the last column, and so needs no branch.
    Val column = first + thread.lane + slot * kWarpSize;
    columns.push_back(min(column, end - 1));
    kept.push_back(column < end);
  }
}

Val getPartsToFill(KernelBuilder &b, const Val &units,
                   int64_t perMultiprocessor) {
  Val places = b.workers() * perMultiprocessor;
  return max(places / max(units, 1), 1);
}

Segment RowConsumer::getSegment(const Val &row, const Val &part) const {
  Val begin = part * width;
  return {row, part, begin, min(begin + width, columns)};
}

Val RowConsumer::getWidthFor(const Val &count) const {
  return roundUp(ceilDiv(max(columns, 1), max(count, 1)), kSpanColumns);
}

void RowConsumer::cutAt(const Val &partWidth) {
  width = partWidth;
  parts = ceilDiv(max(columns, 1), width);
}

namespace {

/// A consumer whose parts the op prescribes, by an array with an entry each.
class PartwiseConsumer : public RowConsumer {
protected:
  PartwiseConsumer(KernelBuilder &b, const Sweep &sweep, Value array)
      : RowConsumer(b, sweep), entries(b.array(array)) {
    parts = entries.extents.back();
    width = roundUp(ceilDiv(columns, max(parts, 1)), kPartGranule);
  }

  Array entries;
};

class Count : public PartwiseConsumer {
public:
  Count(KernelBuilder &b, const Sweep &sweep)
      : PartwiseConsumer(b, sweep, sweep.outs[0]) {}

  SmallVector<Var> start(const Segment &) final { return {b.var(0)}; }

  void take(const Thread &thread, const Segment &, State state,
            const Span &span) final {
    for (const Val &kept : span.kept)
      state[0] += popCount(thread.ballot(kept)).toIndex();
  }

  void finish(const Thread &thread, const Segment &segment, State state) final {
    entries.row(segment.row).store(segment.part, state[0], thread.lane == 0);
  }
};

class Fill : public PartwiseConsumer {
public:
  Fill(KernelBuilder &b, const Sweep &sweep)
      : PartwiseConsumer(b, sweep, sweep.starts),
        indices(b.array(sweep.outs[0]).data) {
    if (sweep.outs.size() > 1)
      values = b.array(sweep.outs[1]).data;
  }

  SmallVector<Var> start(const Segment &segment) final {
    return {b.var(entries.row(segment.row)[segment.part].toIndex())};
  }

  void take(const Thread &thread, const Segment &, State state,
            const Span &span) final {
    Var &next = state[0];
    for (int64_t slot : llvm::seq(kSlots)) {
      Val lanes = thread.ballot(span.kept[slot]);
      b.ifThen(span.kept[slot], [&] {
        Val position = thread.countBelow(lanes);
        position = position + next;
        indices.store(position, span.columns[slot]);
        if (!values.isNull())
          values.store(position, span.values[slot]);
      });
      next += popCount(lanes).toIndex();
    }
  }

private:
  Ptr indices, values;
};

class Store : public RowConsumer {
public:
  Store(KernelBuilder &b, const Sweep &sweep)
      : RowConsumer(b, sweep), result(b.array(sweep.outs[0])) {
    cutAt(getWidthFor(sweep.wantedParts));
  }

  void take(const Thread &thread, const Segment &segment, State,
            const Span &span) final {
    Span all(thread, span.first, segment.end);
    Ptr row = result.row(segment.row);
    for (int64_t slot : llvm::seq(kSlots))
      row.store(all.columns[slot], span.values[slot], all.kept[slot]);
  }

private:
  Array result;
};

} // namespace

std::unique_ptr<RowConsumer> RowConsumer::create(KernelBuilder &b,
                                                 const Sweep &sweep) {
  switch (sweep.consumer) {
  case Consumer::Smallest:
  case Consumer::Largest:
    return createSelection(b, sweep);
  case Consumer::Sum:
  case Consumer::Min:
  case Consumer::Max:
    return createReduction(b, sweep);
  case Consumer::Count:
    return std::make_unique<Count>(b, sweep);
  case Consumer::Fill:
    return std::make_unique<Fill>(b, sweep);
  case Consumer::Store:
    return std::make_unique<Store>(b, sweep);
  }
  llvm_unreachable("unknown consumer");
}

} // namespace trigon::cuda
