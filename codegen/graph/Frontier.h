//===- Frontier.h - Relaxation by the vertices that changed -----*- C++ -*-===//
//
// A wave is the vertices that changed in the one before it, each listed once.
//
//   rounds   Each sends the value that it had when the wave began.
//   buckets  Only the near ones send, whose key is within a limit. The far ones
//            wait on a pile, until no near one is left and the limit rises.
//            This is the near-far form (Davidson, Baxter, Garland and Owens,
//            2014) of delta-stepping (Meyer and Sanders, 2003).
//   levels   All send the same key, so a large wave is pulled rather than
//   pushed
//            (Beamer, Asanovic and Patterson, 2012).
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_GRAPH_FRONTIER_H
#define TRIGON_CODEGEN_GRAPH_FRONTIER_H

#include "trigon/codegen/graph/Graphs.h"

namespace trigon {

/// The host's loop. A target gives it the kernels of each step.
class Frontier {
public:
  virtual ~Frontier() = default;
  void emit();

protected:
  /// What a vertex's mark is before any wave has queued it, and while it has
  /// only been put on the pile. Marks never fall.
  static constexpr int64_t kUnmarked = -2, kPiled = -1;

  /// What the kernels count, as `index`es.
  struct Tally {
    /// The vertices of `next`, and their edges.
    Val queued, edges;
    /// The vertices of the pile, and a guess at its least key. That is one
    /// that a vertex has had there, and is exact after a split.
    Val piled, least;
  };

  /// The state of the loop, as a kernel can capture it.
  struct Step {
    /// Lists of vertices as `i32`, each with room for a vector at its end.
    Ptr queue, next, pile;
    /// Of `queue` and of the pile.
    Tally tally;
    /// The mark that this step gives to the vertices that it queues.
    Val wave;
    /// The worst key that is near.
    Val limit;
    /// The steps before this one.
    Val number;
  };

  /// `leastEdges` is the work of a bucket that fills the target.
  Frontier(Executor &executor, RelaxOp op, int64_t leastEdges);

  /// Sets the keys and the marks, and lists the active vertices: on the pile
  /// for `buckets`, and else in `next`, as wave 0.
  virtual void start(const Step &step) = 0;
  /// The vertices of `queue` send, and those that improve are listed.
  virtual void push(const Step &step) = 0;
  /// The same for `levels`, by a search from each vertex that can improve.
  virtual void pull(const Step &step) = 0;
  /// Moves the pile's near vertices to `next`, and its far ones to `queue`,
  /// which becomes the pile. Keys below `floor` have left it already.
  virtual void split(const Step &step, const Val &floor) = 0;
  /// Sets the counters for a step, and reads them after it.
  virtual void resetTally(const Val &piled, const Val &least) = 0;
  virtual Tally readTally() = 0;

  /// For `levels`: the key that the whole of `queue` sends.
  Val getLevelKey(const Step &step);
  int64_t getHighestKey() const;

  Executor &executor;
  KernelBuilder &b;
  Relaxation relaxation;
  const bool isByRounds, isByBuckets, isByLevels;
  const EdgeRows rows;
  const Val vertices, edges;

private:
  Val bucketEdges;
};

} // namespace trigon

#endif // TRIGON_CODEGEN_GRAPH_FRONTIER_H
