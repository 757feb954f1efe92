//===- Kernels.cpp - Plain loops for Trigon's ops -------------------------===//

#include "trigon/passes/host/Kernels.h"
#include "trigon/passes/fusion/Fusion.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/Dialect/Vector/IR/VectorOps.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::host;

constexpr int64_t kAccumulators = 16;

static Values append(ValueRange row, Value last) {
  Values at = row;
  at.push_back(last);
  return at;
}

//===----------------------------------------------------------------------===//
// Loops, buffers and the order
//===----------------------------------------------------------------------===//

Values Kernels::loop(Scalar begin, Scalar end, Scalar step, ValueRange initial,
                     Turn turn) {
  Scalar model = wrap(b.index(0));
  auto body = [&](OpBuilder &, Location, Value index, ValueRange carried) {
    scf::YieldOp::create(b, turn(wrap(index), carried));
  };
  return scf::ForOp::create(b, begin.like(model), end.like(model),
                            step.like(model), initial, body)
      .getResults();
}

void Kernels::forEach(ValueRange extents, function_ref<void(ValueRange)> body) {
  if (extents.empty())
    return body({});
  forEach(extents.drop_back(), [&](ValueRange row) {
    loop(0, wrap(extents.back()), 1, {}, [&](Scalar index, ValueRange) {
      body(append(row, index));
      return Values();
    });
  });
}

void Kernels::when(Value condition, function_ref<void()> then) {
  scf::IfOp::create(b, condition, [&](OpBuilder &, Location) {
    then();
    scf::YieldOp::create(b);
  });
}

Values Kernels::call(Region &region, ValueRange arguments) {
  IRMapping mapping;
  mapping.map(region.getArguments(), arguments);
  for (Operation &op : region.front().without_terminator())
    b.clone(op, mapping);
  return llvm::map_to_vector(
      region.front().back().getOperands(),
      [&](Value value) { return mapping.lookupOrDefault(value); });
}

Value Kernels::allocate(Value model, Type element) {
  auto type = cast<ShapedType>(model.getType());
  Values sizes;
  for (int64_t axis : llvm::seq(type.getRank()))
    if (type.isDynamicDim(axis))
      sizes.push_back(b.extent(model, axis));
  return memref::AllocOp::create(
      b,
      MemRefType::get(type.getShape(),
                      element ? element : type.getElementType()),
      sizes);
}

Scalar Kernels::load(Value buffer, ValueRange at) {
  return wrap(memref::LoadOp::create(b, buffer, at));
}

void Kernels::store(Value value, Value buffer, ValueRange at) {
  memref::StoreOp::create(b, convert(wrap(value), getElementTypeOrSelf(buffer)),
                          buffer, at);
}

Value Kernels::seal(Value buffer) {
  return bufferization::ToTensorOp::create(
      b, memref::getTensorTypeFromMemRefType(buffer.getType()), buffer,
      /*restrict=*/true, /*writable=*/true);
}

Scalar Kernels::precedes(Scalar x, Scalar y) {
  if (x.getType().isInteger(1))
    return (!x) & y;
  // NOLINTNEXTLINE(misc-redundant-expression): these test for NaN.
  return isa<FloatType>(x.getType()) ? (x < y) | ((x == x) & (y != y)) : x < y;
}

Scalar Kernels::combine(Combiner combiner, Scalar x, Scalar y) {
  if (combiner == Combiner::Sum)
    return x + y;
  return select(combiner == Combiner::Min ? precedes(y, x) : precedes(x, y), y,
                x);
}

Scalar Kernels::convert(Scalar value, Type type) {
  return isa<FloatType>(type) && isa<FloatType>(value.getType())
             ? wrap(fusion::convertFloat(b, value, type))
             : value.to(type);
}

/// Floats are summed in `f64`.
static Type getSumType(Value outs) {
  Type element = getElementTypeOrSelf(outs);
  return isa<FloatType>(element) ? Float64Type::get(outs.getContext())
                                 : element;
}

//===----------------------------------------------------------------------===//
// Maps and sums
//===----------------------------------------------------------------------===//

Values Kernels::emit(MapOp op) {
  Value result = allocate(op.getOuts());
  forEach(b.extents(op.getOuts()),
          [&](ValueRange at) { store(call(op.getBody(), at)[0], result, at); });
  return {seal(result)};
}

