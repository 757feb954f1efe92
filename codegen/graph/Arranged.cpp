//===- Arranged.cpp - A graph's layout, for its kernels -------------------===//

#include "trigon/codegen/graph/Arranged.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace trigon;

static_assert(static_cast<int>(GraphLayout::Out) == TRIGON_OUT_LAYOUT &&
                  static_cast<int>(GraphLayout::Windows) ==
                      TRIGON_WINDOWS_LAYOUT,
              "the dialect numbers layouts as the runtime does");

Arranged::Arranged(KernelBuilder &b, Value graph)
    : type(cast<DigraphType>(graph.getType())), b(b),
      facts(b.addressOf(graph).as(b.index)) {}

Val Arranged::getFact(TrigonGraphFact fact) const {
  return facts[static_cast<int64_t>(fact)];
}

Ptr Arranged::getPart(TrigonGraphPart part, Type element) const {
  return {b.request("trigon_rt_part",
                    {facts.getAddress(), static_cast<int64_t>(part)}),
          element};
}

Ptr Arranged::getWeights() const {
  return type.hasWeights() ? getPart(TRIGON_WEIGHTS, type.getWeights()) : Ptr();
}

EdgeRows Arranged::getRows() const {
  return {getPart(TRIGON_OFFSETS, b.index), getPart(TRIGON_NEIGHBORS, b.i32),
          getWeights()};
}

EdgeRows Arranged::getReverseRows() const {
  return {getPart(TRIGON_IN_OFFSETS, b.index),
          getPart(TRIGON_IN_NEIGHBORS, b.i32)};
}

Val trigon::bisect(const Ptr &ascending, const Val &count, const Val &value) {
  KernelBuilder &b = count.getBuilder();
  Var first = b.var(0), size = b.var(count);
  b.whileLoop([&] { return size > 1; },
              [&] {
                Val half = size >> 1;
                first += select(ascending[first + half] <= value, half, 0);
                size = size - half;
              });
  return first;
}

Ptr trigon::readBack(const Ptr &device, int64_t count) {
  KernelBuilder &b = device.getAddress().getBuilder();
  Ptr copy = b.local(device.getElementType(), count);
  Val status =
      b.callRuntime("trigon_rt_read_back", b.i32,
                    {copy.getAddress(), device.getAddress(),
                     count * getStorageBytes(device.getElementType())});
  b.create<BailOp>((status != 0).get());
  return copy;
}

static int64_t encodeWeights(DigraphType type) {
  Type weights = type.getWeights();
  if (!type.hasWeights())
    return TRIGON_NO_WEIGHTS;
  if (weights.isInteger())
    return TRIGON_I64_WEIGHTS;
  return weights.isF32() ? TRIGON_F32_WEIGHTS : TRIGON_F64_WEIGHTS;
}

static Val readProperty(KernelBuilder &b, PropertyOp op) {
  Arranged graph(b, op.getGraph());
  if (op.getKind() == GraphProperty::Vertices)
    return graph.getFact(TRIGON_VERTICES);
  if (op.getKind() == GraphProperty::Edges)
    return graph.getFact(TRIGON_EDGES);
  if (op.getKind() == GraphProperty::Symmetric)
    return graph.getFact(TRIGON_IS_SYMMETRIC) != 0;
  bool isLeast = op.getKind() == GraphProperty::LeastWeight;
  if (op.getType().isInteger())
    return graph
        .getFact(isLeast ? TRIGON_LEAST_INTEGER : TRIGON_GREATEST_INTEGER)
        .to(b.i64);
  return graph.getFact(isLeast ? TRIGON_LEAST_REAL : TRIGON_GREATEST_REAL)
      .to(b.i64)
      .bitcast(b.f64)
      .to(op.getType());
}

Value trigon::emitHandleOp(KernelBuilder &b, Operation *op) {
  if (auto property = dyn_cast<PropertyOp>(op))
    return readProperty(b, property).get();
  auto pass = [&](Value buffer) { return b.addressOf(buffer).getAddress(); };
  auto type = cast<DigraphType>(op->getResult(0).getType());
  Val handle =
      TypeSwitch<Operation *, Val>(op)
          .Case([&](GraphOp graph) {
            return b.request("trigon_rt_graph",
                             {b.wrap(graph.getVertices()),
                              b.array(graph.getSources()).extents[0],
                              pass(graph.getSources()),
                              pass(graph.getTargets()),
                              pass(graph.getWeights()), encodeWeights(type)});
          })
          .Case([&](ViewOp view) {
            return b.request(view.getIsUndirected() ? "trigon_rt_undirected"
                                                    : "trigon_rt_reversed",
                             pass(view.getGraph()));
          })
          .Case([&](ArrangeOp arrange) {
            return b.request(
                "trigon_rt_arrange",
                {pass(arrange.getGraph()),
                 static_cast<int64_t>(type.getLayout()), encodeWeights(type),
                 arrange.getShardSize() ? b.wrap(arrange.getShardSize())
                                        : Val(0)});
          });
  return b.asHandle(handle, type);
}
