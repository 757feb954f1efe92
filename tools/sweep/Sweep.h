//===- Sweep.h - k-means over many configurations ---------------*- C++ -*-===//
//
// The reuse-centric configuration of Guan, Ding, Shen and Krim (ICDE 2018).
// Trials run from the most features and the largest k downward, and each takes
// from those before it what `Reuse` allows.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_TOOLS_SWEEP_SWEEP_H
#define TRIGON_TOOLS_SWEEP_SWEEP_H

#include "trigon/tools/sweep/Curve.h"

#include <deque>

namespace trigon::sweep {

enum class Reuse : uint8_t {
  None,
  /// Seeds, and the filter of the first assignment. No result changes.
  Exact,
  /// Also starts from an earlier trial's centres.
  Centers,
};

llvm::Expected<Reuse> parseReuse(llvm::StringRef name);

struct Options {
  std::vector<int64_t> ks;
  /// Numbers of principal components. With none, the points are taken as they
  /// are.
  std::vector<int64_t> featureCounts;
  /// A class for each point, to score by cross-validation; or none.
  std::vector<int64_t> labels;
  Reuse reuse = Reuse::Exact;
  /// Sketches each curve, runs in full only its ends and its elbow, and
  /// estimates the rest.
  bool isTwoPhase = false;
  int64_t seed = 0, folds = 5, maxSteps = 300;
};

class Sweep {
public:
  /// `jit` holds the standard program `cluster`.
  static llvm::Expected<std::unique_ptr<Sweep>>
  create(Jit &jit, TrigonContext *context, Tensor points, Options options);

  /// Runs one trial, so that the caller can show progress or stop.
  llvm::Error advance();
  bool isDone() const { return pending.empty(); }
  /// The share of the trials that have run.
  double getProgress() const;
  /// Once it is done; by rising number of features.
  llvm::ArrayRef<Curve> getCurves() const { return curves; }

private:
  /// The fold that holds no point out.
  static constexpr int64_t kNoFold = -1;

  struct Trial {
    size_t curve, row;
    int64_t fold;
    bool isSketch;
  };
  struct Fit {
    Tensor centers, labels, lengths;
  };
  /// The points of one number of features and one fold.
  struct Split {
    int64_t features = 0, fold = kNoFold;
    std::vector<int64_t> trainingRows = {}, heldRows = {};
    Tensor training = {}, held = {}, seeds = {};
  };

  Sweep(Jit &jit, TrigonContext *context, Tensor points, Options options);

  void plan(size_t curve, llvm::ArrayRef<size_t> rows, bool isSketch);
  void chooseSplit(int64_t features, int64_t fold);
  llvm::Expected<Tensor> findStart(int64_t k, bool reusesCenters);
  llvm::Expected<Fit> fit(Row &row, bool isSketch);
  llvm::Expected<int64_t> countMistakes(const Fit &fitted);
  void finishPhase(size_t curve, bool isSketch);

  Steps steps;
  Tensor points;
  Options options;
  std::vector<int64_t> foldOfPoint;
  std::vector<Curve> curves;
  /// The sketch of the curve whose second phase is running.
  Curve sketch;
  std::deque<Trial> pending;
  int64_t finished = 0;

  Split split;
  /// What can be reused: the last fit of each fold, and the last centres of
  /// each k.
  std::map<int64_t, Fit> lastFits;
  std::map<int64_t, Tensor> lastCenters;
};

} // namespace trigon::sweep

#endif // TRIGON_TOOLS_SWEEP_SWEEP_H
