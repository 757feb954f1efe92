//===- CarryBounds.cpp - Offers a search in a loop as `carried` -----------===//
//
// This file finds the searches, and what moves around them. What is carried is
// the business of a Strategy.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/carried/Movement.h"
#include "trigon/passes/decision/Decision.h"
#include "trigon/passes/fusion/Fusion.h"

#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

constexpr StringLiteral kVariantName = "carried";

/// The first that is meant for a search, and does not decline it, serves it.
static SmallVector<const Strategy *> getStrategies() {
  return {&getGroupBounds(), &getShortlists(), &getNeighborLists()};
}

/// The searches of `plain`, which are as the analysis left them.
static SmallVector<SearchOp> getModels(ChoiceOp site) {
  return llvm::to_vector(site.getVariants().front().getOps<SearchOp>());
}

static bool isSite(ChoiceOp choice) {
  return choice.getFamily() == "search" &&
         cast<StringAttr>(choice.getNames()[0]) == "plain" &&
         !getModels(choice).empty() &&
         !llvm::is_contained(choice.getNames().getAsValueRange<StringAttr>(),
                             kVariantName);
}

//===----------------------------------------------------------------------===//
// What moves
//===----------------------------------------------------------------------===//

static bool readsMoving(Region &region, const Dependence &dependence) {
  llvm::SetVector<Value> captured;
  getUsedValuesDefinedAbove(region, captured);
  return dependence.anyMoves(captured.getArrayRef());
}

static Motion findMotion(ChoiceOp site, const Dependence &dependence) {
  Motion motion;
  for (SearchOp search : getModels(site)) {
    motion.queries |= dependence.moves(search.getQueries());
    motion.points |= dependence.moves(search.getPoints());
    motion.score |= readsMoving(search.getScore(), dependence) ||
                    (search.getLimit() && dependence.moves(search.getLimit()));
    motion.formula |= readsMoving(search.getFormula(), dependence);
  }
  return motion;
}

static StringRef describe(Motion motion) {
  if (motion.queries && motion.points)
    return "the queries and the points move";
  return motion.queries ? "the queries move" : "the points move";
}

/// The outermost of `loops` that only goes on with the movement of the first.
/// One that starts it afresh, as a loop over trials does, drops the state.
static Operation *findScope(ChoiceOp site, ArrayRef<Operation *> loops,
                            Motion motion) {
  Operation *scope = loops.front();
  for (Operation *outer : loops.drop_front()) {
    Motion evolving = findMotion(site, findEvolving(outer));
    if (findMotion(site, findMoving(outer)) != motion ||
        evolving.queries != motion.queries || evolving.points != motion.points)
      break;
    scope = outer;
  }
  return scope;
}

/// Whether `other` could be a turn of `search`: they differ only in what moves.
static bool isAnotherTurn(SearchOp search, SearchOp other, Motion motion) {
  return search.getConsumer() == other.getConsumer() &&
         search.getMetric() == other.getMetric() &&
         search.getIsUnsigned() == other.getIsUnsigned() &&
         search.getLimit() == other.getLimit() &&
         llvm::equal(search->getOperandTypes(), other->getOperandTypes()) &&
         (motion.queries || search.getQueries() == other.getQueries()) &&
         (motion.points || search.getPoints() == other.getPoints()) &&
         llvm::all_of_zip(search->getRegions(), other->getRegions(),
                          [](Region &a, Region &b) {
                            return OperationEquivalence::isRegionEquivalentTo(
                                &a, &b, OperationEquivalence::IgnoreLocations);
                          });
}

/// The first of `ops` that could be a turn of `site`, or null.
template <typename Range>
static ChoiceOp findAnotherTurn(Range &&ops, ChoiceOp site, Motion motion) {
  for (Operation &op : ops)
    if (auto other = dyn_cast<ChoiceOp>(op);
        other && isSite(other) &&
        llvm::all_of_zip(getModels(site), getModels(other),
                         [&](SearchOp a, SearchOp b) {
                           return isAnotherTurn(a, b, motion);
                         }))
      return other;
  return nullptr;
}

//===----------------------------------------------------------------------===//
// The variant
//===----------------------------------------------------------------------===//

namespace {
/// Gives sites the variant. The loop carries whether the state is warm, the
/// sizes that it was made for, and then the state of the strategy.
struct Carrier {
  static constexpr size_t kSizes = 4;

  SmallVector<Type> getStateTypes(ChoiceOp site) const;
  Values addVariant(ChoiceOp site, ValueRange state) const;
  Values buildTurn(ArrayBuilder &b, ChoiceOp site, ValueRange state) const;

  const Strategy &strategy;
  Motion motion;
  bool forGpu;
  /// Searches that share their state gain only if they all keep it.
  DistinctAttr group;
};
} // namespace

