//===- UnionFind.cpp - Components, without following most edges -----------===//
//
// This is Afforest (Sutton, Ben-Nun and Barak, 2018). A few edges of each
// vertex already join most of the giant component. Its vertices can then be
// skipped, since an edge that leaves it is seen from the other end.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/graph/Graphs.h"

using namespace mlir;
using namespace trigon;

/// The edges of each vertex that are followed before the giant is known.
constexpr int64_t kSampledEdges = 2;
constexpr int64_t kVotes = 256;

namespace {
/// Disjoint sets that many threads may join. A parent is below its child.
class Forest {
public:
  Forest(Executor &executor, const Val &vertices)
      : parents(executor.temporary(executor.getBuilder().i32, {vertices}).data),
        b(executor.getBuilder()) {}

  Val findRoot(const Val &vertex) const;
  /// Joins a vertex with the neighbours in a range of entries.
  void linkAll(const Val &vertex, const Ptr &neighbors, const Val &begin,
               const Val &end) const;

  const Ptr parents;

private:
  KernelBuilder &b;
};
} // namespace

/// Each vertex on the way moves up to its grandparent.
Val Forest::findRoot(const Val &vertex) const {
  Var child = b.var(vertex.to(b.i32)),
      parent = b.var(parents.atomicLoad(child));
  Var above = b.var(parents.atomicLoad(parent));
  b.whileLoop([&] { return above != parent; },
              [&] {
                parents.atomicStore(child, above);
                child = parent;
                parent = above;
                above = parents.atomicLoad(parent);
              });
  return parent;
}

void Forest::linkAll(const Val &vertex, const Ptr &neighbors, const Val &begin,
                     const Val &end) const {
  b.forRange(begin, end, [&](Val entry) {
    Var one = b.var(vertex.to(b.i32)), other = b.var(neighbors[entry]);
    b.whileLoop(
        [&] {
          one = findRoot(one);
          other = findRoot(other);
          return one != other;
        },
        [&] {
          Val high = max(one, other);
          parents.compareAndSwap(high, high, min(one, other));
        });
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

void trigon::emitUnionFind(Executor &executor, RelaxOp op) {
  constexpr int64_t kCost = 8;
  KernelBuilder &b = executor.getBuilder();
  Relaxation relaxation(b, op);
  const Arranged &graph = relaxation.graph;
  EdgeRows out = graph.getRows(), in = graph.getReverseRows();
  Val vertices = relaxation.vertices, edges = graph.getFact(TRIGON_EDGES);
  Val isSymmetric = graph.getFact(TRIGON_IS_SYMMETRIC) != 0;
  Forest forest(executor, vertices);
  Ptr best = executor.temporary(relaxation.keyType, {vertices}).data;
  Ptr giant = executor.temporary(b.i32, {1}).data;

  // Joining a lower neighbour closes no cycle, and so needs no search.
  executor.forEach("hook", vertices, kCost, [&](Val vertex) {
    Val begin = out.getBegin(vertex), degree = out.getDegree(vertex);
    Val parent = vertex.to(b.i32);
    for (int64_t edge : llvm::seq(kSampledEdges))
      parent = select(degree > edge, min(out.neighbors[begin + edge], parent),
                      parent);
    forest.parents.store(vertex, parent);
    best.store(vertex, relaxation.getFirstKey(vertex));
  });
  executor.forEach("link_sample", vertices, kCost, [&](Val vertex) {
    Val begin = out.getBegin(vertex);
    forest.linkAll(vertex, out.neighbors, begin,
                   min(begin + kSampledEdges, out.getEnd(vertex)));
  });
  executor.forEach("elect", min(vertices, 1), kVotes, [&](Val) {
    giant.store(0, electGiant(b, forest, out.neighbors, edges));
  });
  executor.forEach("link_rest", vertices, kCost, [&](Val vertex) {
    b.ifThen(forest.findRoot(vertex) != forest.findRoot(giant[0]), [&] {
      forest.linkAll(vertex, out.neighbors,
                     out.getBegin(vertex) + kSampledEdges, out.getEnd(vertex));
      b.ifThen(!isSymmetric, [&] {
        forest.linkAll(vertex, in.neighbors, in.getBegin(vertex),
                       in.getEnd(vertex));
      });
    });
  });

  Ptr roots = relaxation.keys;
  executor.forEach("find_best", vertices, kCost, [&](Val vertex) {
    Val root = forest.findRoot(vertex), key = relaxation.getFirstKey(vertex);
    roots.store(vertex, root.to(relaxation.keyType));
    b.ifThen(key < best.atomicLoad(root), [&] { best.atomicMin(root, key); });
  });
  executor.forVectors("share_best", vertices,
                      [&](Val first, const Activity &some) {
                        Val root = roots.load(first, some.lanes, some.mask);
                        relaxation.values.store(
                            first, relaxation.getValue(best[root]), some.mask);
                      });
}
