//===- UnionFind.cpp - Components, without following most edges -----------===//
//
// This is Afforest (Sutton, Ben-Nun and Barak, 2018). Two edges of each vertex
// already join most of the giant component. Its vertices can then be skipped,
// since an edge that leaves it is seen from the other end. On a CPU, vectors
// find the few vertices that have anything to do.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/graph/Graphs.h"

using namespace mlir;
using namespace trigon;

/// The edges of each vertex that are followed before the giant is known.
constexpr int64_t kFirstLinks = 2;
constexpr int64_t kVotes = 256;

namespace {
/// Disjoint sets that many threads may join. A parent is below its child, and
/// only a root's parent changes its set.
class Forest {
public:
  Forest(Executor &executor, const Val &vertices)
      : parents(executor.temporary(executor.getBuilder().i32, {vertices}).data),
        b(executor.getBuilder()) {}

  Val findRoot(const Val &vertex) const;
  /// Hangs the vertices from `first` on below their roots, and gives those.
  Val flatten(const Val &first, const Activity &some) const;
  Val getParents(const Val &vertices) const {
    return readShared(parents, vertices);
  }
  void link(const Val &vertex, const Val &neighbor) const;

  static Val readShared(const Ptr &array, const Val &positions) {
    return positions.isVector() ? array[positions]
                                : array.atomicLoad(positions);
  }

  const Ptr parents;

private:
  KernelBuilder &b;
};
} // namespace

/// Visits the numbers from `first` on whose lane is true.
static void forEachLane(const Val &first, const Activity &some, const Val &mask,
                        KernelBuilder::LoopBody visit) {
  KernelBuilder &b = first.getBuilder();
  if (some.lanes == 1)
    return b.ifThen(mask, [&] { visit(first); });
  b.forEachBit(maskBits(mask & some.mask),
               [&](Val lane) { visit(first + lane); });
}

/// Each vertex on the way moves up to its grandparent.
Val Forest::findRoot(const Val &vertex) const {
  Var child = b.var(vertex.to(b.i32)), parent = b.var(getParents(child));
  Var above = b.var(getParents(parent));
  b.whileLoop([&] { return above != parent; },
              [&] {
                parents.atomicStore(child, above);
                child = parent;
                parent = above;
                above = getParents(parent);
              });
  return parent;
}

Val Forest::flatten(const Val &first, const Activity &some) const {
  if (some.lanes == 1)
    return findRoot(first);
  Var parent = b.var(parents.load(first, some.lanes, some.mask));
  Var above = b.var(getParents(parent));
  b.whileLoop([&] { return any(above != parent); },
              [&] {
                // Another thread may be linking a root.
                Val own = b.iota(b.i32, some.lanes) + first.to(b.i32);
                parents.store(first, above, some.mask & (above != own));
                parent = above;
                above = getParents(parent);
              });
  return parent;
}

void Forest::link(const Val &vertex, const Val &neighbor) const {
  Var one = b.var(vertex.to(b.i32)), other = b.var(neighbor);
  Var isLinked = b.var(0, b.i1);
  b.whileLoop(
      [&] { return !isLinked; },
      [&] {
        one = findRoot(one);
        other = findRoot(other);
        Val high = max(one, other), low = min(one, other);
        isLinked = b.ifValue(
            high == low, [&] { return b.typed(1, b.i1); },
            [&] { return parents.compareAndSwap(high, high, low) == high; });
      });
}

/// The root that most sampled edges end under, if there is one (Boyer and
/// Moore, 1981).
static Val electGiant(KernelBuilder &b, const Forest &forest,
                      const Ptr &neighbors, const Val &edges) {
  Var leader = b.var(0, b.i32), lead = b.var(0);
  b.forRange(0, min(edges, kVotes), [&](Val vote) {
    Val root = forest.findRoot(neighbors[vote * max(edges / kVotes, 1)]);
    leader = select(lead == 0, root, leader);
    lead += select(leader == root, 1, -1);
  });
  return leader;
}

