//===- Sink.cpp - Reducing, counting, filling and storing -----------------===//

#include "trigon/codegen/cpu/Sink.h"
#include "trigon/codegen/builder/Order.h"
#include "trigon/codegen/cpu/sort/Keys.h"
#include "trigon/codegen/cpu/sort/WordSort.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

void Sink::cutInto(const Val &count) {
  parts = count;
  partColumns = roundUp(ceilDiv(columns, max(count, 1)), kPartGranule);
}

void Sink::forEachRow(const Val &steps, KernelBuilder::LoopBody body) {
  Val share = ceilDiv(kTaskSteps, max(steps, 1));
  b.parallelFor(ceilDiv(rows, share), [&](Val task) {
    Val first = task * share;
    b.forRange(first, min(first + share, rows), body);
  });
}

namespace {
/// Column j goes to accumulator j mod 16 of its part. The parts depend on the
/// columns alone, so a float sum has the same bits on any number of threads.
class ReductionSink final : public Sink {
public:
  ReductionSink(KernelBuilder &b, const SinkOperands &operands,
                Combiner combiner)
      : Sink(b, operands), combiner(combiner),
        result(b.array(operands.outs[0]).data), total(result.getElementType()) {
    if (combiner == Combiner::Sum && isa<FloatType>(total))
      total = b.f64;
    cutInto(max(min(columns / kLeastPartColumns, kMostParts), 1));
    partials = b.temporary(total, {rows, parts});
  }

  Val getStateBytes() const override { return kLanes * getStorageBytes(total); }

  void begin(const Stream &stream) override {
    stream.state.as(total).store(0, getStart().spread(kLanes));
  }

  void offer(const Stream &stream, Val column, Val values, Val keep,
             Val active) override {
    Ptr totals = stream.state.as(total);
    if (!values.isVector())
      totals = totals + (column & (kLanes - 1));
    Val before = totals.load(0, values.getLanes());
    Val after = combine(combiner, before, values.to(total));
    totals.store(0, select(intersect(keep, active), after, before));
  }

  void end(const Stream &stream) override {
    Val sum = reduceLanes(
        stream.state.as(total).load(0, kLanes),
        [&](Val lhs, Val rhs) { return combine(combiner, lhs, rhs); });
    partials.row(stream.row).store(stream.part, sum);
  }

  void finish() override {
    forEachRow(parts, [&](Val row) {
      Var sum = b.var(getStart());
      b.forRange(0, parts, [&](Val part) {
        sum = combine(combiner, sum, partials.row(row)[part]);
      });
      result.store(row, withOneZero(sum).to(result.getElementType()));
    });
  }

private:
  static constexpr int64_t kLeastPartColumns = 8192, kMostParts = 64;

  Val getStart() { return b.constant(getIdentity(combiner, total)); }

  Combiner combiner;
  Ptr result;
  Type total;
  Array partials;
};

class CountSink final : public Sink {
public:
  CountSink(KernelBuilder &b, const SinkOperands &operands)
      : Sink(b, operands), counts(b.array(operands.outs[0])) {
    cutInto(counts.extents.back());
  }

  Val getStateBytes() const override { return sizeof(int64_t); }

  void begin(const Stream &stream) override {
    stream.state.as(b.i64).store(0, 0);
  }

  void offer(const Stream &stream, Val, Val, Val keep, Val active) override {
    Ptr count = stream.state.as(b.i64);
    Val found = popCount(maskBits(intersect(keep, active)));
    count.store(0, count[0] + found);
  }

  void end(const Stream &stream) override {
    counts.row(stream.row).store(stream.part, stream.state.as(b.i64)[0]);
  }

private:
  Array counts;
};

class FillSink : public Sink {
public:
  FillSink(KernelBuilder &b, const SinkOperands &operands)
      : Sink(b, operands), starts(b.array(operands.starts)),
        indices(b.array(operands.outs[0]).data) {
    if (operands.outs.size() == 2)
      kept = b.array(operands.outs[1]).data;
    cutInto(starts.extents.back());
  }

  Val getStateBytes() const override { return sizeof(int64_t); }

  void begin(const Stream &stream) override {
    stream.state.as(b.i64).store(0, starts.row(stream.row)[stream.part]);
  }

  void offer(const Stream &stream, Val column, Val values, Val keep,
             Val active) override {
    Ptr cursor = stream.state.as(b.i64);
    Var next = b.var(cursor[0]);
    b.forEachBit(maskBits(intersect(keep, active)), [&](Val lane) {
      indices.store(next, column + lane);
      if (!kept.isNull())
        kept.store(next, values.lane(lane));
      next += 1;
    });
    cursor.store(0, next);
  }

protected:
  Array starts;
  Ptr indices, kept;
};

/// Sorts each row at its end, as words that hold a column above its position.
class SortingFillSink final : public FillSink {
public:
  SortingFillSink(KernelBuilder &b, const SinkOperands &operands)
      : FillSink(b, operands), cpu(operands.cpu),
        longest(min(columns, b.array(operands.outs[0]).extents[0])) {
    PositionWords::checkLength(2 * longest);
  }

  Val getWorkBytes() const override {
    return kept.isNull() ? 0 : longest * getStorageBytes(kept.getElementType());
  }

  void end(const Stream &stream) override {
    Val first = starts.row(stream.row)[0];
    Val count = (stream.state.as(b.i64)[0] - first).toIndex();
    Ptr words = indices + first;
    if (kept.isNull())
      return sortWords(cpu, words, count, b.typed(0, b.index), count);
    Ptr values = kept + first, copies = stream.work.as(kept.getElementType());
    Val bits = 64 - countLeadingZeros(count.to(b.i64));
    b.forRange(0, count, [&](Val place) {
      words.store(place, words[place] << bits | place);
      copies.store(place, values[place]);
    });
    sortWords(cpu, words, count, b.typed(0, b.index), count);
    b.forRange(0, count, [&](Val place) {
      Val word = words[place], column = word >> bits;
      values.store(place, copies[word - (column << bits)]);
      words.store(place, column);
    });
  }

private:
  Capabilities cpu;
  Val longest;
};

class StoreSink final : public Sink {
public:
  StoreSink(KernelBuilder &b, const SinkOperands &operands,
            const Val &wantedParts)
      : Sink(b, operands), result(b.array(operands.outs[0])) {
    cutInto(wantedParts);
  }

  void offer(const Stream &stream, Val column, Val values, Val,
             Val active) override {
    result.row(stream.row).store(column, values, active);
  }

private:
  Array result;
};
} // namespace

std::unique_ptr<Sink> Sink::create(KernelBuilder &b,
                                   const SinkOperands &operands,
                                   const Val &wantedParts) {
  switch (operands.consumer) {
  case Consumer::Smallest:
  case Consumer::Largest:
    return createSelectionSink(b, operands, wantedParts);
  case Consumer::Sum:
    return std::make_unique<ReductionSink>(b, operands, Combiner::Sum);
  case Consumer::Min:
    return std::make_unique<ReductionSink>(b, operands, Combiner::Min);
  case Consumer::Max:
    return std::make_unique<ReductionSink>(b, operands, Combiner::Max);
  case Consumer::Count:
    return std::make_unique<CountSink>(b, operands);
  case Consumer::Fill:
    if (operands.isUnordered)
      return std::make_unique<SortingFillSink>(b, operands);
    return std::make_unique<FillSink>(b, operands);
  case Consumer::Store:
    return std::make_unique<StoreSink>(b, operands, wantedParts);
  }
  llvm_unreachable("unknown consumer");
}
