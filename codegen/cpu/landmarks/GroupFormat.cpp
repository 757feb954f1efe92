//===- GroupFormat.cpp - Points in groups around landmarks ----------------===//

#include "trigon/codegen/cpu/landmarks/GroupFormat.h"
#include "trigon/codegen/cpu/landmarks/Landmarks.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

int64_t GroupFormat::getPanelPoints(GroupsType type, const Capabilities &cpu) {
  return type.has(Refinement::Product) ? ProductFormat::getPanelPoints(cpu)
                                       : kLanes;
}

Val GroupFormat::getPadded(const Ptr &handle, const Array &landmarks) {
  return handle.as(landmarks.extents[0].getType())[landmarks.extents[0]];
}

GroupFormat::GroupFormat(KernelBuilder &b, GroupsType type,
                         const Array &landmarks, const Val &padded,
                         const Capabilities &cpu)
    : panelPoints(getPanelPoints(type, cpu)),
      hasAngles(type.has(Refinement::Angular)), layout(b) {
  // Whole vectors of groups can be read.
  Val groups = landmarks.extents[0] + kLanes, panels = padded / panelPoints;
  firstPlaces = layout.add(b.index, groups);
  sizes = layout.add(b.index, groups);
  errors = layout.add(b.f32, groups);
  groupRange = {layout.add(b.f32, groups), layout.add(b.f32, groups)};
  panelRange = {layout.add(b.f32, panels), layout.add(b.f32, panels)};
  columns = layout.add(b.index, padded);
  lengths = layout.add(b.f32, padded);
  if (hasAngles) {
    along = layout.add(b.f32, padded);
    across = layout.add(b.f32, padded);
  }
  if (!type.has(Refinement::Product))
    return;
  Metric metric =
      type.getSpace() == Space::InnerProduct ? Metric::Dot : Metric::L2;
  product.emplace(b, PackedType::get(type.getContext(), Encoding::Int8, metric),
                  Array{landmarks.data, {padded, landmarks.extents[1]}}, cpu);
  centres = layout.add(product->centre.element,
                       landmarks.extents[0] * product->getCentreLength());
  codes = layout.add(b.i8, product->handleLayout.getBytes());
}

Ptr GroupFormat::getCentre(const Ptr &handle, const Val &group) const {
  return centres.in(handle) + group * product->getCentreLength();
}

namespace {
/// The work of one `trigon.group`.
class GroupWriter {
public:
  GroupWriter(KernelBuilder &b, GroupOp op)
      : b(b), op(op), points(b.array(op.getPoints())),
        landmarks(b.array(op.getLandmarks())),
        order(b.array(op.getOrder()).data),
        offsets(b.array(op.getOffsets()).data),
        lengths(b.array(op.getLengths()).data),
        errors(op.getErrors() ? b.array(op.getErrors()).data : Ptr()),
        bound(b, op, points.extents[1]) {}

  Value emit(const Capabilities &cpu);

private:
  Val getSize(const Val &group) const {
    return (offsets[group + 1] - offsets[group]).toIndex();
  }
  void writePlaces(const GroupFormat &format, const Val &group);
  void writeRanges(const GroupFormat &format, const Val &group);
  void writeCodes(const GroupFormat &format, const Val &padded);

  KernelBuilder &b;
  GroupOp op;
  Array points, landmarks;
  Ptr order, offsets, lengths, errors, handle;
  LandmarkBound bound;
};
} // namespace

void GroupWriter::writePlaces(const GroupFormat &format, const Val &group) {
  Val first = format.firstPlaces.in(handle)[group], size = getSize(group);
  Var largestError = b.var(0, b.f32);
  b.forRange(0, roundUp(size, format.panelPoints), [&](Val member) {
    Val point = order[offsets[group] + min(member, size - 1)].toIndex();
    Val place = first + member, length = bound.toLength(lengths[point]);
    Val isCovered = !isNaN(length);
    if (!errors.isNull()) {
      isCovered = isCovered & !isNaN(errors[point]);
      largestError = max(errors[point], largestError);
    }
    format.columns.in(handle).store(place, point);
    format.lengths.in(handle).store(place,
                                    select(isCovered, length, kUncovered));
    if (!format.hasAngles)
      return;
    Place seen = bound.locate(points.row(point), landmarks.row(group),
                              points.extents[1], op.getIsUnsigned(),
                              /*isQuery=*/false, kLanes);
    format.along.in(handle).store(place, seen.along);
    format.across.in(handle).store(place, seen.across);
  });
  format.sizes.in(handle).store(group, size);
  format.errors.in(handle).store(group, largestError);
}

