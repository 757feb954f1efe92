//===- PlanForest.cpp - Strategies and layouts for forests ----------------===//

#include "trigon/dialect/ir/ForestOps.h"
#include "trigon/passes/decision/Decision.h"
#include "trigon/passes/search/Stages.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

/// As `--force` takes them, by ForestStrategy.
static constexpr StringRef kNames[] = {
    "walk", "ranked", "direct", "shared-data", "shared-forest", "split-forest"};

static Value decide(ArrayBuilder &b, PredictOp op, ArrayRef<StringRef> names,
                    bool forGpu) {
  Scalar rows(b, b.extent(op.getRows(), 0));
  auto describe = [&](ForestProperty property) -> Scalar {
    return {b,
            DescribeOp::create(b, b.getIndexType(), property, op.getForest())};
  };
  auto advise = [&](IntegerAttr wanted) -> Scalar {
    return {b,
            AdviseOp::create(b, b.getIndexType(), op.getForest(), rows,
                             op.getRows().getType().getElementType(), wanted)};
  };
  DecisionBuilder decision(b, "forest", "forest", names);
  decision.addSizes({{"rows", rows},
                     {"columns", describe(ForestProperty::Features)},
                     {"trees", describe(ForestProperty::Trees)},
                     {"depth", describe(ForestProperty::Depth)},
                     {"kind", describe(ForestProperty::Kind)}});
  // Only shared memory can be too small for a forest.
  for (auto [position, name] :
       llvm::enumerate(forGpu ? names : ArrayRef<StringRef>()))
    decision.admit(name, [&] {
      return advise(b.getI64IntegerAttr(static_cast<int64_t>(position))) ==
             position;
    });
  return decision.build([&]() -> Values { return {advise(nullptr)}; }).front();
}

namespace trigon {
#define GEN_PASS_DEF_PLANFORESTPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct PlanForest : trigon::impl::PlanForestPassBase<PlanForest> {
  using PlanForestPassBase::PlanForestPassBase;

  void runOnOperation() final {
    for (PredictOp op : collect<PredictOp>(getOperation()))
      if (!op.getStrategy())
        offerStrategies(op);
  }

private:
  Values runBy(ArrayBuilder &b, PredictOp op, ForestStrategy strategy) const;
  void offerStrategies(PredictOp op) const;
};
} // namespace

Values PlanForest::runBy(ArrayBuilder &b, PredictOp op,
                         ForestStrategy strategy) const {
  auto type = b.getType<ForestType>(getLayoutFor(strategy),
                                    op.getRows().getType().getElementType());
  Value laidOut = LayOutOp::create(b, type, op.getForest(), !nodes, !trees);
  Scalar kind(b, DescribeOp::create(b, b.getIndexType(), ForestProperty::Kind,
                                    op.getForest()));
  SmallVector<StringRef> names = {"numeric", "categorical", "linear"};
  // A leaf's id does not depend on what the leaf holds.
  if (op.getGives() == Prediction::Leaves)
    names.pop_back();
  auto specialize = [&](size_t number) -> Values {
    auto copy = cast<PredictOp>(b.clone(*op));
    copy.getForestMutable().assign(laidOut);
    copy.setStrategy(strategy);
    copy.setKind(static_cast<ForestKind>(number));
    return copy.getResults();
  };
  return buildChoice(b, "_kind", names, min(kind, names.size() - 1), specialize)
      .getResults();
}

void PlanForest::offerStrategies(PredictOp op) const {
  ArrayBuilder b(op);
  SmallVector<StringRef> names;
  SmallVector<ForestStrategy> offered;
  NamedAttrList declined;
  for (auto [number, name] : llvm::enumerate(kNames)) {
    auto strategy = static_cast<ForestStrategy>(number);
    if (isForGpu(strategy) == gpu) {
      names.push_back(name);
      offered.push_back(strategy);
    } else {
      declined.set(name, b.getStringAttr(Twine("it has a kernel for the ") +
                                         (gpu ? "CPU" : "GPU") + " only"));
    }
  }
  Value advice = decide(b, op, names, gpu);
  ChoiceOp choice = buildChoice(b, "forest", names, advice, [&](size_t number) {
    return runBy(b, op, offered[number]);
  });
  choice.setDeclinedAttr(declined.getDictionary(b.getContext()));
  op->replaceAllUsesWith(choice);
  op.erase();
}
