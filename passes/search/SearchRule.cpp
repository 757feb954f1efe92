//===- SearchRule.cpp - The cost model of a search ------------------------===//
//
// Sizes settle a small search. A large one is first screened on a sample, and
// only if that shows a decaying spectrum are projections tried on it. Each step
// is a unit of its own, and so is compiled only if it is reached.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/search/SearchRule.h"
#include "trigon/passes/search/Stages.h"
#include "trigon/passes/search/Survey.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;
using enum SearchVariant;

/// Packing the points pays from this many queries, points and pairs.
constexpr double kDenseQueries = 5, kDensePoints = 24, kDensePairs = 4096;
/// Quantising pays from this many coordinates, while the results are at most
/// one point in this many.
constexpr double kQuantizedCoordinates = 24, kQuantizedPointsPerResult = 64;
/// A tree pays whatever the points are from this many of them, and from 8 times
/// as many for every two coordinates past these. It needs this many queries,
/// and one more for this many points, and keeps up to this many results.
constexpr double kTreePoints = 256, kTreeCoordinates = 4, kTreeQueries = 64,
                 kTreePointsPerQuery = 200, kTreeResults = 256;

/// A search is surveyed from this many nanoseconds. The two steps may each take
/// this share of its time.
constexpr double kSurveyedTime = 2e7, kScreenShare = 0.02, kTrialShare = 0.025;
/// An estimate must be this far below that of the sizes' choice to overrule it.
constexpr double kDoubt = 0.85;
/// Projections are tried if pairs are this much more aligned than by chance.
constexpr double kLeastAlignment = 2.5;
/// Without a survey, a projection keeps one coordinate in this many, or these.
constexpr int64_t kCoordinatesPerProxy = 6, kLeastWidth = 16, kMostWidth = 256;

namespace {
class Rule {
public:
  Rule(const SearchSite &site, ArrayRef<SearchVariant> offered)
      : site(site), b(site.b), offered(offered), costs(site) {}

  Advice build() const;

private:
  bool offers(SearchVariant variant) const {
    return llvm::is_contained(offered, variant);
  }
  int64_t getPosition(SearchVariant variant) const {
    return llvm::find(offered, variant) - offered.begin();
  }

  Advice adviseBySizes() const;
  Scalar deservesSurvey(const Advice &bySizes) const;
  Advice adviseBySurvey(const Advice &bySizes) const;
  Advice considerProjections(const Survey &survey, const Rates &rates,
                             Scalar levels, const Advice &sofar,
                             Scalar toBeat) const;
  /// `otherwise`, unless `condition` calls for the unit that `build` makes.
  ChoiceOp refine(StringRef family, ArrayRef<StringRef> names, Scalar condition,
                  const Advice &otherwise, function_ref<Advice()> build) const;

  const SearchSite &site;
  ArrayBuilder &b;
  ArrayRef<SearchVariant> offered;
  CostModel costs;
};
} // namespace

static Advice getAdvice(ChoiceOp choice) {
  return {choice.getResult(0), choice.getResult(1), choice.getResult(2)};
}

ChoiceOp Rule::refine(StringRef family, ArrayRef<StringRef> names,
                      Scalar condition, const Advice &otherwise,
                      function_ref<Advice()> build) const {
  return buildChoice(
      b, family, names, asIndex(b, condition), [&](size_t number) -> Values {
        Advice advice = number == 0 ? otherwise : build();
        return {advice.variant, advice.width, advice.groupsProxies};
      });
}

Scalar trigon::admitsTree(const Sizes &sizes) {
  Scalar fits = sizes.points < 0x1p31;
  return fits & (sizes.results <= kTreeResults);
}

Advice Rule::adviseBySizes() const {
  const auto &[m, n, d, k, batch] = costs.sizes;
  Scalar preferred = asIndex(b, 0);
  auto prefer = [&](SearchVariant variant, Scalar condition) {
    if (offers(variant))
      preferred = select(condition, getPosition(variant), preferred);
  };
  Scalar packs =
      (m >= kDenseQueries) & (n >= kDensePoints) & (m * n >= kDensePairs);
  prefer(Dense, packs);
  Scalar quantizes = packs & costs.prefersBytes();
  quantizes = quantizes & (d >= kQuantizedCoordinates);
  prefer(Quantized, quantizes & (k * kQuantizedPointsPerResult <= n));
  if (offers(Tree)) {
    Scalar excess = asIndex(b, min(max(d - kTreeCoordinates, 0), 16));
    Value one = b.index(1);
    Scalar growth = excess.apply<arith::ShLIOp>(one, Value(excess * 3));
    Scalar fills = n >= sqrt(growth.to(n.getType())) * kTreePoints;
    fills = fills & (m >= n / kTreePointsPerQuery + kTreeQueries);
    prefer(Tree, fills & admitsTree(costs.sizes));
  }

  return {preferred, getUsualWidth(b, costs.sizes), b.index(0)};
}

