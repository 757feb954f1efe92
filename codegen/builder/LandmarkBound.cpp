//===- LandmarkBound.cpp - Edge and angular bounds ------------------------===//
//
// Let A and B be the lengths of a query q and a point t around a landmark L,
// and (a, p) the parts of each along and across L. Then
//
//   |A - B|               <=  |q - t|  <=  A + B
//   |(a - a', p - p')|    <=  |q - t|  <=  |(a - a', p + p')|
//
// and q.t differs from q.L by at most |q| B, or lies within p p' of q.L + a a'.
// The parts are taken from t - L, not from t, so an offset does not blur them.
//
// With u = 2^-24, a length errs by under (d + 4) u of itself, so a margin of
// 4 (d + 16) u also covers the tests' own roundings. The margin scales with
// A + B and not with their difference. p^2 = B^2 - a^2 cancels, and errs by
// (5 d + 19) u B^2, so p errs by the root of that.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/builder/LandmarkBound.h"
#include "trigon/codegen/builder/Bound.h"

using namespace mlir;
using namespace trigon;

constexpr double kInfinity = std::numeric_limits<double>::infinity();
/// The most that any geometry's lengths may be, and still add up in `f32`.
constexpr double kLargestLength = 0x1p100;

LandmarkBound::LandmarkBound(KernelBuilder &b, Space space,
                             const Val &dimensions)
    : space(space), b(b), relative(getSlack(dimensions)),
      absolute(b.typed(kLostLength, b.f32)),
      ceiling(select(dimensions <= kMostDimensions,
                     b.typed(std::sqrt(kLargestSquare), b.f32), kUncovered)),
      tolerance(sqrt(relative) * 1.5) {}

LandmarkBound::LandmarkBound(KernelBuilder &b, GroupOp op,
                             const Val &dimensions)
    : LandmarkBound(b, op.getType().getSpace(), dimensions) {
  power = op.getPower().convertToDouble();
  if (space == Space::Metric)
    ceiling = b.typed(kLargestLength, b.f32);
}

LandmarkBound::LandmarkBound(KernelBuilder &b, SearchOp op,
                             const Val &dimensions)
    : LandmarkBound(b,
                    op.getBound<LandmarksOp>().getGroups().getType().getSpace(),
                    dimensions) {
  if (space != Space::Metric) {
    power = getBoundMetric(op) == Metric::SquaredL2 ? 2 : 1;
    return;
  }
  auto geometry = op.getBound<GeometryOp>();
  power = geometry.getPower().convertToDouble();
  // 1 / (1 - r) is under 1 + 2 r, and a root by `exp` and `log` adds its own.
  Val given = b.wrap(geometry.getRelative());
  relative = select(given <= 0.25, fma(given, 2, 0x1p-15), kUncovered);
  absolute = b.wrap(geometry.getAbsolute()) + kLostLength;
  ceiling = min(kLargestLength, b.wrap(geometry.getCeiling()) * 0.125);
}

Val LandmarkBound::atMost(const Val &length) const {
  return (length + absolute) * (1.0 + relative);
}

Val LandmarkBound::atLeast(const Val &length) const {
  return (length - absolute) * (1.0 - relative);
}

Val LandmarkBound::takeRoot(const Val &value, double degree) const {
  Val root = max(0.0, value);
  if (degree == 2)
    root = sqrt(root);
  else if (degree != 1)
    root = b.make<math::ExpOp>(
        (b.make<math::LogOp>(root.get()) * (1 / degree)).get());
  return root.to(b.f32);
}

Val LandmarkBound::toLength(const Val &value) const {
  Val length = takeRoot(value, space == Space::Metric ? power : 1);
  return select(length <= ceiling, length, kUncovered);
}

Place LandmarkBound::locate(const Sums &sums, bool isQuery) const {
  Place place{toLength(sqrt(sums.squares))};
  // A landmark with no usable direction leaves the edge bound.
  Val scale = ProductBound::getNormalizer(sums.landmarkSquares);
  Val along = select(isNaN(scale), 0, sums.axial * scale);
  Val across = sqrt(max(0.0, fma(-along, along, sums.squares)));
  place.along = along.to(b.f32);
  place.across = select(isNaN(place.length), kUncovered, across.to(b.f32));
  if (isQuery && space == Space::InnerProduct) {
    Val sizes =
        atMost(place.length) * atMost(toLength(sqrt(sums.landmarkSquares)));
    place.product = sums.axial.to(b.f32);
    place.productError = fma(sizes, relative, kLostSquare);
  }
  return place;
}

