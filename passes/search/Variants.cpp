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

static void prepareDense(const SearchSite &site) {
  SearchOp search = site.front();
  bool isBounded =
      explainNoProduct(search).empty() && isProductMetric(search.getMetric());
  addProduct(site, isBounded ? Encoding::Float : Encoding::Exact);
}

static std::string declineQuantized(const SearchSite &site) {
  return explainNoProduct(site.front());
}

static void prepareQuantized(const SearchSite &site) {
  // The product's own encoding normalises rows for `cosine`.
  if (site.front().getMetric() == Metric::Haversine)
    addSphereProxies(site);
  addProduct(site, Encoding::Int8);
}

static std::string declineLandmarks(const SearchSite &site) {
  return explainNoBound(site.front());
}

static void prepareLandmarks(const SearchSite &site) {
  ArrayBuilder &b = site.b;
  Scalar n = Scalar(b, site.front().getColumns()).to(b.getF64Type());
  addLandmarks(site, (3 * sqrt(n)).to(b.getIndexType()));
}

ArrayRef<VariantInfo> trigon::getSearchVariants() {
  using enum SearchVariant;
  static constexpr VariantInfo kVariants[] = {
      {Plain, "plain", neverDeclined, [](const SearchSite &) {}},
      {Dense, "dense", neverDeclined, prepareDense},
      {Quantized, "quantized", declineQuantized, prepareQuantized},
      {Landmarks, "landmarks", declineLandmarks, prepareLandmarks},
      {Tree, "tree", explainNoTree, addTree},
  };
  return kVariants;
}
