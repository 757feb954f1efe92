//===- Predictor.cpp - A prediction, for its kernels ----------------------===//

#include "trigon/codegen/forest/Predictor.h"
#include "trigon/codegen/builder/Order.h"

#include "llvm/ADT/TypeSwitch.h"

using namespace mlir;
using namespace trigon;

static_assert(static_cast<int>(ForestLayout::Interleaved) ==
                      TRIGON_INTERLEAVED_LAYOUT &&
                  static_cast<int>(ForestStrategy::SplitForest) ==
                      TRIGON_SPLIT_FOREST &&
                  static_cast<int>(ForestProperty::Kind) == TRIGON_FOREST_KIND,
              "the dialect numbers these as the runtime does");

/// What LightGBM takes for zero.
constexpr double kLargestZero = 1e-35F;

static Val countTrees(const Predictor &predictor, PredictOp op) {
  KernelBuilder &b = predictor.b;
  return b
      .callRuntime(
          "trigon_rt_count_trees", b.i64,
          {b.addressOf(op.getForest()).getAddress(), b.wrap(op.getRounds())})
      .toIndex();
}

Predictor::Predictor(Executor &executor, PredictOp op)
    : b(executor.getBuilder()),
      hasCategories(op.getKind() != ForestKind::Numeric),
      isLinear(op.getKind() == ForestKind::Linear &&
               op.getGives() != Prediction::Leaves),
      recordsLeaves(isLinear || op.getGives() == Prediction::Leaves),
      rows(b.array(op.getRows())),
      keyType(rows.getElementType().isF64() ? b.i64 : b.i32),
      executor(executor), op(op),
      facts(b.addressOf(op.getForest()).as(b.index)),
      bytes(b.request(
                "trigon_rt_open",
                {facts.getAddress(), static_cast<int64_t>(*op.getStrategy())}),
            b.i8),
      count(rows.extents[0]), columns(getFact(TRIGON_COLUMNS)),
      outputs(getFact(TRIGON_SUMS)), width(getFact(TRIGON_LEAF_WIDTH)),
      trees(countTrees(*this, op)),
      leafValues(getPart(TRIGON_LEAF_VALUES, b.f64)),
      treeOutputs(getPart(TRIGON_TREE_OUTPUTS, b.index)),
      flags(getFact(TRIGON_MODEL_FLAGS)),
      numericColumns(getFact(TRIGON_NUMERIC_COLUMNS).to(b.i32)),
      features(getPart(TRIGON_COLUMN_FEATURES, b.i32)),
      columnFlags(getPart(TRIGON_COLUMN_FLAGS, b.i32)),
      categories(getPart(TRIGON_COLUMN_CATEGORIES, b.i32)),
      sets(getPart(TRIGON_SETS, b.i32)),
      leafIds(getPart(TRIGON_LEAF_IDS, b.i32)) {
  if (op.getGives() == Prediction::Leaves)
    recorded = b.array(op.getOuts()).data;
  else
    sums = executor.temporary(b.f64, {count, outputs}).data;
  if (isLinear)
    recorded = executor.temporary(b.i32, {count, trees}).data;
}

Val Predictor::getFact(TrigonForestFact fact) const {
  return facts[int64_t{fact}];
}

Ptr Predictor::getPart(TrigonForestPart part, Type element) const {
  return (bytes + facts[int64_t{TRIGON_FOREST_FACTS} + int64_t{part}])
      .as(element);
}

Val Predictor::getKeys(const Ptr &row, const Val &first, int64_t lanes) const {
  Val x = row[features.load(first, lanes)];
  Val own = columnFlags.load(first, lanes);
  auto has = [](const Val &word, int64_t flag) { return (word & flag) != 0; };
  Val isMissing =
      isNaN(x) | (has(own, TRIGON_ZERO_IS_MISSING) & (abs(x) <= kLargestZero));
  Val highest = b.typed(keyType == b.i64 ? INT64_MAX : INT32_MAX, keyType);
  Val key = select(
      isMissing, select(has(own, TRIGON_MISSING_GOES_LEFT), ~highest, highest),
      getSortKey(Direction::Smallest, x));
  if (!hasCategories)
    return key;

  x = select(has(flags, TRIGON_ROUNDS_ROWS), x.to(b.f32).to(x.getElementType()),
             x);
  Val others = categories.load(first, lanes);
  Val isCategory = select(has(flags, TRIGON_TRUNCATES_FIRST), x > -1, x >= 0) &
                   (x < others.to(x.getElementType()));
  Val whole = select(isCategory, x, 0).to(b.i32);
  isCategory = isCategory & ((whole.to(x.getElementType()) == x) |
                             !has(flags, TRIGON_CATEGORIES_ARE_EXACT));
  Val code = select(isCategory, whole, others + isNaN(x).to(b.i32));
  return select(has(own, TRIGON_IS_CATEGORICAL), code.to(keyType), key);
}

