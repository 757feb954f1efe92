//===- Forest.h - Decision forests as arguments -------------------*- C -*-===//

#ifndef TRIGON_RUNTIME_FOREST_H
#define TRIGON_RUNTIME_FOREST_H

#include "trigon/runtime/Runtime.h"

#ifdef __cplusplus
extern "C" {
#endif

/// An immutable model, which keeps the layouts that calls have built from it.
/// Any context and any number of threads may use it at once.
typedef struct TrigonForest TrigonForest;

enum {
  TRIGON_MISSING_GOES_LEFT = 1,
  /// As in LightGBM, a magnitude up to 1e-35 is missing too.
  TRIGON_ZERO_IS_MISSING = 2,
  /// The node's categories go right, and all other values left.
  TRIGON_IS_CATEGORICAL = 4,
};

typedef struct TrigonNode {
  /// Counted from the tree's root; negative in a leaf.
  int32_t left, right;
  int32_t feature, flags;
  /// A value up to this goes left.
  double threshold;
  /// How much of the training data came here. It changes only the speed.
  double cover;
  /// A range of the model's `numbers`: the categories, or a leaf's values. A
  /// linear leaf has its value for a row with a NaN, its constant, and then
  /// pairs of a feature and a coefficient.
  int64_t first;
  int32_t count;
  /// What `leaves` gives for it.
  int32_t id;
} TrigonNode;

/// What turns the sums into predictions.
typedef enum TrigonLink {
  TRIGON_IDENTITY,
  TRIGON_SIGMOID,
  /// One sum gives the probabilities of both classes.
  TRIGON_BOTH_SIGMOIDS,
  TRIGON_SOFTMAX,
  TRIGON_ARGMAX,
  TRIGON_EXP,
  /// 1 if positive, and else 0.
  TRIGON_STEP,
  TRIGON_SOFTPLUS,
  TRIGON_SIGNED_SQUARE,
} TrigonLink;

enum {
  /// The trainer rounds each value to `f32` before it tests it.
  TRIGON_ROUNDS_ROWS = 1,
  /// The sums are divided by the rounds, before the link; or for `raw` too.
  TRIGON_AVERAGES = 2,
  TRIGON_AVERAGES_RAW = 4,
  TRIGON_HAS_LINEAR_LEAVES = 8,
  /// Each leaf has a value for every output.
  TRIGON_HAS_VECTOR_LEAVES = 16,
  /// A category is a value's whole part. With the first, that of -0.5 is 0.
  /// With the second, a fraction is no category.
  TRIGON_TRUNCATES_FIRST = 32,
  TRIGON_CATEGORIES_ARE_EXACT = 64,
};

typedef struct TrigonModel {
  int64_t features, outputs, trees, rounds, numberCount;
  /// Where each tree's nodes, and each round's trees, start; and their end.
  const int64_t *treeOffsets, *roundOffsets;
  /// The output that each tree adds to.
  const int64_t *treeOutputs;
  const TrigonNode *nodes;
  const double *numbers;
  /// What each output's sum starts from.
  const double *bases;
  /// The sums are multiplied by this before the link.
  double scale;
  int32_t link, flags;
} TrigonModel;

/// Checks and copies the model. On failure `trigon_context_error` says why.
TrigonStatus trigon_forest_create(TrigonContext *context,
                                  const TrigonModel *model,
                                  TrigonForest **forest);
/// No call may be using it. Functions that have bound it live on.
void trigon_forest_destroy(TrigonForest *forest);

/// The argument for a parameter of type `forest`.
TrigonValue trigon_forest_value(const TrigonForest *forest);

typedef struct TrigonForestView {
  int64_t features, outputs, trees, rounds, nodes;
  /// The host memory of the forest and of all its layouts so far.
  int64_t bytes;
} TrigonForestView;

void trigon_forest_view(const TrigonForest *forest, TrigonForestView *view);

#ifdef __cplusplus
}
#endif

#endif // TRIGON_RUNTIME_FOREST_H
