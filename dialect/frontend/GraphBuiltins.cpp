//===- GraphBuiltins.cpp - Graphs and vertex programs ---------------------===//

#include "trigon/dialect/frontend/Builtins.h"
#include "trigon/dialect/frontend/Indexing.h"
#include "trigon/dialect/ir/GraphOps.h"

#include "llvm/Support/SaveAndRestore.h"

#include <cmath>

using namespace mlir;

namespace trigon::frontend {

//===----------------------------------------------------------------------===//
// Graphs
//===----------------------------------------------------------------------===//

Type getGraphType(Emitter &ir, Element weights) {
  return DigraphType::get(ir.getContext(), ir.getType(weights),
                          GraphLayout::Any);
}

static Value getVertices(Emitter &ir, const Object &graph) {
  return graph.bound
             ? graph.bound
             : ir.pure<PropertyOp>(GraphProperty::Vertices, graph.value);
}

Object getGraphAttribute(Emitter &ir, const Object &graph, StringRef name) {
  if (name == "vertices")
    return {ir.fromIndex(getVertices(ir, graph)), Element::I64};
  if (name == "edges")
    return {
        ir.fromIndex(ir.pure<PropertyOp>(GraphProperty::Edges, graph.value)),
        Element::I64};
  bool isView = name == "reversed" || name == "undirected";
  if (!isView && name != "out_degree" && name != "in_degree")
    return ir.error() << "expected vertices, edges, out_degree, in_degree, "
                         "reversed or undirected, but found '"
                      << name << "'";
  if (!ir.expectHost("'." + name + "'"))
    return {};
  Value vertices = getVertices(ir, graph), view = graph.value;
  if (name != "out_degree")
    view = ir.create<ViewOp>(view.getType(), name == "undirected", view);
  if (isView)
    return Object::graph(view, graph.element, vertices);
  Value init = ir.empty(vertices, Element::I64);
  return {
      ir.create<TabulateOp>(init.getType(), /*gives_weights=*/false, view, init)
          .getResult(0),
      Element::I64, vertices};
}

/// Argument `i` of `graph(...)`, as checked `i64`s.
static Object getEnds(const Call &call, size_t i, Value vertices) {
  Emitter &ir = call.ir;
  llvm::SaveAndRestore here(ir.location, call.arguments[i].location);
  Object ends = convert(ir, call[i], Element::I64);
  if (ends.bound != vertices)
    ir.forEach(ends, [&](Value end) {
      ir.check(ir.inRange(ir.toIndex(end), vertices),
               "vertex {} is out of range for {} vertices", {end, vertices});
    });
  return ends;
}

static Object emitGraph(const Call &call) {
  Emitter &ir = call.ir;
  Value count = ir.expectHost(call.name) ? call.getInteger(3) : nullptr;
  if (!count || !call.expect(0, Wanted::integers().rank(1)) ||
      !call.expect(1, Wanted::integers().rank(1)) ||
      (call.has(2) && !call.expect(2, Wanted::numbers().rank(0, 1))))
    return {};
  Value edges = call[0].shape[0], vertices = checkSize(ir, count);
  ir.check(ir.atMost(vertices, INT32_MAX),
           "a graph has at most 2147483647 vertices, not {}", vertices);
  ir.checkShape(ir.equal(edges, call[1].shape[0]),
                "there are {} sources, but {} targets",
                {edges, call[1].shape[0]});
  Object weights = settle(
      ir, call.has(2) ? call[2]
                      : Object::literal(ir.real(ir.getType(Element::F64), 1)));
  Element element = weights.element == Element::F64 ? Element::F64
                    : isFloat(weights.element)      ? Element::F32
                                                    : Element::I64;
  weights =
      broadcastTo(ir, convert(ir, weights, element), edges, call.describe(2));
  Object sources = getEnds(call, 0, vertices);
  Object targets = getEnds(call, 1, vertices);
  if (ir.hasFailed())
    return {};
  return Object::graph(ir.create<GraphOp>(getGraphType(ir, element),
                                          sources.value, targets.value,
                                          weights.value, vertices),
                       element, vertices);
}

//===----------------------------------------------------------------------===//
// Vertex programs
//===----------------------------------------------------------------------===//

/// Checks the arguments of `f(g, state, message, combine)`, and gives the last.
static std::optional<Combiner> checkProgram(const Call &call, size_t maxRank,
                                            bool takesSums) {
  Emitter &ir = call.ir;
  auto refuse = [&](size_t i, const Twine &wanted) {
    ir.error(call.arguments[i].location)
        << "expected " << wanted << " for " << call.describe(i) << ", but got "
        << (call[i].builtin ? call[i].builtin->name : call[i].describe());
    return std::nullopt;
  };
  if (!call[0].is(Object::Kind::Graph))
    return refuse(0, "a graph");
  if (!ir.expectHost(call.name) ||
      !call.expect(1, Wanted::numbers().rank(1, maxRank)))
    return std::nullopt;
  if (!call[2].is(Object::Kind::Function) && !call[2].builtin)
    return refuse(2, "a function");
  std::optional<Combiner> combiner =
      symbolizeCombiner(call[3].builtin ? call[3].builtin->name : "");
  if (!combiner || (combiner == Combiner::Sum && !takesSums))
    return refuse(3, takesSums ? "sum, min or max" : "min or max");
  Value vertices = getVertices(ir, call[0]), rows = call[1].shape[0];
  ir.checkShape(ir.equal(vertices, rows),
                "the graph has {} vertices, but the state has {}",
                {vertices, rows});
  return combiner;
}

/// The type in which the ops hold messages of `element`.
static Element widen(Element element) {
  if (element == Element::F64 || element == Element::I64)
    return element;
  return isFloat(element) ? Element::F32 : Element::I32;
}

/// Undoes that. Saturation turns an identity into the type's own extreme.
static Value narrow(Emitter &ir, Value value, Element element) {
  Element wide = widen(element);
  if (element == Element::Bool)
    return ir.less(0, value);
  return convert(ir, value, wide, element);
}

/// Calls the message. The result is one number, or else invalid.
static Object invokeMessage(const Call &call, ArrayRef<Object> values) {
  Location at = call.arguments[2].location;
  Object sent = call.invoke(
      call[2], llvm::map_to_vector(values, [&](const Object &value) {
        return Argument{value, at};
      }));
  if (sent.isScalar())
    return sent;
  return call.ir.error(at) << "expected a message to be one number, but it is "
                           << sent.describe();
}

static Object emitAggregate(const Call &call) {
  Emitter &ir = call.ir;
  std::optional<Combiner> combiner = checkProgram(call, 2, /*takesSums=*/true);
  if (!combiner)
    return {};
  const Object &graph = call[0], &state = call[1];
  Type type = ir.getType(state.element);
  BlockPtr message = ir.makeBlock({type, type, ir.getType(graph.element)});
  Element element = state.element;
  ir.inside(*message, Emitter::Nesting::Metric, [&] {
    Object sent = settle(
        ir, invokeMessage(call, {{message->getArgument(0), state.element},
                                 {message->getArgument(1), state.element},
                                 {message->getArgument(2), graph.element}}));
    if (!sent)
      return;
    bool counts = combiner == Combiner::Sum && !isFloat(sent.element);
    element = counts ? Element::I64 : sent.element;
    ir.create<YieldOp>(convert(ir, sent, widen(element)).value);
  });
  if (ir.hasFailed())
    return {};

  SmallVector<Type> arguments(1 + state.rank(), ir.index(0).getType());
  arguments.front() = ir.getType(widen(element));
  BlockPtr apply = ir.makeBlock(arguments);
  ir.inside(*apply, Emitter::Nesting::Kernel, [&] {
    Value total = apply->getArgument(0);
    // The op's least of nothing is NaN, which ranks highest.
    if (combiner == Combiner::Min && isFloat(element))
      total =
          ir.pure<arith::MinNumFOp>(total, ir.real(total.getType(), INFINITY));
    ir.create<YieldOp>(narrow(ir, total, element));
  });
  Value init = ir.empty(state.shape, element);
  auto op = ir.create<AggregateOp>(init.getType(), *combiner, graph.value,
                                   state.value, state.value, init,
                                   /*lanes=*/IntegerAttr());
  op.getMessage().push_back(message.release());
  op.getApply().push_back(apply.release());
  return {op.getResult(0), element, state.shape};
}

/// The region of a relaxation, on values of the widened type.
static BlockPtr emitRelaxation(const Call &call) {
  Emitter &ir = call.ir;
  Element element = call[1].element, weights = call[0].element;
  Type index = ir.index(0).getType();
  BlockPtr message = ir.makeBlock(
      {ir.getType(widen(element)), ir.getType(weights), index, index});
  ir.inside(*message, Emitter::Nesting::Metric, [&] {
    Object value(narrow(ir, message->getArgument(0), element), element);
    Object sent =
        invokeMessage(call, {value, {message->getArgument(1), weights}});
    if (canAdopt(sent, element))
      sent = adopt(ir, sent, element);
    if (sent.element != element || sent.isLiteral)
      ir.error(call.arguments[2].location)
          << "expected a message of " << getName(element)
          << ", as the state is, but it is " << sent.describe();
    else if (sent)
      ir.create<YieldOp>(sent.value == value.value
                             ? message->getArgument(0)
                             : convert(ir, sent, widen(element)).value);
  });
  return message;
}

static Object emitRelax(const Call &call) {
  Emitter &ir = call.ir;
  std::optional<Combiner> combiner = checkProgram(call, 1, /*takesSums=*/false);
  if (!combiner || (call.has(4) && !call.expect(4, Wanted::bools())) ||
      (call.has(5) && !call.expect(5, Wanted::bools().scalar())))
    return {};
  bool wantsParents = call.has(5) && isTrue(call[5].value);
  if (call.has(5) && !wantsParents && !isFalse(call[5].value))
    return ir.error(call.arguments[5].location)
           << "expected True or False for " << call.describe(5);
  const Object &state = call[1];
  Element wide = widen(state.element);
  Value active;
  if (call.has(4))
    active = broadcastTo(ir, call[4], state.shape, call.describe(4)).value;
  Value start = convert(ir, state, wide).value;
  BlockPtr message = emitRelaxation(call);
  if (ir.hasFailed())
    return {};

  Emitter::Values outs = {ir.empty(state.shape, wide)};
  if (wantsParents)
    outs.push_back(ir.empty(state.shape, Element::I64));
  auto op = ir.create<RelaxOp>(ValueRange(outs).getTypes(),
                               combiner == Combiner::Min ? Direction::Smallest
                                                         : Direction::Largest,
                               call[0].value, start, active, outs,
                               RelaxScheduleAttr(), /*delta=*/Value());
  op.getMessage().push_back(message.release());
  Object values =
      convert(ir, {op.getResult(0), wide, state.shape}, state.element);
  if (!wantsParents)
    return values;
  return Object::tuple({values, {op.getResult(1), Element::I64, state.shape}});
}

ArrayRef<Builtin> getGraphBuiltins() {
  static constexpr Builtin kBuiltins[] = {
      {"graph", "sources, targets, weights, vertices", emitGraph},
      {"aggregate", "g, state, message, combine", emitAggregate},
      {"relax", "g, state, message, combine, active=, parents=", emitRelax}};
  return kBuiltins;
}

} // namespace trigon::frontend