SmallVector<Type> Carrier::getStateTypes(ChoiceOp site) const {
  Builder b(site);
  SmallVector<Type> types{b.getI1Type()};
  types.append(kSizes, b.getIndexType());
  types.append(strategy.getStateTypes(getModels(site).front(), motion));
  return types;
}

/// Copies `plain`. `emit` builds each of its searches, and maps the results.
static Values copyPlain(ArrayBuilder &b, Block &plain,
                        function_ref<void(SearchOp, IRMapping &)> emit,
                        OpGroup &copies) {
  IRMapping mapping;
  for (Operation &op : plain.without_terminator()) {
    if (auto search = dyn_cast<SearchOp>(op); search && emit)
      emit(search, mapping);
    else
      copies.insert(b.clone(op, mapping));
  }
  return llvm::map_to_vector(
      plain.getTerminator()->getOperands(),
      [&](Value result) { return mapping.lookupOrDefault(result); });
}

static Values emitWith(ArrayBuilder &b, Block &plain,
                       function_ref<Values(SearchOp)> answer) {
  OpGroup copies;
  auto emit = [&](SearchOp model, IRMapping &mapping) {
    // The `outs` of a fill are made inside the variant.
    auto copy = cast<SearchOp>(b.clone(*model, mapping));
    mapping.map(model.getResults(), answer(copy));
    if (copy->use_empty())
      copy.erase();
  };
  return copyPlain(b, plain, emit, copies);
}

static Values emitAnew(ArrayBuilder &b, Block &plain, bool forGpu) {
  OpGroup copies;
  // The results are replaced, so they wait in an op meanwhile.
  auto waiting = YieldOp::create(b, copyPlain(b, plain, nullptr, copies));
  offerVariants(copies, forGpu);
  Values results(waiting.getOperands());
  waiting.erase();
  return results;
}

/// Offers the usual variants for the bare searches of a strategy.
static void planInnerSearches(Block &variant, bool forGpu) {
  SmallVector<SearchOp> bare;
  variant.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (auto search = dyn_cast<SearchOp>(op);
        search && !search.getPacked() &&
        llvm::all_of(search.getBounds().getOps(), [](Operation &bound) {
          return isa<GeometryOp, WindowOp, YieldOp>(bound);
        }))
      bare.push_back(search);
    return isa<ChoiceOp>(op) ? WalkResult::skip() : WalkResult::advance();
  });
  for (SearchOp search : bare) {
    OpGroup group;
    group.insert(search);
    offerVariants(group, forGpu);
  }
}

Values Carrier::buildTurn(ArrayBuilder &b, ChoiceOp site,
                          ValueRange state) const {
  SmallVector<SearchOp> models = getModels(site);
  SearchOp search = models.front();
  Values sizes{
      search.getRows(), search.getColumns(), b.extent(search.getPoints(), 1),
      isSelection(search.getConsumer()) ? b.extent(search.getOuts().front(), 1)
                                        : b.index(0)};
  Scalar isWarm(b, state.front());
  for (auto [now, before] : llvm::zip_equal(sizes, state.slice(1, kSizes)))
    isWarm = isWarm & (Scalar(b, now) == Scalar(b, before));

  Block &plain = site.getVariants().front().front();
  SearchSite inside{b, models, forGpu};
  Step step =
      strategy.step({inside, motion, isWarm, state.drop_front(1 + kSizes),
                     [&](auto answer) { return emitWith(b, plain, answer); },
                     [&] { return emitAnew(b, plain, forGpu); }});

  Values yielded = step.results;
  yielded.push_back(b.constant(b.getBoolAttr(true)));
  llvm::append_range(yielded, llvm::concat<Value>(sizes, step.state));
  return yielded;
}

Values Carrier::addVariant(ChoiceOp site, ValueRange state) const {
  ArrayBuilder b(site);
  SmallVector<Attribute> names(site.getNames().getValue());
  auto pays = [&](ArrayBuilder &there) {
    return strategy.canPay({there, getModels(site), forGpu}, motion);
  };
  Value preferred =
      widenDecision(site, motion.queries ? "_of_moving" : "_to_moving",
                    kVariantName, group, pays);
  names.push_back(b.getStringAttr(kVariantName));
  SmallVector<Type> types(site.getResultTypes());
  llvm::append_range(types, state.getTypes());
  auto choice = ChoiceOp::create(b, types, site.getFamily(), preferred,
                                 b.getArrayAttr(names), site.getDeclinedAttr(),
                                 names.size());

  Block *variant = b.createBlock(&choice.getVariants().back());
  YieldOp::create(b, buildTurn(b, site, state));
  planInnerSearches(*variant, forGpu);

  // The other variants let the state go cold.
  for (auto [from, to] : llvm::zip(site.getVariants(), choice.getVariants())) {
    to.takeBody(from);
    Operation *yield = to.front().getTerminator();
    b.setInsertionPoint(yield);
    Values passed(state);
    passed.front() = b.constant(b.getBoolAttr(false));
    yield->insertOperands(yield->getNumOperands(), passed);
  }
  site.replaceAllUsesWith(choice.getResults().drop_back(state.size()));
  site.erase();
  return Values(choice.getResults().take_back(state.size()));
}

