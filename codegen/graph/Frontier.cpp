//===- Frontier.cpp - Relaxation by the vertices that changed -------------===//

#include "trigon/codegen/graph/Frontier.h"

using namespace mlir;
using namespace trigon;

/// A wave with more than one in this many of the edges is pulled.
constexpr int64_t kPullShare = 20;
/// It also needs this many for each vertex that no wave has reached, since a
/// pull searches the sources of them all, even of those that none ever will.
constexpr int64_t kEdgesPerOpenVertex = 2;
constexpr int64_t kVectorRoom = 16;

namespace {
/// How far the limit lies above the pile's least key. Narrow buckets waste
/// their time on splitting the pile, and wide ones on values that are not
/// final. So it is steered to keep the two kinds of work in proportion.
class BucketWidth {
public:
  BucketWidth(KernelBuilder &b, Type values, const Val &leastEdges)
      : width(b.var(getFirst(values))), work(b.var(-1)),
        leastEdges(leastEdges) {}

  void addWork(const Val &edges) { work += edges; }

  /// The width of the next bucket.
  Val retune(const Val &piled) {
    constexpr int64_t kWidest = int64_t{1} << 61;
    Val wanted = 2 * piled + leastEdges;
    Val wider = select((work >= 0) & (work < wanted), width * 2, width);
    width = min(max(select(work > 3 * wanted, width >> 1, wider), 1), kWidest);
    work = 0;
    return width;
  }

private:
  /// A sixteenth of a float's binade.
  static int64_t getFirst(Type values) {
    auto real = dyn_cast<FloatType>(values);
    return real ? int64_t{1} << (real.getFPMantissaWidth() - 5) : 1;
  }

  Var width, work;
  Val leastEdges;
};
} // namespace

Frontier::Frontier(Executor &executor, RelaxOp op, int64_t leastEdges)
    : executor(executor), b(executor.getBuilder()), relaxation(b, op),
      isByRounds(op.getSchedule() == RelaxSchedule::Rounds),
      isByBuckets(op.getSchedule() == RelaxSchedule::Buckets),
      isByLevels(op.getSchedule() == RelaxSchedule::Levels),
      rows(relaxation.graph.getRows()), vertices(relaxation.vertices),
      edges(relaxation.graph.getFact(TRIGON_EDGES)),
      bucketEdges(b.typed(leastEdges, b.index)) {
  if (op.getDelta())
    bucketEdges =
        select(b.wrap(op.getDelta()) > 0, b.wrap(op.getDelta()), bucketEdges);
}

Val Frontier::getLevelKey(const Step &step) {
  return relaxation.send(relaxation.keys.atomicLoad(step.queue[0]), 0);
}

int64_t Frontier::getHighestKey() const {
  return relaxation.keyType == b.i64 ? INT64_MAX : INT32_MAX;
}

void Frontier::emit() {
  Array lists =
      executor.temporary(b.i32, {isByBuckets ? 3 : 2, vertices + kVectorRoom});
  Var queue = b.var(0), next = b.var(1), pile = b.var(isByBuckets ? 2 : 0);
  auto exchange = [](Var one, Var other) {
    Val old = one;
    one = other;
    other = old;
  };
  Var queued = b.var(0), queuedEdges = b.var(0), piled = b.var(0);
  Var least = b.var(getHighestKey()), waves = b.var(0), steps = b.var(0);
  Var limit = b.var(~getHighestKey()), open = b.var(vertices);
  auto getStep = [&]() -> Step {
    return {lists.row(queue),
            lists.row(next),
            lists.row(pile),
            {queued, queuedEdges, piled, least},
            waves.get().to(b.i32),
            limit.get().to(relaxation.keyType),
            steps};
  };
  auto advance = [&] {
    Tally tally = readTally();
    queued = tally.queued;
    queuedEdges = tally.edges;
    piled = tally.piled;
    least = tally.least;
    exchange(queue, next);
    steps += 1;
  };

  BucketWidth width(b, relaxation.values.getElementType(), bucketEdges);
  auto openBucket = [&] {
    Val floor = select(steps == 1, least, limit + 1);
    Val span = width.retune(piled) - 1;
    limit = min(least, getHighestKey() - span) + span;
    resetTally(0, getHighestKey());
    split(getStep(), floor.to(relaxation.keyType));
    exchange(queue, pile);
  };
  auto sendWave = [&] {
    if (isByRounds)
      checkRounds(waves, vertices);
    waves += 1;
    width.addWork(queuedEdges + queued);
    resetTally(piled, least);
    Step step = getStep();
    if (!isByLevels)
      return push(step);
    open = open - queued;
    Val share = max(edges, 2 * vertices) / kPullShare;
    b.ifThen(
        queuedEdges > max(share, open * kEdgesPerOpenVertex),
        [&] { pull(step); }, [&] { push(step); });
  };

  resetTally(0, getHighestKey());
  start(getStep());
  advance();
  b.whileLoop([&] { return queued + piled > 0; },
              [&] {
                if (isByBuckets)
                  b.ifThen(queued > 0, sendWave, openBucket);
                else
                  sendWave();
                advance();
              });
  decodeKeys(executor, relaxation);
}
