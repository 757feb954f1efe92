//===- ForestAbi.h - Forests' layouts, for compiled code ----------*- C -*-===//
//
// A handle of a forest or of a layout is counted like an array. It is a host
// address on every target, and points at the words of TrigonForestFact. A
// layout's are followed by the offset of each TrigonForestPart among its bytes.
//
// Kernels test *columns*, not features. A column is a feature as a sort key,
// with its missing values lowest or highest, or else as a category's code. So
// no node has to test for a missing value.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_RUNTIME_FORESTABI_H
#define TRIGON_RUNTIME_FORESTABI_H

#include "trigon/runtime/Abi.h"
#include "trigon/runtime/Forest.h"

#ifdef __cplusplus
extern "C" {
#endif

typedef enum TrigonForestFact {
  TRIGON_FEATURES,
  TRIGON_TREES,
  TRIGON_ROUNDS,
  /// After the link, and before it.
  TRIGON_OUTPUTS,
  TRIGON_SUMS,
  /// 0 if every test is a threshold, 1 with categories, 2 with linear leaves.
  TRIGON_FOREST_KIND,
  TRIGON_LINK,
  /// The bits of a `double`.
  TRIGON_SCALE,
  TRIGON_MODEL_FLAGS,
  TRIGON_LEAF_WIDTH,
  /// The columns, of which the categorical ones come last.
  TRIGON_COLUMNS,
  TRIGON_NUMERIC_COLUMNS,
  /// The steps that a row is expected to take in a tree, rounded up.
  TRIGON_MEAN_DEPTH,
  /// `ranks`: its rankers, the bytes that they give a row, and its pieces and
  /// how deeply those nest.
  TRIGON_RANKER_COUNT,
  TRIGON_ROW_BYTES,
  TRIGON_PIECE_COUNT,
  TRIGON_PIECE_DEPTH,
  /// On a GPU: the binary logarithm of the bytes of a node's flags, whether
  /// children are listed, and the slices.
  TRIGON_FLAG_SHIFT,
  TRIGON_LISTS_CHILDREN,
  TRIGON_SLICE_COUNT,
  TRIGON_FOREST_FACTS,
} TrigonForestFact;

/// docs/forests.md describes them.
typedef enum TrigonForestLayout {
  TRIGON_NODES_LAYOUT = 1,
  TRIGON_RANKS_LAYOUT,
  TRIGON_CONTIGUOUS_LAYOUT,
  TRIGON_INTERLEAVED_LAYOUT,
} TrigonForestLayout;

typedef enum TrigonStrategy {
  TRIGON_WALK,
  TRIGON_RANKED,
  TRIGON_DIRECT,
  TRIGON_SHARED_DATA,
  TRIGON_SHARED_FOREST,
  TRIGON_SPLIT_FOREST,
} TrigonStrategy;

/// The arrays of a layout, of `i32` unless noted.
typedef enum TrigonForestPart {
  /// For each column, and zeros up to a whole vector: its feature, the flags of
  /// its nodes, and its categories. The code after those is for any other
  /// value,
  /// and the next for a missing one.
  TRIGON_COLUMN_FEATURES,
  TRIGON_COLUMN_FLAGS,
  TRIGON_COLUMN_CATEGORIES,
  /// Bits: from a node's threshold on, whether each code goes right.
  TRIGON_SETS,
  /// For each leaf: its values (f64), its id, and where its linear terms start
  /// (i64), which are f64.
  TRIGON_LEAF_VALUES,
  TRIGON_LEAF_IDS,
  TRIGON_TERM_OFFSETS,
  TRIGON_TERMS,
  /// f64 and i64, as in TrigonModel.
  TRIGON_BASES,
  TRIGON_TREE_OUTPUTS,

  /// For each tree in the layout's order, and one more: its root. Its number.
  TRIGON_ROOTS,
  TRIGON_TREE_NUMBERS,

  /// `nodes`: a key, a column and the left child, which the right one follows.
  /// A leaf is its own left child. Each node's leaf.
  TRIGON_NODES,
  TRIGON_NODE_LEAVES,

  /// `ranks`. A ranker is TrigonRanker. One of a number has 16 pivots and 256
  /// keys, and one of a category some bytes for each code.
  TRIGON_RANKERS,
  TRIGON_CUTS,
  TRIGON_PLANES,
  /// TrigonPiece and TrigonTest.
  TRIGON_PIECES_OF_TREES,
  TRIGON_TESTS,
  /// Each exit's leaf or -1, and for each piece and output the exits' values.
  TRIGON_EXIT_LEAVES,
  TRIGON_EXIT_VALUES,

  /// On a GPU: each node's key, or a leaf's number; its column above its
  /// TRIGON_NODE_FLAG_BITS flags; and if listed, its first child.
  TRIGON_THRESHOLDS,
  TRIGON_NODE_FLAGS,
  TRIGON_CHILDREN,
  /// The first tree of each run that fits in shared memory, and their end.
  TRIGON_SLICES,
  TRIGON_FOREST_PARTS,
} TrigonForestPart;

typedef struct TrigonRanker {
  /// `planes` is zero for a number, which gives one byte.
  int32_t column, firstByte, planes, table;
} TrigonRanker;

/// A subtree whose exits are counted from the left. Rows enter it from exit
/// `entry` of the last piece that is one level less deep.
typedef struct TrigonPiece {
  int32_t firstTest, endTest, firstExit, exits, tree, depth, entry;
} TrigonPiece;

/// Rows at exit `low` move on to `middle` if their signed byte, under the mask,
/// exceeds the rank. The last four hold their byte four times.
typedef struct TrigonTest {
  uint32_t byte, mask, rank, low, middle;
} TrigonTest;

enum {
  TRIGON_COLUMN_LANES = 16,
  TRIGON_IS_LEAF = 1,
  TRIGON_IS_EXCHANGED = 2,
  TRIGON_NODE_FLAG_BITS = 2,
  TRIGON_INTERLEAVED_TREES = 32,
  TRIGON_SHARED_FOREST_BYTES = 40 << 10,
  TRIGON_SHARED_ROW_BYTES = 16 << 10,
  TRIGON_RANKED_ROWS = 256,
  /// For ablations.
  TRIGON_KEEPS_NODES = 1,
  TRIGON_KEEPS_TREES = 2,
};

/// A GPU's times in nanoseconds: to read a word in order, at random, and from
/// shared memory.
typedef enum TrigonRate {
  TRIGON_COALESCED,
  TRIGON_SCATTERED,
  TRIGON_SHARED,
  TRIGON_RATES,
} TrigonRate;

// Services for host code. Those that give an address give null on failure.

/// A layout for keys of `keyBytes`, with one reference.
void *trigon_rt_lay_out(TrigonContext *context, void *forest, int64_t layout,
                        int64_t keyBytes, int64_t kept);
/// Its arrays in the target's memory. Fails if it does not suit `strategy`.
void *trigon_rt_open(TrigonContext *context, void *layout, int64_t strategy);
/// The trees of a layout's first rounds.
int64_t trigon_rt_count_trees(TrigonContext *context, void *layout,
                              int64_t rounds);
/// The fastest of the target's strategies, counted from its first; or
/// `wanted`, if that is not negative and can take the forest.
int64_t trigon_rt_advise(TrigonContext *context, void *forest, int64_t rows,
                         int64_t keyBytes, int64_t wanted);
/// The device's TrigonRates, which are zero until compiled code has set them.
double *trigon_rt_rates(TrigonContext *context);
/// Waits for the device, and gives the time in nanoseconds.
double trigon_rt_clock(TrigonContext *context);

#ifdef __cplusplus
}
#endif

#endif // TRIGON_RUNTIME_FORESTABI_H
