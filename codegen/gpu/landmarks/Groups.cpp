//===- Groups.cpp - Points laid out around their landmarks ----------------===//

#include "trigon/codegen/gpu/landmarks/Groups.h"
#include "trigon/codegen/gpu/Device.h"
#include "trigon/codegen/gpu/landmarks/Landmarks.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;

namespace trigon::cuda {

constexpr int64_t kQuadBytes = kQuad * sizeof(float);

/// A quad of `f32`, from scalars of 32 bits.
static Val pack(const std::array<Val, kQuad> &words) {
  KernelBuilder &b = words.front().getBuilder();
  Val quad = b.typed(0, KernelBuilder::lanesOf(b.f32, kQuad));
  for (auto [lane, word] : llvm::enumerate(words))
    if (!word.isNull())
      quad = quad.withLane(lane, word.bitcast(b.f32));
  return quad;
}

Member Member::fromQuad(const Val &quad) {
  return {{quad.lane(0), quad.lane(1), quad.lane(2)},
          quad.lane(3).bitcast(quad.getBuilder().i32)};
}

Val Member::toQuad() const {
  return pack({place.length, place.along, place.across, column});
}

Val Members::loadQuad(const Val &position) const {
  return quads.aligned(kQuadBytes).load(position.toIndex() * kQuad, kQuad);
}

void Members::storeQuad(const Val &position, const Val &quad) const {
  quads.aligned(kQuadBytes).store(position.toIndex() * kQuad, quad);
}

Extent Groups::getExtent(const Val &group) const {
  Val quad = extents.aligned(kQuadBytes).load(group.toIndex() * kQuad, kQuad);
  Type i32 = group.getBuilder().i32;
  return {quad.lane(0).bitcast(i32), quad.lane(1).bitcast(i32), quad.lane(2),
          quad.lane(3)};
}

Val Groups::getError(const Val &group) const {
  return errors.isNull() ? Val() : errors[group];
}

Val findGroup(const Val &count, function_ref<Val(Val)> holds) {
  KernelBuilder &b = count.getBuilder();
  Var low = b.var(0), high = b.var(count);
  b.whileLoop([&] { return low + 1 < high; },
              [&] {
                Val middle = (low + high) >> 1, isAtOrAfter = holds(middle);
                low = select(isAtOrAfter, middle, low);
                high = select(isAtOrAfter, high, middle);
              });
  return low;
}

Place locate(const LandmarkBound &bound, const Rows &rows, const RowId &id,
             const Rows &landmarks, const Val &group, bool isQuery) {
  KernelBuilder &b = group.getBuilder();
  Type type = getDistanceType(rows.getElementType());
  Var squares = b.var(0, type), axial = b.var(0, type);
  Var landmarkSquares = b.var(0, type);
  Val row = rows.locate(id), landmark = landmarks.locate({group, group});
  b.forRange(0, rows.getDepth(), kQuad, [&](Val k) {
    Val quad = rows.readQuad(row, k), centres = landmarks.readQuad(landmark, k);
    if (!isQuery || bound.space != Space::InnerProduct)
      quad = quad - centres;
    for (int64_t lane : llvm::seq(kQuad)) {
      Val x = quad.lane(lane), centre = centres.lane(lane);
      squares = fma(x, x, squares);
      axial = fma(x, centre, axial);
      landmarkSquares = fma(centre, centre, landmarkSquares);
    }
  });
  return bound.locate({squares, axial, landmarkSquares}, isQuery);
}

namespace {
/// The handle of the first `size` of some points.
class Handle {
public:
  Handle(KernelBuilder &b, GroupsType type, const Rows &points, const Val &size,
         const Rows &landmarks, const Val &count, bool hasErrors)
      : source{count, points, landmarks}, size(size), hasErrors(hasErrors),
        isCopied(type.has(Refinement::Layout)), layout(b),
        members(layout.add(b.f32, size * kQuad)),
        extents(layout.add(b.f32, count * kQuad)),
        errors(layout.add(b.f32, hasErrors ? count : 0)),
        pointCopy(addCopy(points, size)),
        landmarkCopy(addCopy(landmarks, count)) {}

  Val getBytes() const { return layout.getBytes(); }

