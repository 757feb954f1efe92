//===- SumGroups.cpp - A segmented sum ------------------------------------===//
//
// The sorted rows are the leaves of a tree whose nodes each sum 32 children. A
// group is a range of leaves, so its sum takes fewer than 32 nodes at each end
// of each level. No thread's work grows faster than the logarithm of a group's
// size, however unevenly the rows are shared.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/primitives/Primitives.h"

using namespace mlir;
using namespace trigon;

constexpr int64_t kChildBits = 5, kChildren = 1 << kChildBits;

namespace {
/// The columns that one item of a loop works on.
struct Columns {
  Val first;
  int64_t lanes;
  Val mask;
};

class SumTree {
public:
  SumTree(Executor &executor, const Grouping &grouping, const Array &terms);

  void sumLeaves();
  void sumNodes();
  void sumRanges(const Array &sums);

private:
  using Term = function_ref<Val(Val position)>;

  /// Sets each row of `out` to what `addTerms` adds to a sum of zero.
  void fillRows(StringRef name, const Ptr &out, const Val &rows,
                function_ref<void(Val row, Columns, Var &sum)> addTerms);
  Val load(const Ptr &rows, const Val &row, const Columns &columns) const;
  /// Adds the ends of a range that no parent within it covers, and narrows the
  /// range to those parents.
  void addEnds(Var &begin, Var &end, Var &sum, Term term);

  Executor &executor;
  KernelBuilder &b;
  const Grouping &grouping;
  Ptr terms;
  Val count, width;
  Type wide;
  /// The levels above the leaves, one after the other.
  Ptr nodes;
};
} // namespace

SumTree::SumTree(Executor &executor, const Grouping &grouping,
                 const Array &terms)
    : executor(executor), b(executor.getBuilder()), grouping(grouping),
      terms(terms.data), count(terms.extents.front()),
      width(product(b, ArrayRef(terms.extents).drop_front())),
      wide(getAccumulatorType(b, terms.getElementType())),
      nodes(executor.temporary(wide, {count / (kChildren - 1), width}).data) {}

void SumTree::fillRows(StringRef name, const Ptr &out, const Val &rows,
                       function_ref<void(Val, Columns, Var &)> addTerms) {
  int64_t lanes = width.getConstant() == 1 ? 1 : executor.getTuning().lanes;
  Val tiles = ceilDiv(width, lanes);
  executor.forEach(name, rows * tiles, kChildren * lanes, [&](Val item) {
    SmallVector<Val> at = delinearize(item, {rows, tiles});
    Val first = at[1] * lanes;
    Val mask = lanes == 1 ? Val() : b.firstLanes(width - first, lanes);
    Var sum = b.var(0, KernelBuilder::lanesOf(wide, lanes));
    addTerms(at[0], {first, lanes, mask}, sum);
    out.store(at[0] * width + first, sum.get().to(out.getElementType()), mask);
  });
}

Val SumTree::load(const Ptr &rows, const Val &row,
                  const Columns &columns) const {
  return rows.load(row * width + columns.first, columns.lanes, columns.mask)
      .to(wide);
}

void SumTree::sumLeaves() {
  fillRows("sum_leaves", nodes, count >> kChildBits,
           [&](Val node, Columns columns, Var &sum) {
             Val begin = node << kChildBits, end = begin + kChildren;
             // No group takes a node that spans two.
             b.ifThen(
                 grouping.getLabel(begin) == grouping.getLabel(end - 1), [&] {
                   b.forRange(begin, end, [&](Val position) {
                     sum += load(terms, grouping.getRow(position), columns);
                   });
                 });
           });
}

void SumTree::sumNodes() {
  Var level = b.var(0), size = b.var(count >> kChildBits);
  b.whileLoop([&] { return size >= kChildren; },
              [&] {
                Ptr children = nodes + level * width;
                level += size;
                size = size >> kChildBits;
                fillRows("sum_nodes", nodes + level * width, size,
                         [&](Val node, Columns columns, Var &sum) {
                           Val begin = node << kChildBits;
                           b.forRange(begin, begin + kChildren, [&](Val child) {
                             sum += load(children, child, columns);
                           });
                         });
              });
}

void SumTree::addEnds(Var &begin, Var &end, Var &sum, Term term) {
  Val first = begin, last = end;
  begin = (first + (kChildren - 1)) >> kChildBits;
  end = last >> kChildBits;
  Val gap = begin << kChildBits, covered = max(end - begin, 0) << kChildBits;
  b.forRange(first, last - covered, [&](Val position) {
    sum += term(select(position < gap, position, position + covered));
  });
}

void SumTree::sumRanges(const Array &sums) {
  fillRows("sum_groups", sums.data, sums.extents[0],
           [&](Val group, Columns columns, Var &sum) {
             Var begin = b.var(grouping.offsets[group]);
             Var end = b.var(grouping.offsets[group + 1]);
             addEnds(begin, end, sum, [&](Val position) {
               return load(terms, grouping.getRow(position), columns);
             });
             Var level = b.var(0), size = b.var(count >> kChildBits);
             b.whileLoop([&] { return begin < end; },
                         [&] {
                           addEnds(begin, end, sum, [&](Val node) {
                             return load(nodes, level + node, columns);
                           });
                           level += size;
                           size = size >> kChildBits;
                         });
           });
}

void trigon::sumGroups(Executor &executor, const Grouping &grouping,
                       const Array &terms, const Array &sums) {
  SumTree tree(executor, grouping, terms);
  tree.sumLeaves();
  tree.sumNodes();
  tree.sumRanges(sums);
}