Scalar trigon::getUsualWidth(ArrayBuilder &b, const Sizes &sizes) {
  Scalar width = asIndex(b, sizes.dimensions) / kCoordinatesPerProxy;
  width = (width + kLeastWidth - 1) / kLeastWidth * kLeastWidth;
  return min(max(width, kLeastWidth), kMostWidth);
}

Scalar Rule::deservesSurvey(const Advice &bySizes) const {
  Scalar variant(b, bySizes.variant), time = costs.usual();
  Scalar isOpen = variant != getPosition(Plain);
  isOpen = isOpen & (variant != getPosition(Tree));
  isOpen = isOpen & (time >= kSurveyedTime);
  Scalar least = Survey::getLeastBudget(costs);
  return isOpen & (least <= time * (2 * kScreenShare));
}

Advice Rule::adviseBySurvey(const Advice &bySizes) const {
  Scalar usual = costs.usual();
  Survey survey(site, costs, usual * kScreenShare);
  Rates rates = survey.screen();

  // The sample says nothing of landmarks or boxes for an inner product.
  bool isDot = site.front().getMetric() == Metric::Dot;
  Scalar incumbent(b, bySizes.variant), preferred = incumbent;
  Scalar least(b, b.real(b.getF64Type(), HUGE_VAL));
  for (auto [position, variant] : llvm::enumerate(offered)) {
    if (variant == Projected ||
        (isDot && (variant == Landmarks || variant == Tree)))
      continue;
    Scalar time = costs.estimate(variant, rates);
    if (variant == Tree)
      time = select(admitsTree(costs.sizes), time, HUGE_VAL);
    Scalar isIncumbent = incumbent == position;
    time = select(isIncumbent, time * kDoubt, time);
    preferred = select(time < least, position, preferred);
    least = min(time, least);
  }
  Advice advice{preferred, bySizes.width, bySizes.groupsProxies};
  if (!offers(Projected))
    return advice;

  Scalar levels = survey.countLevels(least * kTrialShare);
  Scalar hasHope = levels > 0;
  Scalar alignment = rates[Rates::Alignment] * costs.sizes.dimensions;
  hasHope = hasHope & (alignment >= kLeastAlignment);
  return getAdvice(
      refine("_spectrum", {"flat", "decaying"}, hasHope, advice, [&] {
        return considerProjections(survey, rates, levels, advice, least);
      }));
}

Advice Rule::considerProjections(const Survey &survey, const Rates &rates,
                                 Scalar levels, const Advice &sofar,
                                 Scalar toBeat) const {
  // Each width runs alone, and then with landmarks.
  Table survivors = survey.tryProjections(levels);
  Scalar grouped = rates[Rates::Grouped];
  bool canGroup = offers(Landmarks) && site.front().getMetric() != Metric::Dot;
  auto [best, time] = findCheapest(b, levels * 2, [&](Scalar number) {
    Scalar level = number / 2, rate = survivors(level);
    Scalar width = getWidth(level).to(b.getF64Type());
    Scalar alone = costs.projected(width, rate);
    if (!canGroup)
      return alone;
    Scalar stacked = costs.projected(width, rate, grouped);
    return select(number % 2 == 0, alone, stacked);
  });
  return {select(time < toBeat, getPosition(Projected), {b, sofar.variant}),
          getWidth(best / 2), best % 2};
}

bool trigon::canBeSurveyed(const SearchSite &site,
                           ArrayRef<SearchVariant> offered) {
  // One variant beside `plain` leaves nothing to find out.
  if (offered.size() <= 2 && !llvm::is_contained(offered, Projected))
    return false;
  // A threshold that differs from pair to pair is not one that a rank predicts.
  SearchOp search = site.front();
  return explainNoBound(search).empty() && !hasThresholdPerPair(search);
}

Advice Rule::build() const {
  Advice bySizes = adviseBySizes();
  if (!canBeSurveyed(site, offered))
    return bySizes;
  ChoiceOp choice =
      refine("_rule", {"sizes", "survey"}, deservesSurvey(bySizes), bySizes,
             [&] { return adviseBySurvey(bySizes); });
  // Of the variants that a caller may force, only one has a use for a survey.
  NamedAttrList needless;
  for (const VariantInfo &info : getSearchVariants())
    if (offers(info.variant) && info.variant != Projected)
      needless.set(("search=" + info.name).str(),
                   b.getStringAttr("needs no survey"));
  choice.setDeclinedAttr(needless.getDictionary(b.getContext()));
  return getAdvice(choice);
}

Advice trigon::buildSearchRule(const SearchSite &site,
                               ArrayRef<SearchVariant> offered) {
  return Rule(site, offered).build();
}
