//===- Variants.cpp - Each variant of a search is a preset of stages ------===//

#include "trigon/passes/search/Analysis.h"
#include "trigon/passes/search/Stages.h"

using namespace mlir;
using namespace trigon;

std::string trigon::explainUnprunable(SearchOp search) {
  if (StringRef refusal = getRefusal(search); !refusal.empty())
    return refusal.str();
  if (!hasThreshold(search))
    return "there is no threshold on the distance to compare a bound with";
  return "";
}

static std::string describeMetric(SearchOp search) {
  return search.getMetric() == Metric::Custom
             ? "a custom metric"
             : ("'" + stringifyEnum(search.getMetric()) + "'").str();
}

/// Whether the metric follows from an inner product, of proxies if need be.
static bool isEuclidean(SearchOp search) {
  return isProductMetric(search.getMetric()) ||
         search.getMetric() == Metric::Haversine;
}

std::string trigon::explainNoBound(SearchOp search) {
  std::string reason = explainUnprunable(search);
  if (reason.empty() && !isEuclidean(search) && !search.getBound<GeometryOp>())
    return describeMetric(search) +
           " is not known to obey the triangle inequality";
  return reason;
}

std::string trigon::explainNoProduct(SearchOp search) {
  std::string reason = explainUnprunable(search);
  if (reason.empty() && !isEuclidean(search))
    return "a product gives no bound on " + describeMetric(search);
  return reason;
}

static std::string neverDeclined(const SearchSite &) { return ""; }

static void setTile(const SearchSite &site) {
  if (site.advice.tile)
    for (SearchOp search : site.searches)
      search.getTileMutable().assign(site.advice.tile);
}

static void prepareDense(const SearchSite &site) {
  SearchOp search = site.front();
  bool isBounded =
      explainNoProduct(search).empty() && isProductMetric(search.getMetric());
  addProduct(site, isBounded ? Encoding::Float : Encoding::Exact);
  setTile(site);
}

static std::string declineQuantized(const SearchSite &site) {
  return explainNoProduct(site.front());
}

static void prepareQuantized(const SearchSite &site) {
  // The product's own encoding normalises rows for `cosine`.
  if (site.front().getMetric() == Metric::Haversine)
    addSphereProxies(site);
  addProduct(site, Encoding::Int8);
  setTile(site);
}

static std::string declineLandmarks(const SearchSite &site) {
  return explainNoBound(site.front());
}

static void prepareLandmarks(const SearchSite &site) {
  addLandmarks(site, countLandmarks(site));
}

static std::string declineProjected(const SearchSite &site) {
  if (site.front().getMetric() == Metric::Haversine)
    return "the two coordinates of 'haversine' leave nothing to project away";
  return declineQuantized(site);
}

static void prepareProjected(const SearchSite &site) {
  addProjection(site, site.advice.width);
  if (site.front().getMetric() == Metric::Dot ||
      !declineLandmarks(site).empty())
    return addProduct(site, Encoding::Int8);
  splitSite(site, getOps(site), "_proxies", {"product", "landmarks"},
            site.advice.groupsProxies, [](const SearchSite &copy, size_t way) {
              if (way == 0)
                addProduct(copy, Encoding::Int8);
              else
                addLandmarks(copy, countLandmarks(copy));
            });
}

ArrayRef<VariantInfo> trigon::getSearchVariants() {
  using enum SearchVariant;
  static constexpr VariantInfo kVariants[] = {
      {Plain, "plain", neverDeclined, [](const SearchSite &) {}},
      {Dense, "dense", neverDeclined, prepareDense},
      {Quantized, "quantized", declineQuantized, prepareQuantized},
      {Projected, "projected", declineProjected, prepareProjected},
      {Landmarks, "landmarks", declineLandmarks, prepareLandmarks},
      {Tree, "tree", explainNoTree, addTree},
  };
  return kVariants;
}
