//===- Link.cpp - From a forest's sums to its predictions -----------------===//

#include "trigon/codegen/forest/Predictor.h"

#include "mlir/Dialect/Math/IR/Math.h"

using namespace mlir;
using namespace trigon;

static Val exp(const Val &x) {
  return x.getBuilder().make<math::ExpOp>(x.get());
}

/// log(1 + x), without losing a small x.
static Val logOnePlus(const Val &x) {
  Val sum = x + 1, logarithm = x.getBuilder().make<math::LogOp>(sum.get());
  return select(sum == 1, x, logarithm * x / (sum - 1));
}

void trigon::applyLink(Executor &executor, const Predictor &predictor,
                       PredictOp op) {
  KernelBuilder &b = executor.getBuilder();
  bool isRaw = op.getGives() == Prediction::Raw;
  Array result = b.array(op.getOuts());
  Ptr bases = predictor.getPart(TRIGON_BASES, b.f64);
  Val averages = predictor.getFact(TRIGON_MODEL_FLAGS) &
                 int64_t{isRaw ? TRIGON_AVERAGES_RAW : TRIGON_AVERAGES};
  Val divisor = select(averages != 0, max(b.wrap(op.getRounds()), 1), 1)
                    .to(b.i64)
                    .to(b.f64);
  Val scale = predictor.getFact(TRIGON_SCALE).to(b.i64).bitcast(b.f64);
  Val link = predictor.getFact(TRIGON_LINK), outputs = predictor.outputs;
  auto is = [&](TrigonLink kind) { return link == int64_t{kind}; };

  // The lanes are rows.
  executor.forVectors(
      "link", predictor.count, [&](Val first, const Activity &some) {
        Val rows = b.iota(b.i64, some.lanes) + first;
        auto getSum = [&](const Val &output) {
          Val sum = predictor.sums.load(rows * outputs + output, some.lanes,
                                        some.mask);
          sum = (sum + bases[output]) / divisor;
          return isRaw ? sum : sum * scale;
        };
        auto store = [&](const Val &output, const Val &value) {
          result.data.store(rows * result.extents[1] + output,
                            value.to(result.getElementType()), some.mask);
        };
        if (isRaw)
          return b.forRange(0, outputs,
                            [&](Val output) { store(output, getSum(output)); });

        Type reals = KernelBuilder::lanesOf(b.f64, some.lanes);
        Var greatest = b.var(-HUGE_VAL, reals), best = b.var(0, reals),
            total = b.var(0, reals);
        b.forRange(
            0, select(is(TRIGON_SOFTMAX) | is(TRIGON_ARGMAX), outputs, 0),
            [&](Val output) {
              Val x = getSum(output);
              best = select(x > greatest, output.to(b.i64).to(b.f64), best);
              greatest = max(x, greatest);
            });
        b.forRange(0, select(is(TRIGON_SOFTMAX), outputs, 0), [&](Val output) {
          total += exp(getSum(output) - greatest);
        });

        b.forRange(0, result.extents[1], [&](Val output) {
          Val x = getSum(min(output, outputs - 1));
          x = select(is(TRIGON_BOTH_SIGMOIDS) & (output == 0), -x, x);
          Var y = b.var(x);
          b.ifThen(!is(TRIGON_IDENTITY), [&] {
            Val power =
                exp(select(is(TRIGON_EXP), x,
                           select(is(TRIGON_SOFTMAX), x - greatest, -abs(x))));
            Val numerator = select(is(TRIGON_SOFTMAX) | (x < 0), power, 1);
            y = numerator / select(is(TRIGON_SOFTMAX), total, power + 1);
            y = select(is(TRIGON_EXP), power, y);
            y = select(is(TRIGON_ARGMAX), best, y);
            y = select(is(TRIGON_STEP), select(x > 0, b.typed(1, b.f64), 0), y);
            y = select(is(TRIGON_SIGNED_SQUARE), x * abs(x), y);
            b.ifThen(is(TRIGON_SOFTPLUS),
                     [&] { y = max(x, 0) + logOnePlus(power); });
          });
          store(output, y);
        });
      });
}
