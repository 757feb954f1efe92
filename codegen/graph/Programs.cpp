//===- Programs.cpp - A vertex program's code, for kernels ----------------===//

#include "trigon/codegen/graph/Programs.h"

using namespace mlir;
using namespace trigon;

static Val readWeight(KernelBuilder &b, const Ptr &weights, Value parameter,
                      const Val &entry, int64_t lanes) {
  // A layout's padding makes a mask needless.
  return weights.isNull() ? b.typed(0, parameter.getType())
                          : weights.load(entry, lanes);
}

//===----------------------------------------------------------------------===//
// Aggregation
//===----------------------------------------------------------------------===//

static Type getTotalType(KernelBuilder &b, AggregateOp op) {
  Type type = op.getMessageType();
  return op.getCombiner() == Combiner::Sum && isa<FloatType>(type) ? b.f64
                                                                   : type;
}

Aggregation::Aggregation(KernelBuilder &b, AggregateOp op)
    : graph(b, op.getGraph()), combiner(op.getCombiner()),
      totalType(getTotalType(b, op)), result(b.array(op.getOuts())),
      vertices(result.extents[0]),
      channels(product(b, ArrayRef(result.extents).drop_front())),
      evaluator(b, op), b(b), op(op), weights(graph.getWeights()) {
  for (Value array : op.getSent())
    sent.push_back(b.array(array).data);
  for (Value array : op.getOwn())
    own.push_back(b.array(array).data);
}

Evaluator::Arguments Aggregation::read(ArrayRef<Ptr> arrays, const Val &offset,
                                       const Activity &activity) {
  Evaluator::Arguments elements;
  for (const Ptr &array : arrays)
    elements.push_back(array.load(offset, activity.lanes, activity.mask));
  return elements;
}

Val Aggregation::getNothing(int64_t lanes) const {
  return b.constant(getIdentity(combiner, totalType)).spread(lanes);
}

Val Aggregation::send(Evaluator::Arguments arguments, ArrayRef<Lanes> targets,
                      const Val &entry, const Activity &activity,
                      bool isAcross) {
  llvm::append_range(arguments, targets);
  arguments.push_back(readWeight(b, weights, op.getWeight(), entry,
                                 isAcross ? activity.lanes : 1));
  return evaluator.evaluate(op.getMessage(), arguments, activity)
      .front()
      .to(totalType);
}

void Aggregation::finish(const Val &total, const Lanes &vertex,
                         const Lanes &channel, const Activity &activity) {
  Evaluator::Arguments arguments{withOneZero(total.to(op.getMessageType())),
                                 vertex};
  Val offset = vertex.value;
  if (result.getRank() == 2) {
    arguments.push_back(channel);
    offset = offset * channels + channel.value;
  }
  result.data.store(
      offset, evaluator.evaluate(op.getApply(), arguments, activity).front(),
      activity.mask);
}

//===----------------------------------------------------------------------===//
// Relaxation
//===----------------------------------------------------------------------===//

Relaxation::Relaxation(KernelBuilder &b, RelaxOp op)
    : graph(b, op.getGraph()),
      keyType(getStorageBytes(op.getValue().getType()) == 8 ? b.i64 : b.i32),
      vertices(b.array(op.getState()).extents[0]),
      values(b.array(op.getOuts().front()).data), keys(values.as(keyType)),
      evaluator(b, op), b(b), op(op), state(b.array(op.getState()).data),
      active(op.getActive() ? b.array(op.getActive()).data : Ptr()),
      weights(graph.getWeights()) {}

Val Relaxation::getFirstKey(const Val &vertex, const Activity &activity) const {
  return getSortKey(op.getDirection(),
                    state.load(vertex, activity.lanes, activity.mask));
}

Val Relaxation::isActive(const Val &vertex, const Activity &activity) const {
  if (!active.isNull())
    return active.load(vertex, activity.lanes, activity.mask);
  return activity.mask.isNull() ? b.typed(1, b.i1).spread(activity.lanes)
                                : activity.mask;
}

Val Relaxation::getValue(const Val &key) const {
  return fromSortKey(op.getDirection(), key, values.getElementType());
}

Val Relaxation::send(const Val &key, const Val &entry, const Activity &activity,
                     const Val &source, const Val &target) {
  auto getEnd = [&](const Val &end) { return end.isNull() ? Val(0) : end; };
  Evaluator::Arguments arguments{
      getValue(key),
      readWeight(b, weights, op.getWeight(), entry, activity.lanes),
      getEnd(source), getEnd(target)};
  return getSortKey(
      op.getDirection(),
      evaluator.evaluate(op.getMessage(), arguments, activity).front());
}

bool Relaxation::needsDecoding() const {
  return op.getDirection() == Direction::Largest ||
         values.getElementType() != keyType;
}
