//===- SearchDecision.cpp - The features of a search ----------------------===//

#include "trigon/passes/decision/Decision.h"
#include "trigon/passes/search/SearchRule.h"
#include "trigon/passes/search/Stages.h"
#include "trigon/passes/search/Survey.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

/// The share of the search's usual time that each level may take. That time is
/// of the product alone, which is a small part of a search among few points.
constexpr double kShares[] = {0.02, 0.1, 0.4};

/// What `look` finds on a sample; or ones, as if every pair survived, where
/// `budget` buys no sample that says anything.
static Values survey(const SearchSite &site, const CostModel &costs,
                     Scalar budget, size_t results,
                     function_ref<Values(const Survey &)> look) {
  ArrayBuilder &b = site.b;
  Scalar isAffordable = Survey::getLeastBudget(costs) <= budget * 2;
  isAffordable = isAffordable & (costs.sizes.queries * costs.sizes.points > 0);
  // A choice, so that a small search need not compile the survey.
  auto build = [&](size_t variant) {
    return variant == 0 ? Values(results, b.real(b.getF64Type(), 1))
                        : look(Survey(site, costs, budget));
  };
  return buildChoice(b, "_budget", {"short", "enough"},
                     asIndex(b, isAffordable), build)
      .getResults();
}

static void addSurvivors(DecisionBuilder &decision, const SearchSite &site,
                         const CostModel &costs) {
  StringRef names[] = {"survivors.quantized", "survivors.landmarks",
                       "survivors.tree", "alignment"};
  auto look = [&](const Survey &sample) -> Values {
    Rates rates = sample.screen();
    return {rates[Rates::Quantized], rates[Rates::Grouped], rates[Rates::Boxed],
            rates[Rates::Alignment] * costs.sizes.dimensions};
  };
  decision.addSampled(names, kShares, [&](Scalar share) {
    return survey(site, costs, costs.usual() * share, std::size(names), look);
  });
}

/// The share of the pairs that the narrowest projection leaves.
static void addProjected(DecisionBuilder &decision, const SearchSite &site,
                         const CostModel &costs) {
  ArrayBuilder &b = site.b;
  decision.addSampled({"survivors.projected"}, kShares, [&](Scalar share) {
    Scalar budget = costs.usual() * share;
    return survey(site, costs, budget, 1, [&](const Survey &sample) -> Values {
      Scalar levels = min(sample.countLevels(budget), 1);
      Table rates = sample.tryProjections(levels);
      return iterate(b, levels, b.real(b.getF64Type(), 1),
                     [&](Scalar level, ValueRange) -> Values {
                       return {rates(level).to(b.getF64Type())};
                     });
    });
  });
}

/// A default profile is trained on the nearest of `f32` rows by a Euclidean
/// distance, and says nothing of other searches.
static StringRef getDecisionName(SearchOp search) {
  bool isUsual =
      search.getConsumer() == Consumer::Smallest &&
      llvm::is_contained({Metric::L2, Metric::SquaredL2}, search.getMetric()) &&
      getElementTypeOrSelf(search.getPoints()).isF32() &&
      explainNoBound(search).empty();
  return isUsual ? "nearest" : "search";
}

Advice trigon::decideSearch(const SearchSite &site,
                            ArrayRef<SearchVariant> offered,
                            ArrayRef<StringRef> names) {
  ArrayBuilder &b = site.b;
  std::vector<std::string> tiled;
  if (!site.forGpu && explainNoProduct(site.front()).empty())
    tiled = {"dense", "quantized"};
  Parameter parameters[] = {
      {"width", {0, 32, 48, 64, 96, 128, 192}, {"projected"}},
      {"stacked", {0, 1}, {"projected"}},
      {"landmarks", {0, 1, 2, 4, 8}, {"landmarks"}},
      {"tile", {0, 64, 128, 256}, tiled}};
  DecisionBuilder decision(b, getDecisionName(site.front()), "search", names,
                           parameters);

  CostModel costs(site);
  const auto &[m, n, d, k, batch] = costs.sizes;
  decision.addSizes({{"queries", m},
                     {"points", n},
                     {"dimensions", d},
                     {"results", k},
                     {"pairs", m * n},
                     {"work", m * n * d},
                     {"share", k / max(n, 1)},
                     {"queries_per_point", m / max(n, 1)},
                     {"batches", m / max(batch, 1)}});
  if (canBeSurveyed(site, offered)) {
    addSurvivors(decision, site, costs);
    if (llvm::is_contained(offered, SearchVariant::Projected))
      addProjected(decision, site, costs);
  }
  decision.admit("tree", [&] { return admitsTree(costs.sizes); });

  Values values = decision.build([&]() -> Values {
    Advice advice = buildSearchRule(site, offered);
    return {advice.variant, advice.width, advice.groupsProxies};
  });
  Scalar width(b, values[1]);
  width = select(width == 0, getUsualWidth(b, costs.sizes), width);
  return {values[0], width, values[2], values[3],
          tiled.empty() ? nullptr : values[4]};
}