Values Kernels::emit(ForAllOp op) {
  forEach(op.getExtents(), [&](ValueRange at) { call(op.getRegion(), at); });
  return {};
}

Values Kernels::emit(DistanceOp op) {
  Value result = allocate(op.getOuts());
  forEach(b.extents(op.getOuts()), [&](ValueRange at) {
    store(fusion::scorePair(b, op, at, /*withChecks=*/true), result, at);
  });
  return {seal(result)};
}

Values Kernels::emit(FoldOp op) {
  Combiner combiner = op.getCombiner();
  Value identity = b.constant(getIdentity(combiner, op.getType()));
  auto addTerm = [&](Scalar k, ValueRange total) -> Values {
    Value term = call(op.getBody(), Value(k))[0];
    auto magnitude = term.getDefiningOp<math::AbsFOp>();
    auto product = (magnitude ? magnitude.getOperand() : term)
                       .getDefiningOp<arith::MulFOp>();
    if (combiner != Combiner::Sum || op.getInOrder() || !product ||
        product->getBlock() != b.getBlock())
      return {combine(combiner, wrap(total[0]), wrap(term))};
    Scalar x = wrap(product.getLhs()), y = wrap(product.getRhs());
    return {math::FmaOp::create(b, magnitude ? abs(x) : x,
                                magnitude ? abs(y) : y, total[0])};
  };
  Values totals;
  if (op.getInOrder()) {
    totals = loop(0, wrap(op.getExtent()), 1, identity, addTerm);
  } else {
    Value all = vector::BroadcastOp::create(
        b, VectorType::get(kAccumulators, op.getType()), identity);
    all = loop(0, kAccumulators, 1, all,
               [&](Scalar first, ValueRange done) -> Values {
                 Value total = loop(first, wrap(op.getExtent()), kAccumulators,
                                    identity, addTerm)[0];
                 return {vector::InsertOp::create(b, total, done[0],
                                                  OpFoldResult(Value(first)))};
               })[0];
    for (int64_t lane : llvm::seq(kAccumulators))
      totals.push_back(vector::ExtractOp::create(b, all, lane));
    for (int64_t half = kAccumulators / 2; half > 0; half /= 2)
      for (int64_t low : llvm::seq(half))
        totals[low] =
            combine(combiner, wrap(totals[low]), wrap(totals[low + half]));
  }
  return {isa<FloatType>(op.getType()) ? Value(wrap(totals[0]) + 0)
                                       : totals[0]};
}

Values Kernels::emit(ScanOp op) {
  Value result = allocate(op.getOuts());
  Values extents = b.extents(op.getOuts());
  Type type = getSumType(op.getOuts());
  forEach(ValueRange(extents).drop_back(), [&](ValueRange row) {
    loop(0, wrap(extents.back()), 1, b.constant(b.getZeroAttr(type)),
         [&](Scalar column, ValueRange before) {
           Value total =
               wrap(before[0]) +
               convert(wrap(b.read(op.getInput(), append(row, column))), type);
           store(total, result, append(row, column));
           return Values{total};
         });
  });
  return {seal(result)};
}

Value Kernels::sumByLabel(Value labels, Value terms, Value outs) {
  Type type = getSumType(outs);
  Value sums = allocate(outs, type), result = allocate(outs);
  Values extents = b.extents(outs), space = extents;
  forEach(extents, [&](ValueRange at) {
    store(b.constant(b.getZeroAttr(type)), sums, at);
  });
  space[0] = b.extent(labels, 0);
  forEach(space, [&](ValueRange at) {
    Values place = at;
    Scalar label = wrap(b.read(labels, at[0])).to(b.getIndexType());
    place[0] = label;
    when((label >= 0) & (label < wrap(extents[0])), [&] {
      store(load(sums, place) +
                (terms ? convert(wrap(b.read(terms, at)), type) : 1),
            sums, place);
    });
  });
  forEach(extents, [&](ValueRange at) { store(load(sums, at), result, at); });
  return seal(result);
}

Values Kernels::emit(HistogramOp op) {
  return {sumByLabel(op.getLabels(), nullptr, op.getOuts())};
}

Values Kernels::emit(GroupSumOp op) {
  return {sumByLabel(op.getLabels(), op.getInput(), op.getOuts())};
}

