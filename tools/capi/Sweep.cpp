//===- Sweep.cpp - The C API of a sweep -----------------------------------===//

#include "trigon/tools/sweep/Sweep.h"
#include "trigon/tools/capi/Internal.h"

#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace trigon;
using namespace trigon::capi;

struct TrigonSweep {
  std::shared_ptr<Jit> jit;
  std::unique_ptr<sweep::Sweep> work;
};

TrigonSweep *trigon_sweep_create(TrigonProgram *cluster, TrigonContext *context,
                                 const TrigonSweepOptions *given) {
  Expected<sweep::Reuse> reuse = sweep::parseReuse(given->reuse);
  if (!reuse)
    return fail(reuse.takeError());
  auto list = [](const int64_t *values, int64_t count) {
    return ArrayRef(values, count).vec();
  };
  auto work = sweep::Sweep::create(
      *cluster->jit, context,
      {ArrayRef(given->points, given->rows * given->columns).vec(),
       {given->rows, given->columns}},
      {list(given->ks, given->kCount),
       list(given->features, given->featureCount),
       list(given->labels, given->labels ? given->rows : 0), *reuse,
       given->isTwoPhase != 0, given->seed, given->folds, given->maxSteps});
  if (!work)
    return fail(work.takeError());
  return new TrigonSweep{cluster->jit, std::move(*work)};
}

void trigon_sweep_destroy(TrigonSweep *sweep) { delete sweep; }

double trigon_sweep_advance(TrigonSweep *sweep) {
  if (!sweep->work->isDone())
    if (Error error = sweep->work->advance()) {
      fail(std::move(error));
      return -1;
    }
  return sweep->work->getProgress();
}

const char *trigon_sweep_describe(const TrigonSweep *sweep) {
  ArrayRef<sweep::Curve> curves = sweep->work->getCurves();
  json::Array rows;
  for (const sweep::Curve &curve : curves)
    for (const sweep::Row &row : curve)
      rows.push_back(json::Object{
          {"k", row.k},
          {"features", row.features},
          {"inertia",
           std::min(row.inertia, std::numeric_limits<double>::max())},
          {"error", row.error},
          {"steps", row.steps},
          {"searched", row.searched},
          {"is_estimate", row.isEstimate},
          {"is_elbow", row.isElbow}});
  return keep(formatv(
      "{0}", json::Value(json::Object{{"rows", std::move(rows)},
                                      {"table", sweep::formatTable(curves)},
                                      {"plot", sweep::formatPlot(curves)}})));
}

const float *trigon_sweep_centers(const TrigonSweep *sweep, int64_t row) {
  ArrayRef<sweep::Curve> curves = sweep->work->getCurves();
  size_t length = curves.front().size();
  const sweep::Tensor &centers = curves[row / length][row % length].centers;
  return centers ? centers.getRow<float>().data() : nullptr;
}
