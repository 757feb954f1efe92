//===- PlanSelect.cpp - Offers selections and sorts in each method --------===//

#include "trigon/passes/SelectPlanning.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

/// Replaces `op` by a choice of one copy for each of `methods`, which
/// `addFeatures` describes. The cost model prefers the second under
/// `prefersSecond`.
template <typename Op, typename Method>
static ChoiceOp
offerMethods(ArrayBuilder &b, Op op, StringRef family, ArrayRef<Method> methods,
             bool forGpu, Value prefersSecond, NamedAttrList declined,
             function_ref<void(DecisionBuilder &)> addFeatures) {
  auto names = llvm::map_to_vector(
      methods, [](Method method) { return stringifyEnum(method); });
  SmallVector<Parameter> parameters;
  if (!forGpu)
    parameters.push_back({"digit_bits", {0, 8, 10, 14}, {"radix"}});
  DecisionBuilder decision(b, family, family, names, parameters);
  addFeatures(decision);
  Values decided = decision.build([&]() -> Values {
    return {prefersSecond ? Value(select({b, prefersSecond}, 1, 0))
                          : b.index(0)};
  });
  Value preferred = decided.front();
  auto choice = ChoiceOp::create(
      b, op->getResultTypes(), family, preferred, b.getStrArrayAttr(names),
      declined.empty() ? nullptr : declined.getDictionary(b.getContext()),
      methods.size());
  for (auto [variant, method] :
       llvm::zip_equal(choice.getVariants(), methods)) {
    b.createBlock(&variant);
    auto copy = cast<Op>(b.clone(*op));
    copy.setMethod(method);
    if (method == Method::Radix && !forGpu)
      copy.getDigitBitsMutable().assign(decided.back());
    YieldOp::create(b, copy.getResults());
  }
  op->replaceAllUsesWith(choice.getResults());
  op.erase();
  return choice;
}

static void planSelection(SweepOp sweep, bool forGpu, Technique without) {
  ArrayBuilder b(sweep);
  Value k = b.extents(sweep.getOuts().front()).back();
  Value columns = sweep.getColumns();
  if (sweep.getSegments())
    columns = b.createOrFold<arith::DivUIOp>(
        columns,
        b.createOrFold<arith::MaxUIOp>(sweep.getRows().front(), b.index(1)));
  remarkPassed(sweep, "Selection",
               "the best are selected as the scores are computed, with no "
               "full sort");
  if (without != Technique::None)
    remarkMissed(sweep, "Ablation",
                 "'radix' runs without " + stringifyEnum(without));

  ChoiceOp choice = offerMethods<SweepOp, SelectMethod>(
      b, sweep, "select", {SelectMethod::Stream, SelectMethod::Radix}, forGpu,
      prefersRadixSelect(b, k, columns, forGpu), {},
      [&](DecisionBuilder &decision) {
        addFeatures(b, decision, sweep, k, columns);
      });
  if (without != Technique::None)
    cast<SweepOp>(choice.getVariants().back().front().front())
        .setWithout(without);
}

static void planSort(SortOp sort, bool forGpu) {
  ArrayBuilder b(sort);
  NamedAttrList declined;
  auto decline = [&](SortMethod method, StringRef reason) {
    declined.set(stringifyEnum(method), b.getStringAttr(reason));
  };
  SmallVector<SortMethod> methods{forGpu ? SortMethod::Warpsort
                                         : SortMethod::Merge};
  if (forGpu)
    decline(SortMethod::Merge, "it has a kernel for the CPU only");
  else
    decline(SortMethod::Warpsort, "it has a kernel for the GPU only");

  Value prefersRadix;
  if (sort.getLess().empty()) {
    methods.push_back(SortMethod::Radix);
    prefersRadix =
        prefersRadixSort(b, b.extents(sort.getInput()).back(), forGpu);
    remarkPassed(sort, "Radix", "plain keys can be sorted by their digits");
  } else {
    StringRef reason = "a comparator gives no digits to sort by";
    decline(SortMethod::Radix, reason);
    remarkMissed(sort, "Radix", "elements are compared in pairs: " + reason);
  }
  offerMethods<SortOp, SortMethod>(
      b, sort, "sort", methods, forGpu, prefersRadix, declined,
      [&](DecisionBuilder &decision) { addFeatures(b, decision, sort); });
}

namespace trigon {
#define GEN_PASS_DEF_PLANSELECTPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct PlanSelect : trigon::impl::PlanSelectPassBase<PlanSelect> {
  using PlanSelectPassBase::PlanSelectPassBase;

  Technique getTurnedOff() const {
    auto unless = [&](bool isOn, Technique technique) {
      return gpu && !isOn ? technique : Technique::None;
    };
    return unless(hierarchy, Technique::Hierarchy) |
           unless(buffer, Technique::Buffer) |
           unless(rescheduling, Technique::Rescheduling) |
           unless(padding, Technique::Padding) |
           unless(scaling, Technique::Scaling) |
           unless(fusion, Technique::Fusion);
  }

  void runOnOperation() final {
    for (SweepOp sweep : collect<SweepOp>(getOperation()))
      if (isSelection(sweep.getConsumer()) && !sweep.getMethod())
        planSelection(sweep, gpu, getTurnedOff());
    for (SortOp sort : collect<SortOp>(getOperation()))
      if (!sort.getMethod())
        planSort(sort, gpu);
  }
};
} // namespace