//===----------------------------------------------------------------------===//
// The pass
//===----------------------------------------------------------------------===//

/// The strategy for `site`; or null, and the reason in `refusal`.
static const Strategy *findStrategy(ChoiceOp site, Motion motion,
                                    std::string &refusal) {
  SearchOp search = getModels(site).front();
  if (motion.formula)
    refusal = "the metric itself changes from turn to turn";
  else if (!motion.queries && !motion.points)
    refusal = "neither the queries nor the points move";
  else
    refusal = explainNoBound(search);
  if (!refusal.empty())
    return nullptr;

  for (const Strategy *strategy : getStrategies()) {
    if (!strategy->isMeantFor(search, motion))
      continue;
    refusal = strategy->explainDeclined(search, motion);
    if (refusal.empty())
      return strategy;
  }
  if (refusal.empty())
    refusal = "only a selection, or the pairs within a limit, can be carried";
  return nullptr;
}

static void decline(ChoiceOp site, StringRef reason) {
  remarkMissed(site, "Carried", "each turn searches anew: " + reason);
  NamedAttrList declined(site.getDeclinedAttr());
  declined.set(kVariantName, StringAttr::get(site.getContext(), reason));
  site.setDeclinedAttr(declined.getDictionary(site.getContext()));
}

/// Serves `site`, and removes from `pending` the sites that share its state.
static void carryBounds(ChoiceOp site, llvm::SetVector<Operation *> &pending,
                        bool forGpu) {
  SmallVector<Operation *> loops = getLoopsAround(site);
  Motion motion;
  while (!loops.empty() &&
         (motion = findMotion(site, findMoving(loops.front()))) == Motion())
    loops.erase(loops.begin());
  // A search in which nothing moves is hoisted whole.
  if (loops.empty())
    return;

  std::string refusal;
  const Strategy *strategy = findStrategy(site, motion, refusal);
  if (!strategy)
    return decline(site, refusal);
  remarkPassed(site, "Carried",
               describe(motion) + ", so the loop carries " +
                   strategy->describe());

  Operation *loop = loops.front(), *first = findScope(site, loops, motion);
  Block &block = *loop->getBlock();
  SmallVector<Operation *> sites{site};
  if (ChoiceOp before = findAnotherTurn(
          llvm::make_range(loop->getReverseIterator(), block.rend()), site,
          motion)) {
    remarkPassed(before, "Carried", "this starts the bounds of the next loop");
    sites.push_back(before);
    if (first == loop)
      first = before;
  }
  if (ChoiceOp after = findAnotherTurn(
          llvm::make_range(loop->getIterator(), block.end()), site, motion)) {
    remarkPassed(after, "Carried", "this uses the bounds of the last loop");
    sites.push_back(after);
  }
  pending.set_subtract(sites);

  Carrier carrier{*strategy, motion, forGpu,
                  DistinctAttr::create(UnitAttr::get(site.getContext()))};
  carryState(first, sites, carrier.getStateTypes(site),
             [&](Operation *each, ValueRange state) {
               return carrier.addVariant(cast<ChoiceOp>(each), state);
             });
}

namespace trigon {
#define GEN_PASS_DEF_CARRYBOUNDSPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct CarryBounds : trigon::impl::CarryBoundsPassBase<CarryBounds> {
  using CarryBoundsPassBase::CarryBoundsPassBase;

  void runOnOperation() final {
    for (auto function : getOperation().getOps<func::FuncOp>()) {
      SmallVector<ChoiceOp> sites = collect<ChoiceOp>(function);
      llvm::erase_if(sites, [](ChoiceOp choice) {
        return !isSite(choice) || getLoopsAround(choice).empty();
      });
      if (sites.empty())
        continue;
      // The deepest go first, as they have first call on their neighbours.
      llvm::sort(sites, [](ChoiceOp a, ChoiceOp b) {
        return getLoopsAround(a).size() < getLoopsAround(b).size();
      });
      llvm::SetVector<Operation *> pending(sites.begin(), sites.end());
      while (!pending.empty())
        carryBounds(cast<ChoiceOp>(pending.pop_back_val()), pending, gpu);
      // A strategy may have left a compaction.
      fusion::formSweeps(function);
      simplify(function);
    }
  }
};
} // namespace
