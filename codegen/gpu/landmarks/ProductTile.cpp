//===- ProductTile.cpp - A product as the bound on a tile -----------------===//
//
// Slabs of 32 queries and 32 points pass through shared memory, and each thread
// keeps 4 x 8 sums. Rows are centred on the group's landmark as they are
// staged. That needs no second copy, and keeps the bound tight in clusters that
// lie far apart, where one centre for all the points would not.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/gpu/landmarks/ProductTile.h"
#include "trigon/codegen/builder/Bound.h"
#include "trigon/codegen/gpu/select/Tile.h"

using namespace mlir;

namespace trigon::cuda {
namespace {

constexpr int64_t kSlabQuads = 2;
/// Lane 8 i + j has the queries j, j + 8 and so on, among them its own, and the
/// points from 8 i on. So a quarter of the warp, which shared memory serves at
/// once, reads eight neighbouring queries and a single point.
constexpr int64_t kOwnPoints = 8, kOwnQueries = kWarpSize / kOwnPoints;

/// The quads of one side's rows, and the squared norm of this lane's.
class Slab {
public:
  Slab(const Thread &thread, const Rows &rows, const RowId &id)
      : thread(thread), b(thread.lane.getBuilder()), rows(rows),
        row(rows.locate(id)),
        staged(thread.shared(b.f32, kSlabQuads * kWarpSize * kQuad)),
        squares(b.var(0, b.f32)) {}

  /// `centre` may be null.
  Val fetch(const Val &k, const Val &centre) const {
    Val quad = rows.readQuad(row, k);
    return (centre.isNull() ? quad : quad - centre).to(b.f32);
  }

  void stage(int64_t quad, const Val &values) {
    at(quad, thread.lane).store(0, values);
    for (int64_t lane : llvm::seq(kQuad)) {
      Val x = values.lane(lane);
      squares = fma(x, x, squares);
    }
  }

  Val read(const Val &quad, const Val &lane) const {
    return at(quad, lane).load(0, kQuad);
  }
  Val getSquaredNorm() const { return squares; }

private:
  Ptr at(const Val &quad, const Val &lane) const {
    return (staged + (quad * kWarpSize + lane) * kQuad)
        .aligned(kQuad * sizeof(float));
  }

  const Thread &thread;
  KernelBuilder &b;
  const Rows &rows;
  Val row;
  Ptr staged;
  Var squares;
};

class Product {
public:
  Product(Scene &scene, const Thread &thread, const TileLane &own)
      : scene(scene), b(scene.b), thread(thread), own(own),
        isDot(scene.bound.space == Space::InnerProduct),
        bound(b, isDot ? Metric::Dot : Metric::L2, scene.window.dimensions),
        queries(thread, scene.queries, own.query),
        points(thread, scene.groups.points, own.point),
        firstQuery(thread.lane & (kOwnPoints - 1)),
        firstPoint(thread.lane - firstQuery) {
    while (sums.size() < kOwnQueries * kOwnPoints)
      sums.push_back(b.var(0, b.f32));
  }

  void multiply(const Val &group);
  Val findSurvivors() const;

private:
  void multiplyQuad(const Val &quad);

  Scene &scene;
  KernelBuilder &b;
  const Thread &thread;
  const TileLane &own;
  bool isDot;
  ProductBound bound;
  Slab queries, points;
  Val firstQuery, firstPoint;
  SmallVector<Var> sums;
};

} // namespace

void Product::multiplyQuad(const Val &quad) {
  SmallVector<Val> factors;
  for (int64_t query : llvm::seq(kOwnQueries))
    factors.push_back(queries.read(quad, firstQuery + query * kOwnPoints));
  for (int64_t point : llvm::seq(kOwnPoints)) {
    Val values = points.read(quad, firstPoint + point);
    for (auto [query, factor] : llvm::enumerate(factors)) {
      Var &sum = sums[(query * kOwnPoints) + point];
      Val total = sum;
      for (int64_t lane : llvm::seq(kQuad)) {
        Val x = factor.lane(lane);
        total = fma(x, values.lane(lane), total);
      }
      sum = total;
    }
  }
}

void Product::multiply(const Val &group) {
  const Rows &landmarks = scene.groups.landmarks;
  Val landmark = landmarks.locate({group, group});
  b.forRange(0, landmarks.getDepth(), kSlabQuads * kQuad, [&](Val first) {
    SmallVector<std::pair<Val, Val>> fetched;
    for (int64_t quad : llvm::seq(kSlabQuads)) {
      Val k = first + quad * kQuad;
      Val centre = bound.isCentred() ? landmarks.readQuad(landmark, k) : Val();
      Val query = queries.fetch(k, centre);
      fetched.emplace_back(query, points.fetch(k, centre));
    }
    thread.syncWarp();
    for (int64_t quad : llvm::seq(kSlabQuads)) {
      queries.stage(quad, fetched[quad].first);
      points.stage(quad, fetched[quad].second);
    }
    thread.syncWarp();
    b.forRange(0, kSlabQuads, [&](Val quad) { multiplyQuad(quad); });
  });
}

Val Product::findSurvivors() const {
  Direction direction = scene.window.direction;
  bool negates = bound.negatesQueries(direction);
  // The radius of an inner product has been negated too.
  QueryTerms terms =
      bound.getQueryTerms(bound.summarize(queries.getSquaredNorm()), direction,
                          isDot && negates ? -own.radius : own.radius);
  // The radius does not allow for the error of a proxy that has no length.
  Val norm = select(isNaN(own.length), own.length, points.getSquaredNorm());
  Val ownTerm = bound.getNormTerm(bound.summarize(norm), direction);
  SmallVector<Val> normTerms;
  for (int64_t point : llvm::seq(kOwnPoints))
    normTerms.push_back(thread.shuffle(ownTerm, firstPoint + point));

  Val survivors = b.typed(0, b.i32), shift = firstPoint.to(b.i32);
  for (int64_t query : llvm::seq(kOwnQueries)) {
    Val owner = firstQuery + query * kOwnPoints;
    Val threshold = thread.shuffle(terms.threshold, owner);
    Val weight =
        isDot ? thread.shuffle(terms.normWeight, owner) : terms.normWeight;
    Val bits = b.typed(0, b.i32);
    for (auto [point, normTerm] : llvm::enumerate(normTerms)) {
      Val sum = sums[(query * kOwnPoints) + point];
      Val isDropped = fma(weight, normTerm, negates ? -sum : sum) < threshold;
      bits = select(isDropped, bits, bits | (1 << point));
    }
    bits = bits << shift;
    for (int64_t other = kOwnPoints; other < kWarpSize; other *= 2)
      bits = bits | thread.shuffleXor(bits, other);
    survivors = select(thread.lane == owner, bits, survivors);
  }
  return survivors;
}

Val boundByProduct(Scene &scene, const Thread &thread, const Val &group,
                   const TileLane &own) {
  Thread pinned = pin(thread);
  Product product(scene, pinned, own);
  product.multiply(group);
  return product.findSurvivors();
}

} // namespace trigon::cuda
