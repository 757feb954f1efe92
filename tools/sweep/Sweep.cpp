//===- Sweep.cpp - k-means over many configurations -----------------------===//

#include "trigon/tools/sweep/Sweep.h"
#include "trigon/codegen/driver/Errors.h"

#include <numeric>
#include <random>
#include <set>

using namespace llvm;
using namespace trigon;
using namespace trigon::sweep;

/// The steps of a trial in the first of two phases.
constexpr int64_t kSketchSteps = 2;

Expected<Reuse> sweep::parseReuse(StringRef name) {
  if (name == "none")
    return Reuse::None;
  if (name == "exact")
    return Reuse::Exact;
  if (name == "centers")
    return Reuse::Centers;
  return makeError("unknown reuse '{0}'; expected none, exact or centers",
                   name);
}

//===----------------------------------------------------------------------===//
// The plan
//===----------------------------------------------------------------------===//

static Error check(const Tensor &points, const Options &options) {
  int64_t count = points.getRows(), width = points.getColumns();
  if (count == 0 || width == 0)
    return makeError("there are {0} points of {1} coordinates", count, width);
  for (int64_t row : seq(count))
    if (!all_of(points.getRow<float>(row),
                [](float value) { return std::isfinite(value); }))
      return makeError("point {0} has a coordinate that is not a finite f32",
                       row);
  if (options.maxSteps < 1)
    return makeError("a trial takes at least one step, not {0}",
                     options.maxSteps);
  int64_t training = count;
  if (!options.labels.empty()) {
    if (std::ssize(options.labels) != count)
      return makeError("there are {0} points, but {1} labels", count,
                       options.labels.size());
    if (options.folds < 2 || options.folds > count)
      return makeError("{0} points make from 2 to {0} folds, not {1}", count,
                       options.folds);
    training -= divideCeilSigned(count, options.folds);
  }
  if (options.ks.empty())
    return makeError("there is no k to try");
  for (int64_t k : options.ks)
    if (k < 1 || k > training)
      return makeError("k = {0}, but a trial has {1} points", k, training);
  for (int64_t features : options.featureCounts)
    if (features < 1 || features > width)
      return makeError("cannot take {0} features of {1} coordinates", features,
                       width);
  return Error::success();
}

Expected<std::unique_ptr<Sweep>> Sweep::create(Jit &jit, TrigonContext *context,
                                               Tensor points, Options options) {
  if (Error error = check(points, options))
    return error;
  for (std::vector<int64_t> *values : {&options.ks, &options.featureCounts}) {
    sort(*values);
    values->erase(unique(*values), values->end());
  }
  Steps steps(jit, context);
  if (options.featureCounts.empty())
    options.featureCounts.push_back(points.getColumns());
  else if (Error error =
               findComponents(steps, points, options.featureCounts.back())
                   .moveInto(points))
    return error;
  return std::unique_ptr<Sweep>(
      new Sweep(jit, context, std::move(points), std::move(options)));
}

Sweep::Sweep(Jit &jit, TrigonContext *context, Tensor given, Options chosen)
    : steps(jit, context), points(std::move(given)),
      options(std::move(chosen)) {
  for (int64_t point : seq(points.getRows()))
    foldOfPoint.push_back(options.labels.empty() ? 0 : point % options.folds);
  llvm::shuffle(foldOfPoint.begin(), foldOfPoint.end(),
                std::mt19937_64(options.seed));
  for (int64_t features : options.featureCounts) {
    Curve &curve = curves.emplace_back();
    for (int64_t k : options.ks)
      curve.push_back({k, features});
    plan(curves.size() - 1, to_vector(seq(curve.size())), options.isTwoPhase);
  }
}

/// Puts the trials of some rows before all others, the last row first.
void Sweep::plan(size_t curve, ArrayRef<size_t> rows, bool isSketch) {
  int64_t folds = options.labels.empty() ? 0 : isSketch ? 1 : options.folds;
  for (int64_t fold : reverse(seq(kNoFold, folds)))
    for (size_t row : rows)
      pending.push_front({curve, row, fold, isSketch});
}

double Sweep::getProgress() const {
  return static_cast<double>(finished) /
         static_cast<double>(finished + std::ssize(pending));
}

//===----------------------------------------------------------------------===//
// One trial
//===----------------------------------------------------------------------===//

void Sweep::chooseSplit(int64_t features, int64_t fold) {
  if (split.features == features && split.fold == fold)
    return;
  split = {features, fold};
  for (auto [point, own] : enumerate(foldOfPoint))
    (own == fold ? split.heldRows : split.trainingRows)
        .push_back(static_cast<int64_t>(point));
  Tensor all = points.getCorner(points.getRows(), features);
  bool isWhole = fold == kNoFold && features == points.getColumns();
  split.training = isWhole ? points : all.take(split.trainingRows);
  split.held = all.take(split.heldRows);
}

Expected<Tensor> Sweep::findStart(int64_t k, bool reusesCenters) {
  if (reusesCenters) {
    // Those of another fold, or of more features, are nearly right already.
    if (auto same = lastCenters.find(k); same != lastCenters.end())
      return same->second.getCorner(k, split.features);
    const auto &[centers, labels, lengths] = lastFits[split.fold];
    if (centers && centers.getRows() > k)
      return mergeCenters(centers.getCorner(centers.getRows(), split.features),
                          labels.getRow<int64_t>(), k);
  }
  // The seeds for one k begin with those for every smaller k.
  if (options.reuse == Reuse::None || !split.seeds || split.seeds.getRows() < k)
    if (Error error =
            steps.call("kmeans_plus_plus", {split.training, k, options.seed},
                       &split.seeds))
      return error;
  return split.seeds.getCorner(k, split.features);
}

