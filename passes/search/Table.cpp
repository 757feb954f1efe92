//===- Table.cpp - Small arrays that read like formulas -------------------===//

#include "trigon/passes/search/Table.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

Scalar trigon::asIndex(ArrayBuilder &b, Scalar number) {
  return Value(number) ? number.to(b.getIndexType())
                       : number.like({b, b.index(0)});
}

static Values asIndices(ArrayBuilder &b, ArrayRef<Scalar> numbers) {
  Values indices;
  for (const Scalar &number : numbers)
    indices.push_back(asIndex(b, number));
  return indices;
}

Scalar Table::operator()(Scalar i) const {
  return {*b, b->read(array, asIndices(*b, i))};
}

Scalar Table::operator()(Scalar i, Scalar j) const {
  return {*b, b->read(array, asIndices(*b, {i, j}))};
}

Value trigon::blank(ArrayBuilder &b, ArrayRef<Scalar> extents, Type element) {
  SmallVector<int64_t> shape(extents.size(), ShapedType::kDynamic);
  return b.emptyOfType(RankedTensorType::get(shape, element),
                       asIndices(b, extents));
}

Table trigon::tabulate(ArrayBuilder &b, Scalar count, Type type,
                       Formula element) {
  return {b, b.map(blank(b, count, type), [&](ValueRange at) -> Value {
            return element({b, at[0]}).to(type);
          })};
}

Table trigon::tabulate(ArrayBuilder &b, Scalar rows, Scalar columns, Type type,
                       Formula2 element) {
  return {b, b.map(blank(b, {rows, columns}, type), [&](ValueRange at) {
            return Value(element({b, at[0]}, {b, at[1]}).to(type));
          })};
}

Scalar trigon::foldAlong(ArrayBuilder &b, Combiner combiner, Scalar count,
                         Formula term) {
  return {b, b.fold(combiner, asIndex(b, count),
                    [&](Value k) -> Value { return term({b, k}); })};
}

Values trigon::iterate(ArrayBuilder &b, Scalar count, ValueRange initial,
                       function_ref<Values(Scalar, ValueRange)> step) {
  Values range = asIndices(b, {0, count, 1});
  auto body = [&](OpBuilder &, Location, Value counter, ValueRange carried) {
    scf::YieldOp::create(b, step({b, counter}, carried));
  };
  return scf::ForOp::create(b, range[0], range[1], range[2], initial, body)
      .getResults();
}

Scalar trigon::sumAcross(ArrayBuilder &b, Scalar count, Type type,
                         Formula term) {
  auto add = [&](Scalar k, ValueRange total) -> Values {
    return {term(k).to(type) + Scalar(b, total[0])};
  };
  return {b, iterate(b, count, b.real(type, 0), add).front()};
}

std::pair<Scalar, Scalar> trigon::findCheapest(ArrayBuilder &b, Scalar count,
                                               Formula cost) {
  Values start{b.index(0), b.real(b.getF64Type(), HUGE_VAL)};
  Values best = iterate(b, count, start, [&](Scalar number, ValueRange known) {
    Scalar own = cost(number), least(b, known[1]);
    return Values{select(own < least, number, {b, known[0]}), min(own, least)};
  });
  return {{b, best[0]}, {b, best[1]}};
}
