//===- TreeFormat.cpp - How a tree lies in its handle ---------------------===//

#include "trigon/codegen/cpu/tree/TreeFormat.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

TreeFormat::TreeFormat(KernelBuilder &b, const Array &rows, bool isUnsigned,
                       bool hasErrors)
    : real(getDistanceType(rows.getElementType())), count(rows.extents[0]),
      dimensions(rows.extents[1]), width(dimensions + (hasErrors ? 1 : 0)),
      levels(max(ceilDiv(countBits(count), kLaneBits) - 1, 1)),
      firstLeaf(getFirstAt(levels)), isUnsigned(isUnsigned) {
  Val padded = roundUp(count, kLanes), deepest = levels - 1;
  Val children = getFirstAt(deepest);
  children = (children + countAt(deepest)) * kLanes;
  Layout layout(b);
  points = layout.add(rows.getElementType(), padded * width);
  indices = layout.add(b.i32, padded);
  boxes = layout.add(real, children * width * 2);
  lowest = layout.add(b.i32, children);
  bytes = layout.getBytes();
}

Val TreeFormat::getFirstAt(const Val &depth) const {
  return (1 << depth * kLaneBits) / (kLanes - 1);
}

/// An empty tree still has a root.
Val TreeFormat::countAt(const Val &depth) const {
  Val bits = (levels - depth + 1) * kLaneBits;
  return (max(count - 1, 0) >> bits) + 1;
}

Ptr TreeFormat::getPoints(const Val &leaf) const {
  Val offset = (leaf - firstLeaf) * kLanes;
  return points.in(handle) + offset * width;
}

Ptr TreeFormat::getIndices(const Val &leaf) const {
  Val offset = (leaf - firstLeaf) * kLanes;
  return indices.in(handle) + offset;
}

Ptr TreeFormat::getLows(const Val &node) const {
  Val offset = node * (width * (2 * kLanes));
  return boxes.in(handle) + offset;
}

Ptr TreeFormat::getLowest(const Val &node) const {
  Val offset = node * kLanes;
  return lowest.in(handle) + offset;
}
