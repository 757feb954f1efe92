//===- Projector.cpp - The error of a projected row -----------------------===//
//
// B lengthens no vector, so M = I - B B' has a root, and x -> (x B, x sqrt M)
// keeps inner products. The ideal row (x B, |x sqrt M|) replaces the second
// part by its length, the root of |x|^2 - |x B|^2. That moves no two rows
// apart, so an error in x passes to the ideal row no larger.
//
// Let u = 2^-24, and let x be the framed row, with d coordinates. Each of its w
// products is rounded at most 64 + d / 32 times, and no column of B is longer
// than 1. So together they err by at most (64 + d / 32) u sqrt(w) |x|. Framing
// and the two sums of squares add less than (d / 16 + w / 16 + 32) u. With g
// the sum of these factors, |x|^2 - |x B|^2 is known to within 2 g |x|^2, to
// first order. Normalising errs by under (d / 32 + 16) u, whatever |x| is.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/builder/Projector.h"

using namespace mlir;
using namespace trigon;

/// Up to these sizes, g is under 2%, and this covers the higher orders.
constexpr int64_t kMostDepth = 1 << 17, kMostWidth = 1 << 12;
constexpr double kHigherOrders = 1.125;
/// Up to this sum of squares nothing overflows.
constexpr double kLargestSquare = 0x1p60;
/// More than underflow can take from a sum of squares, and from a length.
constexpr double kLostSquare = 0x1p-100, kLostLength = 0x1p-50;
constexpr double kUnit = 0x1p-24;

Projector::Projector(KernelBuilder &b, ProjectOp op)
    : rows(b.array(op.getRows())), basis(b.array(op.getBasis())),
      result(b.array(op.getOuts().front())), isNormalized(op.getNormalized()),
      hasErrors(op.getOuts().size() == 2), count(result.extents[0]),
      depth(rows.extents[1]), width(result.extents[1] - (hasErrors ? 1 : 0)),
      real(getDistanceType(rows.getElementType())), b(b),
      isUnsigned(op.getIsUnsigned()), isNegated(op.getNegated()) {
  if (op.getCentre())
    centre = b.array(op.getCentre()).data;
  if (hasErrors)
    errors = b.array(op.getOuts().back()).data;
}

Val Projector::read(const Val &row, const Val &k, int64_t lanes,
                    const Val &mask) const {
  Val stored = rows.row(row).load(k, lanes, mask);
  return isUnsigned ? stored.toUnsigned(real) : stored.to(real);
}

Val Projector::frame(const Val &row, const Val &normalizer, const Val &k,
                     int64_t lanes, const Val &mask) const {
  Val x = read(row, k, lanes, mask);
  if (!normalizer.isNull())
    x = x * normalizer;
  if (!centre.isNull())
    x = x - centre.load(k, lanes, mask);
  return x.to(b.f32);
}

void Projector::finish(const Val &row, const Val &squares,
                       const Val &kept) const {
  Val d = depth.to(b.f32), w = width.to(b.f32);
  Val perProduct = d * (2.0 / kProjectedRun) + kProjectedRun;
  Val perSquare = fma(d + w, 1.0 / 16, 32);
  Val factor = fma(perProduct, sqrt(w), perSquare) * (kUnit * kHigherOrders);

  Val rest = squares - kept, doubt = fma(factor * 2.0, squares, kLostSquare);
  Val least = sqrt(max(rest - doubt, 0)), most = sqrt(max(rest + doubt, 0));
  Val error = fma(factor, sqrt(squares), kLostLength);
  error = fma(most - least, 0.5, error);
  if (isNormalized)
    error = fma(perSquare, kUnit, error);

  Val isSafe = squares <= kLargestSquare;
  isSafe = isSafe & (depth <= kMostDepth);
  isSafe = isSafe & (width <= kMostWidth);
  result.row(row).store(width, (least + most) * (isNegated ? -0.5 : 0.5));
  errors.store(row,
               select(isSafe, error, std::numeric_limits<double>::quiet_NaN()));
}