//===----------------------------------------------------------------------===//
// Sweeps
//===----------------------------------------------------------------------===//

/// Keeps the best so far in order, by insertion.
void Kernels::selectRow(const Rows &rows, ValueRange buffers, ValueRange row,
                        ScoreFn score) {
  bool wantsSmall = rows.consumer == Consumer::Smallest;
  Type type = getElementTypeOrSelf(buffers[0]);
  Value worst = isa<FloatType>(type)
                    ? b.real(type, wantsSmall ? HUGE_VAL : -HUGE_VAL)
                    : b.constant(getIdentity(
                          wantsSmall ? Combiner::Min : Combiner::Max, type));
  Scalar k = wrap(b.extents(rows.outs[0]).back()), first = wrap(b.index(0)),
         end = wrap(rows.columns);
  auto put = [&](Scalar place, Value value, Value index) {
    store(value, buffers[0], append(row, place));
    store(index, buffers[1], append(row, place));
  };
  forEach(Value(k),
          [&](ValueRange at) { put(wrap(at[0]), worst, b.index(-1)); });
  if (rows.segments) {
    auto getFence = [&](Scalar number) {
      return min(
          max(wrap(b.read(rows.segments, Value(number))).to(b.getIndexType()),
              0),
          wrap(rows.columns));
    };
    std::tie(first, end) =
        std::pair(getFence(wrap(row[0])), getFence(wrap(row[0]) + 1));
  }
  loop(first, select(k > 0, end, first), 1, {}, [&](Scalar column, ValueRange) {
    Score next = score(append(row, column));
    auto beats = [&](Scalar place) {
      Scalar held = load(buffers[0], append(row, place));
      return (load(buffers[1], append(row, place)) < 0) |
             (wantsSmall ? precedes(wrap(next.value), held)
                         : precedes(held, wrap(next.value)));
    };
    when(wrap(next.keep) & beats(k - 1), [&] {
      auto test = [&](OpBuilder &, Location, ValueRange place) {
        scf::ConditionOp::create(
            b, (wrap(place[0]) > 0) & beats(max(wrap(place[0]) - 1, 0)), place);
      };
      auto shift = [&](OpBuilder &, Location, ValueRange place) {
        Value before = wrap(place[0]) - 1;
        put(wrap(place[0]), load(buffers[0], append(row, before)),
            load(buffers[1], append(row, before)));
        scf::YieldOp::create(b, before);
      };
      put(wrap(scf::WhileOp::create(b, k.getType(), Value(k - 1), test, shift)
                   .getResult(0)),
          next.value, column - first);
    });
    return Values();
  });
}

void Kernels::compactRow(const Rows &rows, ValueRange buffers, ValueRange row,
                         ScoreFn score) {
  Scalar parts =
             wrap(b.extents(rows.starts ? rows.starts : rows.outs[0]).back()),
         columns = wrap(rows.columns);
  Scalar length = ((columns + parts - 1) / max(parts, 1) + (kPartGranule - 1)) /
                  kPartGranule * kPartGranule;
  forEach(Value(parts), [&](ValueRange part) {
    Values at = append(row, part[0]);
    Value start = rows.starts
                      ? wrap(b.read(rows.starts, at)).to(b.getIndexType())
                      : b.index(0);
    Scalar first = wrap(part[0]) * length;
    Value end =
        loop(first, min(first + length, columns), 1, start,
             [&](Scalar column, ValueRange place) -> Values {
               Score next = score(append(row, column));
               if (rows.starts)
                 when(next.keep, [&] {
                   for (auto [value, buffer] :
                        llvm::zip(Values{column, next.value}, buffers))
                     store(value, buffer, place);
                 });
               return {wrap(place[0]) + wrap(next.keep).to(b.getIndexType())};
             })[0];
    if (!rows.starts)
      store(end, buffers[0], at);
  });
}