Place LandmarkBound::locate(const Ptr &row, const Ptr &landmark,
                            const Val &width, bool isUnsigned, bool isQuery,
                            int64_t lanes) const {
  Type real = getDistanceType(row.getElementType());
  Type vector = KernelBuilder::lanesOf(real, lanes);
  Var squares = b.var(0, vector), axial = b.var(0, vector);
  Var landmarkSquares = b.var(0, vector);
  auto add = [&](Val k, Val mask) {
    auto read = [&](const Ptr &from) {
      Val stored = from.load(k, lanes, mask);
      return isUnsigned ? stored.toUnsigned(real) : stored.to(real);
    };
    Val x = read(row), centre = read(landmark);
    if (!isQuery || space != Space::InnerProduct)
      x = x - centre;
    squares = fma(x, x, squares);
    axial = fma(x, centre, axial);
    landmarkSquares = fma(centre, centre, landmarkSquares);
  };
  if (lanes == 1)
    b.forRange(0, width, [&](Val k) { add(k, {}); });
  else
    b.forVectors(0, width, lanes, add);
  auto sum = [&](const Val &terms) {
    return lanes == 1 ? terms : reduceLanes(terms, std::plus());
  };
  return locate({sum(squares), sum(axial), sum(landmarkSquares)}, isQuery);
}

Val LandmarkBound::getRadius(Direction direction, const Val &limit,
                             const Val &errors) const {
  if (space == Space::InnerProduct) {
    // Negated for `Smallest`, so that a pair always loses by being below.
    Val radius = (direction == Direction::Largest ? limit : -limit).to(b.f32);
    return fma(abs(radius), -relative, radius);
  }
  Val radius = takeRoot(limit, power);
  if (direction == Direction::Smallest) {
    radius = atMost(errors.isNull() ? radius : radius + errors);
    return select(radius <= ceiling, radius, kUncovered);
  }
  return errors.isNull() ? atLeast(radius) : atLeast(radius) - atMost(errors);
}

Band LandmarkBound::getBandBetween(Direction direction, const Val &least,
                                   const Val &most, const Val &radius) const {
  // The points' lengths were not checked against this search's ceiling.
  if (direction == Direction::Largest)
    return {min(ceiling, atLeast(radius - atMost(most))),
            b.typed(kInfinity, most.getType())};
  return {atLeast(atLeast(least) - radius), atMost(atMost(most) + radius)};
}

Band LandmarkBound::getBand(Direction direction, const Place &query,
                            const Val &radius) const {
  if (space != Space::InnerProduct)
    return getBandBetween(direction, query.length, query.length, radius);
  Val product =
      direction == Direction::Largest ? query.product : -query.product;
  Val lacking = (radius - product) - query.productError;
  Val low = atLeast(lacking / atMost(atMost(query.length)));
  return {low, b.typed(kInfinity, low.getType())};
}

Band LandmarkBound::getBand(Direction direction, const Val &between,
                            const Val &spread, const Val &radius) const {
  return getBandBetween(direction, atLeast(between) - atMost(spread),
                        atMost(between) + atMost(spread), radius);
}

/// The squared distance to one landmark less that to the other is affine, and
/// its slope is twice `between`. It is at most zero at the group's points, but
/// for the rounding of the search that assigned them.
Val LandmarkBound::excludesByBisector(const Val &length, const Val &otherLength,
                                      const Val &between, const Val &most,
                                      const Val &radius) const {
  auto exceed = [](const Val &larger, const Val &smaller) {
    return fma(larger, larger, -(smaller * smaller));
  };
  Val atQuery = exceed(max(0.0, atLeast(length)), atMost(otherLength));
  Val atPoints = exceed(atMost(most), max(0.0, atLeast(most)));
  return atQuery > fma(atMost(between) * 2.0, radius, atPoints);
}

Val LandmarkBound::getRadiusAround(Direction direction, const Val &span,
                                   const Val &length) const {
  // One margin leads to the formula's value, and the other back from it.
  if (direction == Direction::Largest)
    return atLeast(atLeast(span - atMost(length)));
  Val farthest = span + atMost(length);
  return select(farthest <= ceiling, atMost(atMost(farthest)), kUncovered);
}

Val LandmarkBound::excludesByAngle(Direction direction, const Place &query,
                                   const Place &point,
                                   const Val &radius) const {
  bool isSmallest = direction == Direction::Smallest;
  if (space == Space::InnerProduct) {
    Val product = isSmallest ? -query.product : query.product;
    Val along = isSmallest ? -query.along : query.along;
    Val blur = atMost(query.length) * (tolerance * 3);
    Val gain =
        fma(query.across, point.across, blur * (point.length + absolute));
    return fma(along, point.along, gain) <
           (radius - product) - query.productError;
  }
  Val along = query.along - point.along;
  Val across =
      isSmallest ? query.across - point.across : query.across + point.across;
  Val squared = fma(along, along, across * across);
  Val blur = isSmallest ? tolerance : -tolerance;
  Val reach = fma(point.length, blur, fma(query.length, blur, radius));
  if (isSmallest)
    return squared > reach * reach;
  return squared < reach * max(0.0, reach);
}
