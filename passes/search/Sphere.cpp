//===- Sphere.cpp - Angles as chords of the unit sphere -------------------===//
//
// Neither 1 - cos nor a formula in latitudes suits a product or a box, but both
// rise with the chord between two points of the unit sphere, which does.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/search/Stages.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

constexpr double kUnknown = std::numeric_limits<double>::quiet_NaN();

namespace {
struct Proxies {
  Value rows, errors;
};
} // namespace

static Proxies placeByDirection(ArrayBuilder &b, Value rows, bool isUnsigned) {
  // Outside this range of squared norms, `cosine` underflows or overflows.
  constexpr double kLargestSquare = 0x1p60;
  Type real = getDistanceType(getElementTypeOrSelf(rows)), f32 = b.getF32Type();
  Value count = b.extent(rows, 0), width = b.extent(rows, 1);
  Value scales = b.map(b.empty(count, real), [&](ValueRange at) -> Value {
    Scalar squares(b, b.fold(Combiner::Sum, width, [&](Value k) -> Value {
      Scalar x = readReal(b, rows, {at[0], k}, isUnsigned);
      return x * x;
    }));
    return select((squares >= 1 / kLargestSquare) & (squares <= kLargestSquare),
                  1 / sqrt(squares), kUnknown);
  });
  Value units = b.map(b.empty({count, width}, f32), [&](ValueRange at) {
    Scalar x = readReal(b, rows, at, isUnsigned);
    return (x * Scalar(b, b.read(scales, at[0]))).to(f32);
  });
  // The norm errs by under (d / 2 + 4) u, and the scaling by 3 u.
  Scalar error = (Scalar(b, width) + 16).to(f32) * 0x1p-24;
  return {units, b.map(b.empty(count, f32), [&](ValueRange at) {
            return select(Scalar(b, b.read(scales, at)) > 0, error, kUnknown);
          })};
}

static Proxies placeByLatitude(ArrayBuilder &b, Value rows, bool isUnsigned) {
  Type f32 = b.getF32Type();
  Value count = b.extent(rows, 0);
  auto angle = [&](Value row, int64_t axis) {
    return readReal(b, rows, {row, b.index(axis)}, isUnsigned);
  };
  auto sin = [](Scalar x) { return x.apply<math::SinOp>(Value(x)); };
  auto cos = [](Scalar x) { return x.apply<math::CosOp>(Value(x)); };
  Value units = b.map(b.empty({count, b.index(3)}, f32), [&](ValueRange at) {
    Scalar latitude = angle(at[0], 0), longitude = angle(at[0], 1);
    Scalar axis(b, at[1]);
    Scalar around = select(axis == 0, cos(longitude), sin(longitude));
    return select(axis == 2, sin(latitude), cos(latitude) * around).to(f32);
  });
  Value errors = b.map(b.empty(count, f32), [&](ValueRange at) {
    // The formula rounds the differences of the angles. Past a pole its two
    // terms cancel, and it can give NaN.
    Scalar latitude = angle(at[0], 0);
    Scalar size = abs(latitude) + abs(angle(at[0], 1));
    return select(cos(latitude) >= 0, (size + 8).to(f32) * 0x1p-23, kUnknown);
  });
  return {units, errors};
}

void trigon::addSphereProxies(const SearchSite &site) {
  SearchOp first = site.front();
  Metric metric = getBoundMetric(first);
  if (metric != Metric::Cosine && metric != Metric::Haversine)
    return;
  auto *place = metric == Metric::Cosine ? placeByDirection : placeByLatitude;
  Proxies points = place(site.b, first.getPoints(), first.getIsUnsigned());
  Proxies queries = place(site.b, first.getQueries(), first.getIsUnsigned());
  for (SearchOp search : site.searches)
    addBound<ProxiesOp>(search, queries.rows, queries.errors, points.rows,
                        points.errors);
}