Values Kernels::consume(const Rows &rows, ScoreFn score) {
  Values buffers = llvm::map_to_vector(
      rows.outs, [&](Value outs) { return allocate(outs); });
  forEach(rows.extents, [&](ValueRange row) {
    if (isSelection(rows.consumer))
      return selectRow(rows, buffers, row, score);
    if (rows.consumer == Consumer::Count || rows.consumer == Consumer::Fill)
      return compactRow(rows, buffers, row, score);
    if (rows.consumer == Consumer::Store)
      return forEach(rows.columns, [&](ValueRange at) {
        store(score(append(row, at[0])).value, buffers[0], append(row, at[0]));
      });
    Combiner combiner = *symbolizeCombiner(stringifyEnum(rows.consumer));
    Type type = combiner == Combiner::Sum ? getSumType(buffers[0])
                                          : getElementTypeOrSelf(buffers[0]);
    auto add = [&](Scalar column, ValueRange total) -> Values {
      Score next = score(append(row, column));
      return {select(
          wrap(next.keep),
          combine(combiner, wrap(total[0]), convert(wrap(next.value), type)),
          wrap(total[0]))};
    };
    store(loop(0, wrap(rows.columns), 1,
               b.constant(getIdentity(combiner, type)), add)[0],
          buffers[0], row);
  });
  return llvm::map_to_vector(buffers,
                             [&](Value buffer) { return seal(buffer); });
}

Values Kernels::emit(SweepOp op) {
  return consume({op.getConsumer(), op.getRows(), op.getColumns(),
                  op.getStarts(), op.getSegments(), op.getOuts()},
                 [&](ValueRange at) {
                   Values yielded = call(op.getScore(), at);
                   return Score{yielded[0], yielded[1]};
                 });
}

Values Kernels::emit(SearchOp op) {
  return consume({op.getConsumer(),
                  {op.getRows()},
                  op.getColumns(),
                  op.getStarts(),
                  nullptr,
                  op.getOuts()},
                 [&](ValueRange at) {
                   Value distance =
                       fusion::scoreRows(b, op, op.getQueries(), op.getPoints(),
                                         at, /*withChecks=*/true);
                   Values yielded = call(op.getScore(), append(at, distance));
                   return Score{yielded[0], yielded[1]};
                 });
}

//===----------------------------------------------------------------------===//
// Sorts
//===----------------------------------------------------------------------===//

/// Merges runs of indices from one half of a buffer into the other.
Values Kernels::emit(SortOp op) {
  Value result = allocate(op.getOuts());
  Values extents = b.extents(op.getOuts());
  Scalar length = wrap(extents.back());
  Value order = memref::AllocOp::create(
      b, MemRefType::get({2, ShapedType::kDynamic}, b.getIndexType()),
      Value(length));
  Scalar zeros = wrap(math::CountLeadingZerosOp::create(
      b, max(length - 1, 0).to(b.getI64Type())));
  Scalar passes = (64 - zeros).to(b.getIndexType());
  forEach(ValueRange(extents).drop_back(), [&](ValueRange row) {
    auto getKey = [&](Scalar index) {
      return wrap(b.read(op.getInput(), append(row, index)));
    };
    forEach(Value(length),
            [&](ValueRange at) { store(at[0], order, {b.index(0), at[0]}); });
    loop(0, passes, 1, b.index(1),
         [&](Scalar pass, ValueRange carried) -> Values {
           Scalar width = wrap(carried[0]);
           loop(0, length, width * 2, {}, [&](Scalar first, ValueRange) {
             Scalar middle = min(first + width, length),
                    end = min(middle + width, length);
             loop(first, end, 1, Values{first, middle},
                  [&](Scalar place, ValueRange heads) -> Values {
                    Scalar left = wrap(heads[0]), right = wrap(heads[1]);
                    Scalar x = load(order,
                                    Values{pass % 2, min(left, end - 1)}),
                           y = load(order,
                                    Values{pass % 2, min(right, end - 1)});
                    Scalar isLess =
                        op.getLess().empty()
                            ? precedes(getKey(y), getKey(x))
                            : wrap(call(op.getLess(),
                                        Values{getKey(y), getKey(x)})[0]);
                    Scalar takesRight =
                        (left >= middle) | ((right < end) & isLess);
                    store(select(takesRight, y, x), order,
                          Values{(pass + 1) % 2, place});
                    return {select(takesRight, left, left + 1),
                            select(takesRight, right + 1, right)};
                  });
             return Values();
           });
           return {width * 2};
         });
    forEach(Value(length), [&](ValueRange at) {
      Scalar index = load(order, Values{passes % 2, at[0]});
      store(op.getOutput() == SortOutput::Values ? getKey(index) : index,
            result, append(row, at[0]));
    });
  });
  return {seal(result)};
}
