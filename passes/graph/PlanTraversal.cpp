//===- PlanTraversal.cpp - Layouts and schedules for vertex programs ------===//

#include "trigon/passes/decision/Decision.h"
#include "trigon/passes/graph/Traversal.h"
#include "trigon/passes/search/Stages.h"
#include "trigon/passes/search/Table.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

static bool readsWeights(Operation *op) {
  return TypeSwitch<Operation *, bool>(op)
      .Case<AggregateOp, RelaxOp>(
          [](auto program) { return !program.getWeight().use_empty(); })
      .Case([](TabulateOp table) { return table.getGivesWeights(); });
}

void trigon::arrange(Operation *op, GraphLayout layout, Value shardSize) {
  ArrayBuilder b(op);
  Value graph = op->getOperand(0);
  Type weights = readsWeights(op)
                     ? cast<DigraphType>(graph.getType()).getWeights()
                     : b.getNoneType();
  op->setOperand(
      0, ArrangeOp::create(b, DigraphType::get(b.getContext(), weights, layout),
                           graph, shardSize));
}

static Values runBy(ArrayBuilder &b, RelaxOp relax, RelaxSchedule schedule,
                    GraphLayout layout, Value shardSize = {},
                    Value delta = {}) {
  auto copy = cast<RelaxOp>(b.clone(*relax));
  copy.setSchedule(schedule);
  if (delta && schedule == RelaxSchedule::Buckets)
    copy.getDeltaMutable().assign(delta);
  arrange(copy, layout, shardSize);
  return copy.getResults();
}

/// The schedules that `proof` allows, from the slowest, each with a remark.
static SmallVector<RelaxSchedule> findSchedules(RelaxOp relax,
                                                const Proof &proof) {
  SmallVector<RelaxSchedule> schedules{RelaxSchedule::Rounds};
  if (!proof.getFailure().empty()) {
    remarkMissed(relax, "Monotone",
                 "this runs in rounds, as its message is not proved monotone "
                 "and never better than its input: " +
                     proof.getFailure());
    return schedules;
  }
  auto allow = [&](RelaxSchedule schedule, const Twine &why) {
    schedules.push_back(schedule);
    remarkPassed(relax, "Monotone", stringifyEnum(schedule) + ": " + why);
  };
  allow(RelaxSchedule::Buckets,
        "the message is monotone and never better than its input, so the best "
        "values go first, in place" +
            Twine(proof.isIdentity()
                      ? ""
                      : ", if the weights and the active values are in range"));
  if (proof.isIdentity() && !relax.getActive())
    allow(RelaxSchedule::UnionFind,
          "every vertex passes its value on unchanged, so on an undirected "
          "graph each component takes its best");
  else if (!readsWeights(relax))
    allow(RelaxSchedule::Levels,
          "the message ignores the weights, so from equal active values each "
          "level may push or pull");
  return schedules;
}

static Values buildFrontier(ArrayBuilder &b, RelaxOp relax, Value delta) {
  Proof proof(relax);
  SmallVector<RelaxSchedule> schedules = findSchedules(relax, proof);
  if (schedules.size() == 1)
    return runBy(b, relax, RelaxSchedule::Rounds, GraphLayout::Out);

  Scalar preferred(b, b.index(1));
  if (schedules.back() == RelaxSchedule::UnionFind) {
    Value isSymmetric =
        PropertyOp::create(b, GraphProperty::Symmetric, relax.getGraph());
    preferred = select({b, isSymmetric}, 2, preferred);
  } else {
    Extremes seeds = proof.buildSeeds(b);
    if (schedules.back() == RelaxSchedule::Levels)
      preferred = select(seeds.least == seeds.greatest, 2, preferred);
    preferred = select(proof.buildCondition(b, seeds), preferred, 0);
  }
  auto names = llvm::map_to_vector(
      schedules, [](RelaxSchedule each) { return stringifyEnum(each); });
  auto build = [&](size_t number) {
    RelaxSchedule schedule = schedules[number];
    return runBy(b, relax, schedule,
                 schedule == RelaxSchedule::UnionFind ? GraphLayout::Links
                 : schedule == RelaxSchedule::Levels  ? GraphLayout::Both
                                                      : GraphLayout::Out,
                 {}, delta);
  };
  return buildChoice(b, "_schedule", names, preferred, build).getResults();
}

/// The greatest of some vertices' degrees, over their mean.
static void addSkew(ArrayBuilder &b, DecisionBuilder &decision, Value graph,
                    Scalar vertices) {
  Type f64 = b.getF64Type();
  decision.addSampled({"skew"}, {64, 512, 4096}, [&](Scalar wanted) -> Values {
    Value init = blank(b, {vertices}, b.getI64Type());
    auto table = TabulateOp::create(b, init.getType(), /*gives_weights=*/false,
                                    graph, init);
    arrange(table, GraphLayout::Out);
    Table degrees(b, table.getResult(0));
    Scalar count = min(asIndex(b, wanted), vertices);
    Scalar stride = vertices / max(count, 1);
    auto sampled = [&](Scalar number) {
      return degrees(number * stride).to(f64);
    };
    return {tabulate(b, 1, f64, [&](Scalar) {
      Scalar most = max(foldAlong(b, Combiner::Max, count, sampled), 0);
      return most * count.to(f64) /
             max(foldAlong(b, Combiner::Sum, count, sampled), 1);
    })(0)};
  });
}

