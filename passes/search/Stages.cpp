//===- Stages.cpp - What the stages of a search are built from ------------===//

#include "trigon/passes/search/Stages.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

void trigon::addProduct(const SearchSite &site, Encoding encoding) {
  BoundRows rows = BoundRows::get(site.front());
  auto type =
      site.b.getType<PackedType>(encoding, getBoundMetric(site.front()));
  Value packed = PackOp::create(site.b, type, rows.points, rows.pointErrors,
                                rows.isUnsigned);
  for (SearchOp search : site.searches)
    search.getPackedMutable().assign(packed);
}

void trigon::useOnePart(SearchOp search) {
  if (search.getConsumer() != Consumer::Count && !search.getStarts())
    return;
  Value parts = search.getStarts() ? search.getStarts() : search.getOuts()[0];
  if (cast<ShapedType>(parts.getType()).getDimSize(1) == 1)
    return;
  ArrayBuilder b(search);
  Value single = b.empty({search.getRows(), b.index(1)}, b.getI64Type());
  auto readFirst = [&](Value array, ValueRange at) {
    return b.read(array, {at[0], b.index(0)});
  };
  if (search.getStarts())
    return search.getStartsMutable().assign(
        b.map(single, [&](ValueRange at) { return readFirst(parts, at); }));

  Value counts = search.getResult(0);
  auto uses = llvm::to_vector(llvm::make_pointer_range(counts.getUses()));
  search.getOutsMutable().assign(single);
  counts.setType(single.getType());
  b.setInsertionPointAfter(search);
  Value spread = b.map(parts, [&](ValueRange at) -> Value {
    return select(Scalar(b, at[1]) == 0, {b, readFirst(counts, at)}, 0);
  });
  for (OpOperand *use : uses)
    use->set(spread);
}

SearchOp trigon::buildInnerSearch(ArrayBuilder &b, Consumer consumer,
                                  Metric metric, Value queries, Value points,
                                  bool isUnsigned, ValueRange outs,
                                  function_ref<Score(ValueRange)> score) {
  Value rows = b.extent(outs.front(), 0), columns = b.extent(points, 0);
  auto search = SearchOp::create(b, outs.getTypes(), consumer, metric, rows,
                                 columns, queries, points, /*packed=*/{},
                                 /*limit=*/{}, /*starts=*/{}, outs, isUnsigned,
                                 /*triangle=*/false, /*tile=*/{});
  search->setDiscardableAttr(kUncountedAttrName, b.getUnitAttr());
  OpBuilder::InsertionGuard guard(b);
  Block *body = b.createBlock(&search.getScore(), {},
                              {b.getIndexType(), b.getIndexType(),
                               getDistanceType(getElementTypeOrSelf(points))},
                              SmallVector<Location>(3, b.getLoc()));
  auto [value, keep] = score ? score(body->getArguments())
                             : Score{body->getArgument(2), nullptr};
  YieldOp::create(
      b, ValueRange{value, keep ? keep : b.constant(b.getBoolAttr(true))});
  return search;
}

ChoiceOp trigon::buildChoice(ArrayBuilder &b, StringRef family,
                             ArrayRef<StringRef> names, Value preferred,
                             function_ref<ArrayBuilder::Values(size_t)> build) {
  // The results' types are known only once a variant is built.
  auto create = [&](TypeRange types) {
    return ChoiceOp::create(b, types, family, preferred,
                            b.getStrArrayAttr(names), nullptr, names.size());
  };
  ChoiceOp draft = create({});
  YieldOp yield;
  for (auto [number, variant] : llvm::enumerate(draft.getVariants())) {
    OpBuilder::InsertionGuard guard(b);
    Block *body = b.createBlock(&variant);
    ArrayBuilder::Values results = build(number);
    b.setInsertionPointToEnd(body);
    yield = YieldOp::create(b, results);
  }
  ChoiceOp choice = create(yield.getOperandTypes());
  for (auto [to, from] : llvm::zip(choice.getVariants(), draft.getVariants()))
    to.takeBody(from);
  draft.erase();
  return choice;
}

ChoiceOp
trigon::splitSite(const SearchSite &site, const OpGroup &group,
                  StringRef family, ArrayRef<StringRef> names, Value preferred,
                  function_ref<void(const SearchSite &, size_t)> prepare) {
  SmallVector<Value> results = findResults(group);
  ArrayBuilder b(group.back());
  ChoiceOp choice =
      buildChoice(b, family, names, preferred, [&](size_t number) {
        IRMapping mapping;
        SmallVector<SearchOp> copies;
        for (Operation *op : group)
          if (auto search = dyn_cast<SearchOp>(b.clone(*op, mapping)))
            copies.push_back(search);
        // A stage may replace the results, so they wait in an op meanwhile.
        auto waiting =
            YieldOp::create(b, llvm::map_to_vector(results, [&](Value result) {
                              return mapping.lookup(result);
                            }));
        ArrayBuilder before(&waiting->getBlock()->front());
        prepare({before, copies, site.forGpu, site.without, site.advice},
                number);
        ArrayBuilder::Values yielded(waiting.getOperands());
        waiting.erase();
        return yielded;
      });
  replaceGroup(group, results, choice.getResults());
  return choice;
}

OpGroup trigon::getOps(const SearchSite &site) {
  OpGroup group;
  for (Operation *op = site.front(); op != site.searches.back()->getNextNode();
       op = op->getNextNode())
    group.insert(op);
  return group;
}