Expected<Sweep::Fit> Sweep::fit(Row &row, bool isSketch) {
  Expected<Tensor> start =
      findStart(row.k, isSketch || options.reuse == Reuse::Centers);
  if (!start)
    return start.takeError();

  // Dropping features cannot lengthen a distance, so the old lengths still
  // hold.
  Fit &last = lastFits[split.fold];
  Tensor labels, searched = split.training.getRows(), taken;
  if (Error error =
          options.reuse == Reuse::None || !last.centers
              ? steps.call("_assign", {split.training, *start}, &labels)
              : steps.call("_reassign",
                           {split.training, *start,
                            last.centers.getCorner(last.centers.getRows(),
                                                   split.features),
                            last.labels, last.lengths},
                           {&labels, &searched}))
    return error;
  int64_t most = isSketch ? kSketchSteps : options.maxSteps;
  if (Error error =
          steps.call("_refine", {split.training, *start, labels, most},
                     {&last.centers, &last.labels, &last.lengths, &taken}))
    return error;
  row.searched += searched.getRow<int64_t>()[0];
  row.steps += taken.getRow<int64_t>()[0];
  lastCenters[row.k] = last.centers;
  return last;
}

/// A centre stands for the commonest class of its points; in a tie, the lowest.
Expected<int64_t> Sweep::countMistakes(const Fit &fitted) {
  std::vector<std::map<int64_t, int64_t>> votes(fitted.centers.getRows());
  for (auto [point, center] :
       zip_equal(split.trainingRows, fitted.labels.getRow<int64_t>()))
    ++votes[center][options.labels[point]];
  auto classes = map_to_vector(votes, [](const auto &counts) {
    return counts.empty()
               ? std::nullopt
               : std::optional(max_element(counts, less_second())->first);
  });
  Tensor nearest;
  if (Error error =
          steps.call("_assign", {split.held, fitted.centers}, &nearest))
    return error;
  int64_t mistakes = 0;
  for (auto [point, center] :
       zip_equal(split.heldRows, nearest.getRow<int64_t>()))
    mistakes += classes[center] != options.labels[point];
  return mistakes;
}

Error Sweep::advance() {
  Trial trial = pending.front();
  Row &row = curves[trial.curve][trial.row];
  chooseSplit(row.features, trial.fold);
  Expected<Fit> fitted = fit(row, trial.isSketch);
  if (!fitted)
    return fitted.takeError();
  if (trial.fold == kNoFold) {
    ArrayRef<float> lengths = fitted->lengths.getRow<float>();
    row.inertia = std::accumulate(lengths.begin(), lengths.end(), 0.0);
    row.centers = fitted->centers;
    row.isEstimate = trial.isSketch;
    row.error.reset();
  } else {
    Expected<int64_t> mistakes = countMistakes(*fitted);
    if (!mistakes)
      return mistakes.takeError();
    int64_t tested = trial.isSketch ? split.held.getRows() : points.getRows();
    row.error = row.error.value_or(0) +
                static_cast<double>(*mistakes) / static_cast<double>(tested);
  }
  ++finished;
  pending.pop_front();
  if (pending.empty() || pending.front().curve != trial.curve)
    finishPhase(trial.curve, trial.isSketch);
  return Error::success();
}

//===----------------------------------------------------------------------===//
// Two phases
//===----------------------------------------------------------------------===//

/// Moves each estimate as the full runs on either side moved their own
/// sketches.
static void interpolate(Curve &curve, const Curve &sketch) {
  auto getRatio = [&](size_t row) {
    return sketch[row].inertia > 0 ? curve[row].inertia / sketch[row].inertia
                                   : 1;
  };
  auto getShift = [&](size_t row) {
    return curve[row].getScore() - sketch[row].getScore();
  };
  for (size_t before = 0, after = 1; after < curve.size(); ++after) {
    if (curve[after].isEstimate)
      continue;
    for (Row &row :
         MutableArrayRef(curve).slice(before + 1, after - before - 1)) {
      double share = static_cast<double>(row.k - curve[before].k) /
                     static_cast<double>(curve[after].k - curve[before].k);
      row.inertia *= std::lerp(getRatio(before), getRatio(after), share);
      if (row.error)
        row.error = std::clamp(
            *row.error + std::lerp(getShift(before), getShift(after), share),
            0.0, 1.0);
    }
    before = after;
  }
}

void Sweep::finishPhase(size_t number, bool isSketch) {
  Curve &curve = curves[number];
  if (isSketch) {
    sketch = curve;
    std::set<size_t> rows{0, curve.size() - 1};
    if (std::optional<size_t> elbow = findElbow(curve))
      rows.insert(*elbow);
    return plan(number, to_vector(rows), /*isSketch=*/false);
  }
  interpolate(curve, sketch);
  if (std::optional<size_t> elbow = findElbow(curve))
    curve[*elbow].isElbow = true;
}
