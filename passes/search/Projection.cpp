//===- Projection.cpp - Principal directions and the residual's norm ------===//
//
// The directions come from one step of subspace iteration on a sample (Halko,
// Martinsson and Tropp, 2011). Poor ones cost only time. All that the bound
// needs is a basis that lengthens no vector, and `certify` proves that of the
// very numbers that the kernel multiplies.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/search/Projection.h"
#include "trigon/passes/search/Stages.h"

#include <numbers>

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

/// The rows less the centre, at unit length so that none can outweigh the rest
/// or overflow. A row that has no such form is zero.
static Table standardize(ArrayBuilder &b, const Table &sample,
                         const Table &centre) {
  Type f32 = b.getF32Type();
  Table lengths = measureFrom(b, sample, centre);
  return tabulate(b, sample.extent(0), sample.extent(1), f32,
                  [&](Scalar row, Scalar k) {
                    Scalar x = sample(row, k);
                    x = (x - centre(k)).to(f32);
                    x = x * (1 / lengths(row));
                    return select(abs(x) <= 2, x, 0);
                  });
}

/// X' X times the first `count` rows of X. A loop makes one kernel do for both
/// products.
static Table applyCovariance(ArrayBuilder &b, const Table &rows, Scalar count) {
  Type f32 = b.getF32Type();
  Table columns = tabulate(b, rows.extent(1), rows.extent(0), f32,
                           [&](Scalar k, Scalar row) { return rows(row, k); });
  auto multiply = [&](Scalar, ValueRange carried) -> Values {
    Value left = carried[1];
    Value init = blank(b, {Table(b, left).extent(0), count}, f32);
    auto product = ProjectOp::create(b, init.getType(), left, carried[0],
                                     /*centre=*/nullptr, init);
    return {product.getResult(0), carried[2], left};
  };
  return {b, iterate(b, 2, Values{columns, rows, columns}, multiply).front()};
}

/// Adds faint noise, so that columns from flat data are independent too.
static Table perturb(ArrayBuilder &b, const Table &columns, Scalar samples) {
  Type f64 = b.getF64Type();
  Scalar noise = (samples + 1).to(f64) * 0x1p-20;
  noise = noise / sqrt(columns.extent(0).to(f64));
  return tabulate(b, columns.extent(0), columns.extent(1), f64,
                  [&](Scalar k, Scalar j) {
                    Scalar hash = (k + 1) * 0x9E3779B97F4A7;
                    hash = hash + j * 0xC2B2AE3D27D4F;
                    Scalar sign = select(hash * hash * hash < 0, -noise, noise);
                    return columns(k, j).to(f64) + sign;
                  });
}

/// The inner products of the columns, in `f64`.
static Table computeGram(ArrayBuilder &b, const Table &columns) {
  Type f64 = b.getF64Type();
  Scalar count = columns.extent(1), depth = columns.extent(0);
  return tabulate(b, count, count, f64, [&](Scalar i, Scalar j) {
    return sumAcross(b, depth, f64, [&](Scalar k) {
      Scalar x = columns(k, i).to(f64);
      return x * columns(k, j).to(f64);
    });
  });
}

/// Gram-Schmidt by way of G = L D L'. The elimination leaves D on the diagonal,
/// and above it the inverse of L'. A column that adds nothing becomes zero.
static Table orthonormalize(ArrayBuilder &b, const Table &columns) {
  Type f64 = b.getF64Type();
  Scalar count = columns.extent(1);
  Table gram = computeGram(b, columns);
  auto invertPivot = [&](const Table &state, Scalar p) {
    Scalar pivot = state(p, p), isUsable = pivot > gram(p, p) * 0x1p-46;
    return select(isUsable, 1 / pivot, 0);
  };
  auto eliminate = [&](Scalar p, ValueRange carried) -> Values {
    Table state(b, carried[0]);
    return {tabulate(b, count, count, f64, [&](Scalar i, Scalar j) {
      Scalar inverse = invertPivot(state, p), old = state(i, j);
      Scalar factor = state(p, j) * inverse;
      Scalar reduced = old - state(i, p) * factor, isPivotRow = i == p;
      reduced = select(isPivotRow, -factor, reduced);
      return select(j > p, reduced, old);
    })};
  };
  Table factors(b, iterate(b, count, Value(gram), eliminate).front());
  return tabulate(b, columns.extent(0), count, b.getF32Type(),
                  [&](Scalar k, Scalar j) {
                    Scalar earlier = sumAcross(b, count, f64, [&](Scalar i) {
                      Scalar weight = factors(i, j);
                      weight = select(i < j, weight, 0);
                      return columns(k, i) * weight;
                    });
                    Scalar x = columns(k, j) + earlier;
                    x = x * sqrt(invertPivot(factors, j));
                    return select(abs(x) <= 2, x, 0);
                  });
}