void GroupWriter::writeRanges(const GroupFormat &format, const Val &group) {
  Ptr firstPlaces = format.firstPlaces.in(handle);
  Ptr stored = format.lengths.in(handle);
  auto set = [&](GroupFormat::Range range, const Val &at, const Val &least,
                 const Val &most) {
    range.least.in(handle).store(at, select(isNaN(most), most, least));
    range.most.in(handle).store(at, most);
  };
  Var least = b.var(std::numeric_limits<double>::infinity(), b.f32);
  Var most = b.var(0, b.f32);
  b.forRange(firstPlaces[group], firstPlaces[group + 1], format.panelPoints,
             [&](Val place) {
               Val some = stored.load(place, format.panelPoints);
               Val low = reduceLanes(
                   some, [](Val lhs, Val rhs) { return min(lhs, rhs); });
               Val high = reduceLanes(some, maxOrNaN);
               set(format.panelRange, place / format.panelPoints, low, high);
               least = min(low, least);
               most = maxOrNaN(most, high);
             });
  set(format.groupRange, group, least, most);
}

void GroupWriter::writeCodes(const GroupFormat &format, const Val &padded) {
  Ptr groupOfPanel = b.temporary(b.index, {padded / format.panelPoints}).data;
  Ptr firstPlaces = format.firstPlaces.in(handle);
  b.forRange(0, landmarks.extents[0], [&](Val group) {
    b.forRange(firstPlaces[group], firstPlaces[group + 1], format.panelPoints,
               [&](Val place) {
                 groupOfPanel.store(place / format.panelPoints, group);
               });
    Ptr centre = format.getCentre(handle, group);
    Type real = centre.getElementType();
    b.forVectors(0, landmarks.extents[1], kLanes, [&](Val k, Val mask) {
      Val stored = landmarks.row(group).load(k, kLanes, mask);
      centre.store(k, op.getIsUnsigned() ? stored.toUnsigned(real)
                                         : stored.to(real));
    });
  });
  packPanels(*format.product, format.codes.in(handle), padded,
             op.getIsUnsigned(), [&](Val place) -> RowEncoder::Source {
               Val point = format.columns.in(handle)[place];
               Val group = groupOfPanel[place / format.panelPoints];
               return {points.row(point), format.getCentre(handle, group),
                       errors.isNull() ? Val() : errors[point]};
             });
}

Value GroupWriter::emit(const Capabilities &cpu) {
  Val groups = landmarks.extents[0];
  int64_t panelPoints = GroupFormat::getPanelPoints(op.getType(), cpu);
  auto placeGroups = [&](function_ref<void(Val, Val)> visit) -> Val {
    Var next = b.var(0);
    b.forRange(0, groups, [&](Val group) {
      next += roundUp(getSize(group), panelPoints);
      visit(group, next);
    });
    return next;
  };
  Val padded = placeGroups([](Val, Val) {});
  GroupFormat format(b, op.getType(), landmarks, padded, cpu);
  Value result =
      b.create<AllocOp>(op.getType(), format.layout.getBytes().get());
  handle = b.addressOf(result);

  Ptr firstPlaces = format.firstPlaces.in(handle);
  firstPlaces.store(0, 0);
  placeGroups([&](Val group, Val end) { firstPlaces.store(group + 1, end); });
  b.parallelFor(groups, [&](Val group) {
    writePlaces(format, group);
    writeRanges(format, group);
  });
  if (format.product)
    writeCodes(format, padded);
  return result;
}

Value cpu::emitGroup(KernelBuilder &b, GroupOp op, const Capabilities &cpu) {
  return GroupWriter(b, op).emit(cpu);
}