namespace {
struct GraphAdvice {
  Value variant, delta, shardSize;
};
} // namespace

/// The cost model takes the first variant.
static GraphAdvice decide(ArrayBuilder &b, Operation *op,
                          ArrayRef<StringRef> names) {
  std::vector<std::string> bucketed;
  if (readsWeights(op))
    bucketed = {"frontier"};
  Parameter parameters[] = {
      {"delta", {0, 1 << 8, 1 << 11, 1 << 14, 1 << 17}, bucketed},
      {"shard_size", {0, 128, 256, 512, 1024}, {"shards", "windows"}}};
  StringRef name = !isa<RelaxOp>(op)  ? "aggregate"
                   : bucketed.empty() ? "spread"
                                      : "relax";
  DecisionBuilder decision(b, name, "graph", names, parameters);

  Value graph = op->getOperand(0);
  Scalar vertices(b, PropertyOp::create(b, GraphProperty::Vertices, graph));
  Scalar edges(b, PropertyOp::create(b, GraphProperty::Edges, graph));
  Type f64 = b.getF64Type();
  decision.addSizes({{"vertices", vertices},
                     {"edges", edges},
                     {"degree", edges.to(f64) / max(vertices.to(f64), 1)}});
  addSkew(b, decision, graph, vertices);
  Values values = decision.build([&]() -> Values { return {b.index(0)}; });
  return {values[0], values[1], values[2]};
}

namespace trigon {
#define GEN_PASS_DEF_PLANTRAVERSALPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct PlanTraversal : trigon::impl::PlanTraversalPassBase<PlanTraversal> {
  using PlanTraversalPassBase::PlanTraversalPassBase;

  void runOnOperation() final;

private:
  void useCsr(AggregateOp op) const;
  Values buildVariant(ArrayBuilder &b, Operation *op, StringRef name,
                      const GraphAdvice &advice) const;
  void offerVariants(Operation *op) const;
};
} // namespace

void PlanTraversal::useCsr(AggregateOp op) const {
  // On a CPU the lanes are vertices, unless there are channels for them.
  bool usesSlices = !gpu && op.getOuts().getType().getRank() == 1;
  arrange(op, usesSlices ? GraphLayout::Slices : GraphLayout::In);
  if (gpu && lanes)
    op.setLanes(lanes.getValue());
}

Values PlanTraversal::buildVariant(ArrayBuilder &b, Operation *op,
                                   StringRef name,
                                   const GraphAdvice &advice) const {
  std::optional<GraphLayout> shards = symbolizeGraphLayout(name);
  Value size = shardSize ? b.index(shardSize) : advice.shardSize;
  if (auto relax = dyn_cast<RelaxOp>(op)) {
    if (shards)
      return runBy(b, relax, RelaxSchedule::Rounds, *shards, size);
    if (name == "frontier")
      return buildFrontier(b, relax, advice.delta);
    return {expandRounds(b, relax, [&](AggregateOp round) { useCsr(round); })};
  }
  auto copy = cast<AggregateOp>(b.clone(*op));
  if (shards)
    arrange(copy, *shards, size);
  else
    useCsr(copy);
  return copy.getResults();
}

void PlanTraversal::offerVariants(Operation *op) const {
  ArrayBuilder b(op);
  auto relax = dyn_cast<RelaxOp>(op);
  SmallVector<StringRef> names;
  NamedAttrList declined;
  auto offer = [&](StringRef name, StringRef obstacle) {
    if (obstacle.empty())
      names.push_back(name);
    else
      declined.set(name, b.getStringAttr(obstacle));
  };
  offer("frontier", relax ? "" : "every vertex sends, so there is no frontier");
  offer("csr", "");
  for (StringRef name : {"shards", "windows"})
    offer(name, !gpu ? "it has a kernel for the GPU only"
                : relax && relax.readsEnds()
                    ? "a shard holds no source's number"
                    : "");
  if (!readsWeights(op))
    remarkPassed(op, "Weights", "the weights are not read");

  GraphAdvice advice = decide(b, op, names);
  ChoiceOp choice =
      buildChoice(b, "graph", names, advice.variant, [&](size_t i) {
        return buildVariant(b, op, names[i], advice);
      });
  if (!declined.empty())
    choice.setDeclinedAttr(declined.getDictionary(b.getContext()));
  op->replaceAllUsesWith(choice);
  op->erase();
}

void PlanTraversal::runOnOperation() {
  auto findUnplanned = [&] {
    return llvm::filter_to_vector(
        collect<Operation *>(getOperation()), [](Operation *op) {
          return isa<AggregateOp, RelaxOp, TabulateOp>(op) &&
                 !cast<DigraphType>(op->getOperand(0).getType()).isArranged();
        });
  };
  for (RelaxOp relax : collect<RelaxOp>(getOperation()))
    if (relax.getNumResults() > 1)
      expandParents(relax);
  for (Operation *op : findUnplanned()) {
    if (isa<TabulateOp>(op))
      arrange(op, GraphLayout::Out);
    else
      offerVariants(op);
  }
}