static void linkAll(Executor &executor, const Arranged &graph,
                    const Forest &forest) {
  KernelBuilder &b = executor.getBuilder();
  Val vertices = graph.getFact(TRIGON_VERTICES);
  Ptr links[kFirstLinks] = {graph.getPart(TRIGON_FIRST_LINKS, b.i32),
                            graph.getPart(TRIGON_SECOND_LINKS, b.i32)};
  // Joining a lower neighbour closes no cycle, and so needs no search.
  executor.forVectors("hook", vertices, [&](Val first, const Activity &some) {
    Val parent = b.iota(b.i32, some.lanes) + first.to(b.i32);
    for (const Ptr &link : links)
      parent = min(link.load(first, some.lanes) & INT32_MAX, parent);
    forest.parents.store(first, parent, some.mask);
  });
  executor.forVectors(
      "flatten", vertices,
      [&](Val first, const Activity &some) { forest.flatten(first, some); });
  executor.forVectors(
      "link_first", vertices, [&](Val first, const Activity &some) {
        for (const Ptr &link : links) {
          Val others =
              forest.getParents(link.load(first, some.lanes) & INT32_MAX);
          Val isApart =
              forest.getParents(others) != forest.flatten(first, some);
          forEachLane(first, some, isApart, [&](Val vertex) {
            forest.link(vertex, link[vertex] & INT32_MAX);
          });
        }
      });

  EdgeRows out = graph.getRows(), in = graph.getReverseRows();
  Val edges = graph.getFact(TRIGON_EDGES);
  Val isSymmetric = graph.getFact(TRIGON_IS_SYMMETRIC) != 0;
  Ptr giant = executor.temporary(b.i32, {1}).data;
  executor.forEach("elect", min(vertices, 1), kVotes, [&](Val) {
    giant.store(0, electGiant(b, forest, out.neighbors, edges));
  });
  executor.forVectors(
      "link_rest", vertices, [&](Val first, const Activity &some) {
        Val isOutside =
            forest.flatten(first, some) != forest.findRoot(giant[0]);
        Val hasOthers = links[1].load(first, some.lanes) < 0;
        forEachLane(first, some, isOutside & hasOthers, [&](Val vertex) {
          auto linkRow = [&](const EdgeRows &rows, int64_t skipped) {
            b.forRange(
                rows.getBegin(vertex) + skipped, rows.getEnd(vertex),
                [&](Val entry) { forest.link(vertex, rows.neighbors[entry]); });
          };
          linkRow(out, kFirstLinks);
          b.ifThen(!isSymmetric, [&] { linkRow(in, 0); });
        });
      });
}

void trigon::emitUnionFind(Executor &executor, RelaxOp op) {
  Relaxation relaxation(executor.getBuilder(), op);
  Val vertices = relaxation.vertices;
  Forest forest(executor, vertices);
  linkAll(executor, relaxation.graph, forest);

  Ptr best = executor.temporary(relaxation.keyType, {vertices}).data;
  Ptr roots = relaxation.keys;
  executor.forVectors(
      "copy_keys", vertices, [&](Val first, const Activity &some) {
        best.store(first, relaxation.getFirstKey(first, some), some.mask);
      });
  executor.forVectors(
      "find_best", vertices, [&](Val first, const Activity &some) {
        Val root = forest.flatten(first, some);
        roots.store(first, root.to(relaxation.keyType), some.mask);
        Val wins = relaxation.getFirstKey(first, some) <
                   Forest::readShared(best, root);
        forEachLane(first, some, wins, [&](Val vertex) {
          best.atomicMin(roots[vertex], relaxation.getFirstKey(vertex));
        });
      });
  executor.forVectors("share_best", vertices,
                      [&](Val first, const Activity &some) {
                        Val root = roots.load(first, some.lanes, some.mask);
                        relaxation.values.store(
                            first, relaxation.getValue(best[root]), some.mask);
                      });
}
