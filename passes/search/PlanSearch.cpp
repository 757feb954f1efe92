//===- PlanSearch.cpp - Offers each search in its sound variants ----------===//

#include "trigon/passes/search/Planning.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace trigon;

/// Why no bound may ever skip a pair of `search`; empty if one may.
static std::string explainUnprunable(SearchOp search) {
  if (canFault(search.getFormula()) || canFault(search.getScore()))
    return "a check can fail on any pair, so none may be skipped";
  if (search.getMetric() == Metric::Custom)
    return "a product gives no bound on a custom metric";
  if (!isProductMetric(search.getMetric()))
    return ("a product gives no bound on '" +
            stringifyEnum(search.getMetric()) + "'")
        .str();
  return "";
}

/// Why `search` cannot use a product as a bound; empty if it can.
static std::string explainUnbounded(SearchOp search) {
  std::string reason = explainUnprunable(search);
  if (reason.empty() && !search.selectsByDistance() && !search.getLimit())
    return "there is no threshold on the distance to compare a bound with";
  return reason;
}

static bool isUnplanned(SearchOp search) {
  return !search.getPacked() && !search->getParentOfType<ChoiceOp>();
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
      explainUnbounded(count) != explainUnbounded(fill))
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

static void buildVariant(Region &variant, const OpGroup &group,
                         ValueRange results, std::optional<Encoding> encoding) {
  auto search = cast<SearchOp>(group.back());
  ArrayBuilder b(search);
  b.createBlock(&variant);
  Value packed;
  if (encoding)
    packed =
        PackOp::create(b, b.getType<PackedType>(*encoding, search.getMetric()),
                       search.getPoints(), Value(), search.getIsUnsigned());
  IRMapping mapping;
  for (Operation *op : group)
    if (auto copy = dyn_cast<SearchOp>(b.clone(*op, mapping)); copy && packed)
      copy.getPackedMutable().assign(packed);
  YieldOp::create(b, llvm::map_to_vector(results, [&](Value result) {
                    return mapping.lookup(result);
                  }));
}

/// Puts `group`, which ends in a search, into a choice.
static void offerVariants(const OpGroup &group, bool forGpu) {
  auto search = cast<SearchOp>(group.back());
  std::string refusal = explainUnbounded(search);
  SmallVector<StringRef> names{"plain", "dense"};
  SmallVector<std::optional<Encoding>> encodings{
      std::nullopt, refusal.empty() ? Encoding::Float : Encoding::Exact};
  if (refusal.empty())
    remarkPassed(search, "Bound",
                 "a matrix product bounds '" +
                     stringifyEnum(search.getMetric()) +
                     "', and only the pairs that it leaves are scored");
  else
    remarkMissed(search, "Bound", "every pair is scored: " + refusal);

  if (forGpu)
    refusal = "the int8 bound has a kernel for the CPU only";
  ArrayBuilder b(search);
  DictionaryAttr declined;
  if (refusal.empty()) {
    names.push_back("quantized");
    encodings.emplace_back(Encoding::Int8);
  } else {
    declined = b.getDictionaryAttr(
        b.getNamedAttr("quantized", b.getStringAttr(refusal)));
  }

  SmallVector<Value> results = findResults(group);
  SmallVector<SearchVariant> offered{SearchVariant::Plain, SearchVariant::Dense,
                                     SearchVariant::Quantized};
  offered.resize(names.size());
  Value preferred = buildSearchRule({b, search, forGpu}, offered);
  auto choice =
      ChoiceOp::create(b, ValueRange(results).getTypes(), "search", preferred,
                       b.getStrArrayAttr(names), declined, names.size());
  for (auto [variant, encoding] :
       llvm::zip_equal(choice.getVariants(), encodings))
    buildVariant(variant, group, results, encoding);
  replaceGroup(group, results, choice.getResults());
}

static void planSearches(func::FuncOp function, bool forGpu) {
  for (SearchOp search : collect<SearchOp>(function))
    if (isUnplanned(search) && explainUnprunable(search).empty())
      exposeThreshold(search);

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
      if (!group.empty())
        pending.remove(count);
    }
    group.insert(search);
    offerVariants(group, forGpu);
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
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      planSearches(function, gpu);
      simplify(function);
    }
  }
};
} // namespace
