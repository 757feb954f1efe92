//===- TreeFormat.h - How a tree lies in its handle -------------*- C++ -*-===//
//
// A leaf holds 16 points and a node the boxes of its 16 children, each with one
// coordinate of all of them in a vector. All leaves are equally deep and only
// the last is short, so the shape follows from the number of points, and there
// are no pointers. The root is 0, the children of node i are 16 i + 1 and on,
// and the leaves continue that numbering.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_CPU_TREE_TREEFORMAT_H
#define TRIGON_CODEGEN_CPU_TREE_TREEFORMAT_H

#include "trigon/codegen/cpu/tree/Tree.h"

namespace trigon::cpu {

constexpr int64_t kLaneBits = llvm::ConstantLog2<kLanes>();
/// The index in a lane that holds no point or no child. It loses every tie.
constexpr int64_t kNoPoint = INT32_MAX;
/// The lowest index of a box that holds NaN or an infinity, and bounds nothing.
constexpr int64_t kWildBox = -1;
/// The levels of nodes above that many points.
constexpr int64_t kMostLevels = 7;

class TreeFormat {
public:
  /// On the host. A proxy's error is stored as one more coordinate.
  TreeFormat(KernelBuilder &b, const Array &points, bool isUnsigned,
             bool hasErrors);

  /// Converts coordinates to `real`, as the formula does.
  Val toReal(const Val &stored) const {
    return isUnsigned ? stored.toUnsigned(real) : stored.to(real);
  }

  /// The number of the first node at `depth`, and the nodes there.
  Val getFirstAt(const Val &depth) const;
  Val countAt(const Val &depth) const;
  static Val getChild(const Val &node, const Val &lane) {
    return (node << kLaneBits) + lane + 1;
  }
  static Val getParent(const Val &child) { return (child - 1) >> kLaneBits; }

  /// The coordinates of a leaf, in the points' own type, and their indices. The
  /// indices of all leaves follow each other.
  Ptr getPoints(const Val &leaf) const;
  Ptr getIndices(const Val &leaf) const;
  /// The corners of the children's boxes, and the lowest index in each.
  Ptr getLows(const Val &node) const;
  Ptr getHighs(const Val &node) const { return getLows(node) + width * kLanes; }
  Ptr getLowest(const Val &node) const;

  mlir::Type real;
  Val count, dimensions;
  /// The vectors of a leaf.
  Val width;
  /// The depth of the leaves, and the number of the first.
  Val levels, firstLeaf;
  Val bytes;
  /// Set it before asking for a leaf or a node.
  Ptr handle;

private:
  bool isUnsigned;
  Layout::Field points, indices, boxes, lowest;
};

inline Val isFinite(const Val &reals) {
  return abs(reals) < std::numeric_limits<double>::infinity();
}

/// The bits that it takes to number `count` things.
inline Val countBits(const Val &count) {
  KernelBuilder &b = count.getBuilder();
  return 64 - countLeadingZeros((max(count, 1) - 1).to(b.i64)).toIndex();
}

inline Val getLeast(const Val &lanes) {
  return reduceLanes(lanes, [](Val lhs, Val rhs) { return min(lhs, rhs); });
}
inline Val getGreatest(const Val &lanes) {
  return reduceLanes(lanes, [](Val lhs, Val rhs) { return max(lhs, rhs); });
}

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_TREE_TREEFORMAT_H