Subspace Subspace::find(ArrayBuilder &b, SearchOp search, Scalar wanted) {
  // A unit of its own, so that the survey and the variant share its code.
  ChoiceOp unit = buildChoice(
      b, "_subspace", {"principal"}, b.index(0), [&](size_t) -> Values {
        Scalar samples =
            min(wanted * kRowsPerDirection, {b, search.getColumns()});
        Table sample = drawPoints(b, search, samples);
        Scalar count = min(wanted, samples);
        count = min(count, sample.extent(1));
        Table centre = findCentre(b, search, sample);
        Table spanning =
            applyCovariance(b, standardize(b, sample, centre), count);
        return {centre, orthonormalize(b, perturb(b, spanning, samples))};
      });
  return {{b, unit.getResult(0)}, {b, unit.getResult(1)}};
}

/// Turns the directions inside their span, by a Hartley transform. That spreads
/// the first ones over all coordinates, which so quantise with one scale.
static Table mix(ArrayBuilder &b, const Table &directions) {
  Type f32 = b.getF32Type();
  Scalar count = directions.extent(1), size = count.to(f32);
  Table turn = tabulate(b, count, count, f32, [&](Scalar i, Scalar j) {
    Scalar share = (i * j % count).to(f32) / size;
    Scalar angle = (share - 0.125) * (2 * std::numbers::pi);
    Scalar wave = angle.apply<math::CosOp>(Value(angle));
    return wave * sqrt(2 / size);
  });
  return tabulate(b, directions.extent(0), count, f32, [&](Scalar k, Scalar j) {
    return sumAcross(b, count, f32, [&](Scalar i) {
      Scalar x = directions(k, i);
      return x * turn(i, j);
    });
  });
}

/// Shrinks a basis until it lengthens no vector. By Gershgorin, its norm is at
/// most the root of the largest absolute row sum of its Gram matrix. Rounding
/// the result adds at most u sqrt(w) to the norm, for w columns and u = 2^-24,
/// and the sums in `f64` err by less than another u.
static Table certify(ArrayBuilder &b, const Table &basis) {
  Type f64 = b.getF64Type();
  Scalar count = basis.extent(1);
  Table gram = computeGram(b, basis);
  Table shrinkage = tabulate(b, 1, f64, [&](Scalar) {
    auto raise = [&](Scalar i, ValueRange known) -> Values {
      Scalar sum =
          sumAcross(b, count, f64, [&](Scalar j) { return abs(gram(i, j)); });
      return {max(sum, {b, known[0]})};
    };
    Scalar largest(b, iterate(b, count, b.real(f64, 1), raise).front());
    Scalar room = 1 - (sqrt(count.to(f64)) + 2) * 0x1p-24;
    return room / sqrt(largest);
  });
  return tabulate(b, basis.extent(0), count, b.getF32Type(),
                  [&](Scalar k, Scalar j) {
                    Scalar x = basis(k, j).to(f64);
                    return x * shrinkage(0);
                  });
}

bool trigon::negatesResidual(SearchOp search) {
  return (search.getMetric() == Metric::Dot) ==
         (getBoundDirection(search) == Direction::Smallest);
}

void trigon::addProjection(const SearchSite &site, Value width) {
  ArrayBuilder &b = site.b;
  SearchOp first = site.front();
  Type f32 = b.getF32Type();
  Subspace subspace = Subspace::find(b, first, Scalar(b, width) - 1);
  Table basis = certify(b, mix(b, subspace.directions));
  auto project = [&](Value rows, bool isNegated) {
    auto build = [&](size_t) -> Values {
      Scalar count = Table(b, rows).extent(0);
      Values outs{blank(b, {count, basis.extent(1) + 1}, f32),
                  blank(b, count, f32)};
      return ProjectOp::create(b, ValueRange(outs).getTypes(), rows, basis,
                               subspace.centre, outs, first.getIsUnsigned(),
                               first.getMetric() == Metric::Cosine, isNegated)
          .getResults();
    };
    return buildChoice(b, "_projection", {"rows"}, b.index(0), build)
        .getResults();
  };
  ValueRange points = project(first.getPoints(), false);
  ValueRange queries = project(first.getQueries(), negatesResidual(first));
  for (SearchOp search : site.searches)
    addBound<ProxiesOp>(search, queries[0], queries[1], points[0], points[1],
                        /*one_sided=*/true);
}
