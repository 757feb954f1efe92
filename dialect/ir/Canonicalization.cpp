//===- Canonicalization.cpp - Rewrites that are always worth it -----------===//
//
// These only remove work. Whatever trades recomputation against memory belongs
// to the fusion pass.
//
//===----------------------------------------------------------------------===//

#include "trigon/dialect/ir/TrigonOps.h"

#include "mlir/Dialect/Arith/Utils/Utils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;
using namespace trigon;

/// Whether extent `axis` of `source` is known to be `size`.
static bool hasExtent(Value source, int64_t axis, OpFoldResult size) {
  while (auto producer = source.getDefiningOp<DestinationStyleOpInterface>())
    source = producer.getTiedOpOperand(cast<OpResult>(source))->get();
  if (auto empty = source.getDefiningOp<tensor::EmptyOp>())
    return isEqualConstantIntOrValue(empty.getMixedSizes()[axis], size);
  auto type = cast<ShapedType>(source.getType());
  if (!type.isDynamicDim(axis))
    return isConstantIntValue(size, type.getDimSize(axis));
  auto value = dyn_cast<Value>(size);
  auto dim = value ? value.getDefiningOp<tensor::DimOp>() : nullptr;
  return dim && dim.getSource() == source && dim.getConstantIndex() == axis;
}

/// A map that copies a whole array is that array.
LogicalResult MapOp::canonicalize(MapOp op, PatternRewriter &rewriter) {
  Block &body = op.getBody().front();
  auto read =
      body.getTerminator()->getOperand(0).getDefiningOp<tensor::ExtractOp>();
  auto empty = op.getOuts().getDefiningOp<tensor::EmptyOp>();
  if (!read || !empty || read.getTensor().getType() != empty.getType() ||
      !llvm::equal(read.getIndices(), body.getArguments()) ||
      op.getBody().isAncestor(read.getTensor().getParentRegion()))
    return rewriter.notifyMatchFailure(op, "not a copy");
  for (auto [axis, size] : llvm::enumerate(empty.getMixedSizes()))
    if (!hasExtent(read.getTensor(), static_cast<int64_t>(axis), size))
      return rewriter.notifyMatchFailure(op, "may copy only a part");
  rewriter.replaceOp(op, read.getTensor());
  return success();
}

template <typename Op>
static LogicalResult dropFullMask(Op op, PatternRewriter &rewriter) {
  Value mask = op.getMask();
  if (auto map = mask ? mask.getDefiningOp<MapOp>() : nullptr)
    mask = map.getBody().front().getTerminator()->getOperand(0);
  if (!mask || !matchPattern(mask, m_One()))
    return rewriter.notifyMatchFailure(op, "no mask that is true everywhere");
  rewriter.modifyOpInPlace(op, [&] { op.getMaskMutable().clear(); });
  return success();
}

LogicalResult TopKOp::canonicalize(TopKOp op, PatternRewriter &rewriter) {
  return dropFullMask(op, rewriter);
}

LogicalResult WithinOp::canonicalize(WithinOp op, PatternRewriter &rewriter) {
  return dropFullMask(op, rewriter);
}

/// Drops a check that always holds, or that an earlier one has made.
LogicalResult CheckOp::canonicalize(CheckOp op, PatternRewriter &rewriter) {
  auto precedes = [&](Operation *user) {
    return isa<CheckOp>(user) && user->getBlock() == op->getBlock() &&
           user->isBeforeInBlock(op);
  };
  if (!matchPattern(op.getCondition(), m_One()) &&
      llvm::none_of(op.getCondition().getUsers(), precedes))
    return rewriter.notifyMatchFailure(op, "may fail");
  rewriter.eraseOp(op);
  return success();
}