Val Predictor::goesRight(const Val &key, const Val &column,
                         const Val &threshold) const {
  if (!hasCategories)
    return key > threshold;
  // With masks, since selects would become branches. Bit 0 is never set.
  Val isCategorical = (numericColumns - 1 - column) >> 31;
  Val bit = (key + threshold).to(b.i32) & isCategorical;
  Val isAbove = (key > threshold).to(b.i32) & ~isCategorical;
  return ((shiftRightUnsigned(sets[bit >> 5], bit & 31) | isAbove) & 1) != 0;
}

void Predictor::recordLeaf(const Val &row, const Val &tree,
                           const Val &leaf) const {
  recorded.store(row * trees + tree, isLinear ? leaf : leafIds[leaf]);
}

/// These sums are rounded, so they follow the order of the trees.
void Predictor::sumLinearLeaves() {
  Ptr offsets = getPart(TRIGON_TERM_OFFSETS, b.index),
      terms = getPart(TRIGON_TERMS, b.f64);
  executor.forEach("linear_leaves", count, trees * 8, [&](Val row) {
    Ptr own = sums + row * outputs;
    b.forRange(0, outputs, [&](Val output) { own.store(output, 0); });
    b.forRange(0, trees, [&](Val tree) {
      Val leaf = recorded[row * trees + tree], begin = offsets[leaf];
      Var value = b.var(terms[begin]), hasNaN = b.var(0, b.i1);
      b.forRange(begin + 1, offsets[leaf + 1], 2, [&](Val term) {
        Val x = rows.row(row)[terms[term].to(b.i32)].to(b.f64);
        hasNaN = hasNaN | isNaN(x);
        value += terms[term + 1] * x;
      });
      Val output = treeOutputs[tree];
      own.store(output, own[output] + select(hasNaN, leafValues[leaf], value));
    });
  });
}

void Predictor::finish() {
  if (isLinear)
    sumLinearLeaves();
  if (op.getGives() != Prediction::Leaves)
    applyLink(executor, *this, op);
}

bool trigon::isForestOp(Operation *op) {
  return isa<AdviseOp, DescribeOp, LayOutOp, PredictOp>(op);
}

void trigon::emitForestHandleOp(KernelBuilder &b, Operation *op) {
  Ptr forest = b.addressOf(op->getOperand(0)).as(b.index);
  Value result =
      TypeSwitch<Operation *, Value>(op)
          .Case([&](DescribeOp describe) {
            ForestProperty property = describe.getProperty();
            return forest[property == ForestProperty::Depth
                              ? TRIGON_MEAN_DEPTH
                              : static_cast<int64_t>(property)]
                .get();
          })
          .Case([&](AdviseOp advise) {
            return b
                .callRuntime("trigon_rt_advise", b.i64,
                             {forest.getAddress(), b.wrap(advise.getRows()),
                              getStorageBytes(advise.getElement()),
                              advise.getWantedAttr()
                                  ? advise.getWantedAttr().getInt()
                                  : -1})
                .toIndex()
                .get();
          })
          .Case([&](LayOutOp layOut) {
            ForestType type = layOut.getType();
            int64_t kept = (layOut.getKeepsNodes() ? TRIGON_KEEPS_NODES : 0) |
                           (layOut.getKeepsTrees() ? TRIGON_KEEPS_TREES : 0);
            return b.asHandle(
                b.request("trigon_rt_lay_out",
                          {forest.getAddress(),
                           static_cast<int64_t>(type.getLayout()),
                           getStorageBytes(type.getRows()), kept}),
                type);
          });
  op->getResult(0).replaceAllUsesWith(result);
}
