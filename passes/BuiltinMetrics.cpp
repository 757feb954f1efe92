//===- BuiltinMetrics.cpp - The one formula of each metric ----------------===//
//
// Every formula gives the same bits when its rows are swapped, which lets
// fusion search along either axis.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/BuiltinMetrics.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;
using Predicate = arith::CmpFPredicate;

namespace {
class FormulaWriter {
public:
  FormulaWriter(ArrayBuilder &b, Value query, Value point)
      : b(b), query(query), point(point),
        type(getDistanceType(getElementTypeOrSelf(query))) {}

  Value write(Metric metric);

private:
  /// Folds `term` of the two rows' coordinates.
  Value fold(Combiner combiner, function_ref<Value(Value, Value)> term) {
    return b.fold(combiner, b.extent(query, 0), [&](Value k) {
      Value x = b.read(query, k);
      return term(x, b.read(point, k));
    });
  }
  Value sum(function_ref<Value(Value, Value)> term) {
    return fold(Combiner::Sum, term);
  }

  Value times(Value x, Value y) { return arith::MulFOp::create(b, x, y); }
  Value square(Value x) { return times(x, x); }
  Value root(Value x) { return math::SqrtOp::create(b, x); }
  Value gap(Value x, Value y) {
    return math::AbsFOp::create(b, arith::SubFOp::create(b, x, y));
  }
  /// `bound` where `x` is beyond it. NaN is beyond nothing, and stays.
  Value clamp(Value x, Predicate beyond, double bound) {
    Value limit = b.real(type, bound);
    Value isBeyond = arith::CmpFOp::create(b, beyond, x, limit);
    return arith::SelectOp::create(b, isBeyond, limit, x);
  }

  Value squaredL2();
  Value dot();
  Value norm(Value row);
  Value cosine();
  Value differingElements();
  Value differingBits();
  Value haversine();

  ArrayBuilder &b;
  Value query, point;
  Type type;
};
} // namespace

Value FormulaWriter::squaredL2() {
  return sum(
      [&](Value x, Value y) { return square(arith::SubFOp::create(b, x, y)); });
}

Value FormulaWriter::dot() {
  return sum([&](Value x, Value y) { return times(x, y); });
}

Value FormulaWriter::norm(Value row) {
  return root(b.fold(Combiner::Sum, b.extent(row, 0),
                     [&](Value k) { return square(b.read(row, k)); }));
}

Value FormulaWriter::cosine() {
  Value product = dot(), queryNorm = norm(query);
  Value norms = times(queryNorm, norm(point));
  Value one = b.real(type, 1);
  Value distance =
      arith::SubFOp::create(b, one, arith::DivFOp::create(b, product, norms));
  distance = clamp(clamp(distance, Predicate::OLT, 0), Predicate::OGT, 2);
  Value hasNoAngle =
      arith::CmpFOp::create(b, Predicate::OEQ, norms, b.real(type, 0));
  return arith::SelectOp::create(b, hasNoAngle, one, distance);
}

Value FormulaWriter::differingElements() {
  return sum([&](Value x, Value y) -> Value {
    Value differs = arith::CmpFOp::create(b, Predicate::UNE, x, y);
    return arith::ExtUIOp::create(b, b.getI32Type(), differs);
  });
}

Value FormulaWriter::differingBits() {
  return sum([&](Value x, Value y) -> Value {
    Value bits = math::CtPopOp::create(b, arith::XOrIOp::create(b, x, y));
    if (bits.getType().getIntOrFloatBitWidth() >= 32)
      return bits;
    return arith::ExtUIOp::create(b, b.getI32Type(), bits);
  });
}

Value FormulaWriter::haversine() {
  auto halfVersine = [&](int64_t axis) {
    Value from = b.read(query, b.index(axis));
    Value angle = gap(from, b.read(point, b.index(axis)));
    return square(math::SinOp::create(b, times(angle, b.real(type, 0.5))));
  };
  auto cosLatitude = [&](Value row) -> Value {
    return math::CosOp::create(b, b.read(row, b.index(0)));
  };
  Value north = halfVersine(0), east = halfVersine(1);
  Value narrowing = cosLatitude(query);
  narrowing = times(narrowing, cosLatitude(point));
  Value total = arith::AddFOp::create(b, north, times(narrowing, east));
  Value half = math::AsinOp::create(b, root(clamp(total, Predicate::OGT, 1)));
  return arith::AddFOp::create(b, half, half);
}

Value FormulaWriter::write(Metric metric) {
  auto gaps = [&](Value x, Value y) { return gap(x, y); };
  switch (metric) {
  case Metric::L2:
    return root(squaredL2());
  case Metric::SquaredL2:
    return squaredL2();
  case Metric::L1:
    return sum(gaps);
  case Metric::LInf:
    // The greatest of no gaps is -inf.
    return clamp(fold(Combiner::Max, gaps), Predicate::OLT, 0);
  case Metric::Cosine:
    return cosine();
  case Metric::Hamming:
    return arith::SIToFPOp::create(b, type, differingElements());
  case Metric::BitHamming:
    return arith::SIToFPOp::create(b, type, differingBits());
  case Metric::Haversine:
    return haversine();
  case Metric::Dot:
    return dot();
  case Metric::Custom:
    break;
  }
  llvm_unreachable("a custom metric brings its own formula");
}

void trigon::spellFormula(Region &formula, Metric metric, ShapedType queries,
                          Location location) {
  Type row = RankedTensorType::get(
      queries.getDimSize(1),
      getRowElementType(metric, queries.getElementType()));
  ArrayBuilder b(location, OpBuilder(location.getContext()));
  Block *body = b.createBlock(&formula, {}, {row, row}, {location, location});
  FormulaWriter writer(b, body->getArgument(0), body->getArgument(1));
  YieldOp::create(b, writer.write(metric));
}

namespace trigon {
#define GEN_PASS_DEF_EXPANDMETRICSPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct ExpandMetrics : trigon::impl::ExpandMetricsPassBase<ExpandMetrics> {
  void runOnOperation() final {
    for (SearchOp search : collect<SearchOp>(getOperation()))
      if (search.getFormula().empty())
        spellFormula(search.getFormula(), search.getMetric(),
                     search.getQueries().getType(), search.getLoc());
  }
};
} // namespace