  Groups in(const Ptr &block) const {
    Groups groups = source;
    groups.members = {members.in(block)};
    groups.extents = extents.in(block);
    if (hasErrors)
      groups.errors = errors.in(block);
    if (isCopied) {
      groups.points = source.points.getCopy(pointCopy.in(block), size);
      groups.landmarks =
          source.landmarks.getCopy(landmarkCopy.in(block), source.count);
    }
    return groups;
  }

private:
  Layout::Field addCopy(const Rows &rows, const Val &count) {
    return layout.add(rows.getElementType(),
                      isCopied ? rows.getCopySize(count) : 0);
  }

  Groups source;
  Val size;
  bool hasErrors, isCopied;
  Layout layout;
  Layout::Field members, extents, errors, pointCopy, landmarkCopy;
};
} // namespace

Groups Groups::get(KernelBuilder &b, LandmarksOp op) {
  BoundRows rows = BoundRows::get(op.getSearch());
  Array landmarks = b.array(op.getLandmarks());
  Handle handle(
      b, op.getGroups().getType(), {b.array(rows.points), rows.isUnsigned},
      b.wrap(op.getSearch().getColumns()), {landmarks, rows.isUnsigned},
      landmarks.extents[0], static_cast<bool>(rows.pointErrors));
  return handle.in(b.addressOf(op.getGroups()));
}

/// Floats without a sign are ordered as their bits are, with NaN last.
static void raiseTo(const Ptr &target, const Val &value) {
  KernelBuilder &b = value.getBuilder();
  Val bits = abs(value).bitcast(b.i32);
  b.create<LLVM::AtomicRMWOp>(LLVM::AtomicBinOp::max, target.getAddress().get(),
                              bits.get(), LLVM::AtomicOrdering::monotonic);
}

Value emitGroups(KernelBuilder &b, GroupOp op) {
  Array order = b.array(op.getOrder());
  Array landmarkArray = b.array(op.getLandmarks());
  Val size = order.extents[0], count = landmarkArray.extents[0];
  checkRowCount(size);
  Rows points(b.array(op.getPoints()), op.getIsUnsigned());
  Rows landmarks(landmarkArray, op.getIsUnsigned());
  Ptr offsets = b.array(op.getOffsets()).data;
  Ptr lengths = b.array(op.getLengths()).data;
  Ptr errors = op.getErrors() ? b.array(op.getErrors()).data : Ptr();
  LandmarkBound bound(b, op, points.getDepth());
  bool isCopied = op.getType().has(Refinement::Layout);

  Handle fields(b, op.getType(), points, size, landmarks, count,
                !errors.isNull());
  Value handle = b.create<AllocOp>(op.getType(), fields.getBytes().get());
  Groups groups = fields.in(b.addressOf(handle));

  launchEach(b, "extents", count, [&](Val group) {
    Val begin = offsets[group], end = offsets[group + 1];
    auto getLength = [&](const Val &position) {
      Val point = order.data.load(position, 1, begin < end);
      return bound.toLength(lengths.load(point, 1, begin < end));
    };
    Val most = getLength(end - 1), least = getLength(begin);
    groups.extents.aligned(kQuadBytes)
        .store(group * kQuad, pack({begin.to(b.i32), end.to(b.i32),
                                    select(isNaN(most), most, least), most}));
    if (!errors.isNull())
      groups.errors.store(group, 0);
    if (isCopied)
      groups.landmarks.copyRow(landmarks, {group, group});
  });

  launchEach(b, "members", size, [&](Val position) {
    RowId point{position, order.data[position]};
    Val group =
        findGroup(count, [&](Val each) { return offsets[each] <= position; });
    Member member{{}, point.number.to(b.i32)};
    if (isCopied)
      groups.points.copyRow(points, point);
    if (op.getType().has(Refinement::Angular))
      member.place = locate(bound, groups.points, point, groups.landmarks,
                            group, /*isQuery=*/false);
    // This is the length that the members are sorted by.
    member.place.length = bound.toLength(lengths[point.number]);
    groups.members.storeQuad(position, member.toQuad());
    if (!errors.isNull())
      b.ifThen(!isNaN(member.place.length),
               [&] { raiseTo(groups.errors + group, errors[point.number]); });
  });
  return handle;
}

} // namespace trigon::cuda
