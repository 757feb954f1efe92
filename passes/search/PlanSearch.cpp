//===- PlanSearch.cpp - Offers each search in its sound variants ----------===//

#include "trigon/dialect/ir/DecisionOps.h"
#include "trigon/passes/search/Analysis.h"
#include "trigon/passes/search/SearchRule.h"
#include "trigon/passes/search/Stages.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace trigon;

static bool isUnplanned(SearchOp search) {
  return !search.getPacked() && !search->getParentOfType<ChoiceOp>() &&
         !search->getParentOfType<FeaturesOp>();
}

//===----------------------------------------------------------------------===//
// The count and the fill of one `within`
//===----------------------------------------------------------------------===//

static llvm::SetVector<Value> getInputs(Operation *op) {
  llvm::SetVector<Value> inputs(op->operand_begin(), op->operand_end());
  getUsedValuesDefinedAbove(op->getRegions(), inputs);
  return inputs;
}

/// The count of the same pairs from which the `starts` of `fill` are computed.
static SearchOp findCount(SearchOp fill) {
  llvm::SetVector<Value> sources;
  sources.insert(fill.getStarts());
  for (size_t next = 0; next < sources.size(); ++next) {
    Operation *op = sources[next].getDefiningOp();
    if (isa_and_present<MapOp, ScanOp>(op))
      sources.insert_range(getInputs(op));
    auto count = dyn_cast_if_present<SearchOp>(op);
    if (count && count.getConsumer() == Consumer::Count &&
        count.getMetric() == fill.getMetric() &&
        count.getQueries() == fill.getQueries() &&
        count.getPoints() == fill.getPoints() &&
        count.getIsUnsigned() == fill.getIsUnsigned())
      return count;
  }
  return nullptr;
}

/// `count`, `fill`, and the ops between them that wait for `count`. Empty if
/// those cannot all move down to `fill`.
static OpGroup groupWithCount(SearchOp count, SearchOp fill) {
  if (count->getBlock() != fill->getBlock() || !isUnplanned(count) ||
      explainUnprunable(count) != explainUnprunable(fill) ||
      hasThresholdPerPair(count) != hasThresholdPerPair(fill))
    return {};
  OpGroup group;
  group.insert(count);
  for (Operation *op = count->getNextNode(); op != fill;
       op = op->getNextNode()) {
    if (llvm::none_of(getInputs(op), [&](Value input) {
          return group.contains(input.getDefiningOp());
        }))
      continue;
    if (!isMemoryEffectFree(op) || !collect<SearchOp>(op).empty() ||
        isa<ChoiceOp>(op))
      return {};
    group.insert(op);
  }
  group.insert(fill);
  return group;
}

//===----------------------------------------------------------------------===//
// Choices
//===----------------------------------------------------------------------===//

static void remarkBounds(SearchOp search) {
  if (std::string reason = explainNoBound(search); !reason.empty())
    remarkMissed(search, "Bound", "every pair is scored: " + reason);
  else if (explainNoProduct(search).empty())
    remarkPassed(search, "Bound",
                 "a matrix product bounds '" +
                     stringifyEnum(search.getMetric()) +
                     "', as do the edge and angular inequalities, and only "
                     "the pairs that they leave are scored");
  else
    remarkPassed(search, "Bound",
                 "the triangle inequality bounds the metric, and only the "
                 "pairs that it leaves are scored");
}

ChoiceOp trigon::offerVariants(const OpGroup &group, bool forGpu,
                               Refinement without,
                               ArrayRef<std::string> wanted) {
  auto search = cast<SearchOp>(group.back());
  ArrayBuilder b(search);
  SearchSite site{b, search, forGpu, without};
  SmallVector<const VariantInfo *> offered;
  SmallVector<SearchVariant> variants;
  SmallVector<StringRef> names;
  NamedAttrList declined;
  for (const VariantInfo &info : getSearchVariants()) {
    bool isWanted = wanted.empty() || info.variant == SearchVariant::Plain ||
                    llvm::is_contained(wanted, info.name);
    std::string reason =
        isWanted ? info.explainDeclined(site) : "it was left out of the plan";
    if (!reason.empty()) {
      declined.set(info.name, b.getStringAttr(reason));
      continue;
    }
    offered.push_back(&info);
    variants.push_back(info.variant);
    names.push_back(info.name);
  }

  site.advice = decideSearch(site, variants, names);
  ChoiceOp choice = splitSite(site, group, "search", names, site.advice.variant,
                              [&](const SearchSite &copy, size_t number) {
                                offered[number]->prepare(copy);
                              });
  if (!declined.empty())
    choice.setDeclinedAttr(declined.getDictionary(choice.getContext()));
  return choice;
}

static void planSearches(func::FuncOp function, bool forGpu, Refinement without,
                         ArrayRef<std::string> wanted) {
  for (SearchOp search : collect<SearchOp>(function))
    if (isUnplanned(search))
      analyzeSearch(search);

  // A fill comes first here, and takes its count along.
  llvm::SetVector<Operation *> pending;
  for (SearchOp search : collect<SearchOp>(function))
    if (isUnplanned(search))
      pending.insert(search);
  while (!pending.empty()) {
    auto search = cast<SearchOp>(pending.pop_back_val());
    OpGroup group;
    if (SearchOp count = search.getStarts() ? findCount(search) : nullptr) {
      search->setDiscardableAttr(kUncountedAttrName,
                                 UnitAttr::get(search.getContext()));
      group = groupWithCount(count, search);
      if (!group.empty()) {
        pending.remove(count);
      } else {
        // Their variants may differ, and only some cut a row into parts.
        useOnePart(count);
        useOnePart(search);
      }
    }
    group.insert(search);
    remarkBounds(search);
    offerVariants(group, forGpu, without, wanted);
  }
}

namespace trigon {
#define GEN_PASS_DEF_PLANSEARCHPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct PlanSearch : trigon::impl::PlanSearchPassBase<PlanSearch> {
  using PlanSearchPassBase::PlanSearchPassBase;

  void runOnOperation() final {
    Refinement leftOut = Refinement::None;
    for (const std::string &name : without) {
      std::optional<Refinement> refinement = symbolizeRefinement(name);
      if (!refinement) {
        getOperation().emitError("unknown refinement '") << name << "'";
        return signalPassFailure();
      }
      leftOut = leftOut | *refinement;
    }
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      planSearches(function, gpu, leftOut, variants);
      simplify(function);
    }
  }
};
} // namespace
