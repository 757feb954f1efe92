//===- Nests.cpp - Loop nests over memrefs become maps --------------------===//

#include "trigon/passes/Dataflow.h"
#include "trigon/passes/raising/Stores.h"

#include "mlir/Dialect/Bufferization/IR/Bufferization.h"
#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::raising;

namespace {
struct Buffer {
  /// Null once it holds what is no longer known.
  Value contents;
  /// Scratch space has an axis more for each loop that owns it.
  Values owners, extents;
  bool holdsDistances = false;
};

/// A branch around a store, and the side that it is on.
using Guard = std::pair<Value, bool>;

class Converter {
public:
  Converter(Attempt &attempt, const llvm::MapVector<Value, Value> &contents);

  LogicalResult convertBlock(Block &block);
  LogicalResult yieldContents();

private:
  LogicalResult convertOp(Operation *op, const IndexSpace *space);
  LogicalResult convertTurns(Operation *op);
  LogicalResult convertNest(scf::ForOp nest);
  void privatize(scf::ForOp loop, const IndexSpace &space);
  LogicalResult convertInside(Operation *op, const IndexSpace &space);
  LogicalResult convertStore(memref::StoreOp op, const Store &plan,
                             const IndexSpace &space);
  LogicalResult convertRemoval(memref::StoreOp op, const IndexSpace &space);
  LogicalResult merge(Buffer &buffer, const Placement &placement,
                      const IndexSpace &space,
                      function_ref<Value(ArrayBuilder &, ValueRange digits,
                                         function_ref<Value()> old)>
                          element);

  Attempt &attempt;
  llvm::MapVector<Value, Buffer> buffers;
  NestStores stores;
  SmallVector<Guard> guards;
  /// What has become of each load. The loads stay, since `stores` names them.
  IRMapping loaded;
};
} // namespace

static Value fillZeros(ArrayBuilder &host, ValueRange extents, Type type) {
  return host.map(host.emptyOfType(type, extents), [&](ValueRange) {
    return getZero(host, getElementTypeOrSelf(type));
  });
}

static Values getSizes(ArrayBuilder &host, Operation *alloc) {
  Values sizes;
  auto dynamic = alloc->operand_begin();
  for (int64_t extent :
       cast<MemRefType>(alloc->getResult(0).getType()).getShape())
    sizes.push_back(ShapedType::isDynamic(extent) ? *dynamic++
                                                  : host.index(extent));
  return sizes;
}

template <typename... Ops>
static bool holds(Operation *op) {
  return op
      ->walk([&](Operation *inner) {
        return WalkResult(failure(inner != op && isa<Ops...>(inner)));
      })
      .wasInterrupted();
}

Converter::Converter(Attempt &attempt,
                     const llvm::MapVector<Value, Value> &contents)
    : attempt(attempt) {
  ArrayBuilder host(&attempt.getBlock().front());
  for (auto [buffer, given] : contents) {
    Value tensor =
        given ? given
              : bufferization::ToTensorOp::create(
                    host, memref::getTensorTypeFromMemRefType(buffer.getType()),
                    buffer, /*restrict=*/true);
    buffers[buffer] = {tensor, {}, host.extents(tensor)};
  }
}

/// Writes `element` at each place that the digits reach. `space` has their
/// extents.
LogicalResult Converter::merge(
    Buffer &buffer, const Placement &placement, const IndexSpace &space,
    function_ref<Value(ArrayBuilder &, ValueRange, function_ref<Value()>)>
        element) {
  if (!buffer.contents)
    return attempt.miss("a store inside the nest leaves part of a scratch "
                        "buffer from an earlier turn");
  ArrayBuilder b(space.place);
  Value old = buffer.contents;
  buffer.contents =
      b.map(b.emptyOfType(old.getType(), buffer.extents), [&](ValueRange at) {
        Scalar isInside(b, b.constant(b.getBoolAttr(true)));
        Values digits(space.axes.size());
        for (auto [some, index] : llvm::zip_equal(placement, at)) {
          Scalar rest(b, index);
          for (Value digit : llvm::reverse(some)) {
            size_t axis = llvm::find(space.axes, digit) - space.axes.begin();
            if (axis == space.axes.size()) {
              isInside =
                  isInside &
                  (rest == Scalar(b, space.hoist(digit)).to(b.getIndexType()));
              continue;
            }
            Scalar extent(b, space.extents[axis]),
                own = digit == some.front() ? rest : rest % max(extent, 1);
            digits[axis] = own;
            isInside = isInside & (own < extent);
            rest = rest / max(extent, 1);
          }
        }
        auto keep = [&] { return b.read(old, at); };
        return buildIf(
            b, isInside, [&] { return Values{element(b, digits, keep)}; },
            [&] { return Values{keep()}; })[0];
      });
  return success();
}

static bool readsDistances(Value array, int depth = 0) {
  constexpr int kMostDepth = 4;
  Operation *op = array.getDefiningOp();
  return isa_and_present<DistanceOp>(op) ||
         (isa_and_present<MapOp>(op) && depth < kMostDepth &&
          llvm::any_of(
              collect<tensor::ExtractOp>(op),
              [&](tensor::ExtractOp read) {
                return readsDistances(read.getTensor(), depth + 1);
              }));
}

LogicalResult Converter::convertStore(memref::StoreOp op, const Store &plan,
                                      const IndexSpace &space) {
  Buffer &buffer = buffers[op.getMemRef()];
  Value value = plan.kind == Store::ByLabel ? plan.term : op.getValue();
  if (!space.spans(value) || (plan.label && !space.keep(0).spans(plan.label)) ||
      !llvm::all_of(guards,
                    [&](Guard guard) { return space.spans(guard.first); }))
    return attempt.miss("a store inside the nest depends on earlier turns");
  Placement placement = llvm::map_to_vector(
      buffer.owners, [](Value owner) { return Values{owner}; });
  placement.append(plan.placement);

  if (plan.kind == Store::ByLabel) {
    if (isa<FloatType>(value.getType()) && !attempt.isInexact)
      return attempt.miss(
          "a sum by label is taken in another order, which needs 'inexact'");
    ArrayBuilder host(space.place);
    IndexSpace groups = space;
    Scalar size(host, buffer.extents.front());
    groups.axes[0] = plan.label;
    groups.extents[0] = placement.front().size() == 1
                            ? size
                            : size / max(Scalar(host, space.extents[1]), 1);
    Value sums =
        sumByLabel(attempt, space, plan.label, value, groups.extents[0]);
    return merge(
        buffer, placement, groups,
        [&](ArrayBuilder &b, ValueRange at,
            function_ref<Value()> old) -> Value {
          Scalar total(
              b, b.read(sums, at.take_front(
                                  cast<ShapedType>(sums.getType()).getRank())));
          return Scalar(b, old()) + total.to(value.getType());
        });
  }
  if (!guards.empty())
    return merge(
        buffer, placement, space,
        [&](ArrayBuilder &b, ValueRange at, function_ref<Value()> old) {
          std::function<Values(ArrayRef<Guard>)> enter =
              [&](ArrayRef<Guard> left) {
                IRMapping mapping;
                mapping.map(space.axes, at);
                Value next = cloneSlice(
                    b, space.place->getRegion(0),
                    left.empty() ? value : left.front().first, mapping);
                if (left.empty())
                  return Values{next};
                return buildIf(
                    b, left.front().second ? next : Value(!Scalar(b, next)),
                    [&] { return enter(left.drop_front()); },
                    [&] { return Values{old()}; });
              };
          return enter(guards)[0];
        });

  // The array has its axes in the buffer's order.
  SmallVector<size_t> order;
  bool isWhole = true;
  for (auto [digits, extent] : llvm::zip_equal(placement, buffer.extents)) {
    size_t before = order.size();
    for (Value digit : digits)
      if (const auto *axis = llvm::find(space.axes, digit);
          axis != space.axes.end())
        order.push_back(axis - space.axes.begin());
    isWhole &= order.size() == before + 1 &&
               isSameExtent(space.extents[order.back()], extent);
  }
  IndexSpace ordered = space.keep(order);
  if (isWhole)
    ordered.extents = buffer.extents;
  Value array = ordered.tabulate(attempt, value);
  buffer.holdsDistances |= order.size() > 1 && readsDistances(array);
  if (!isWhole)
    return merge(buffer, placement, ordered,
                 [&](ArrayBuilder &b, ValueRange at, function_ref<Value()>) {
                   return b.read(array, at);
                 });
  buffer.contents = array;
  return success();
}

/// The rounds that each take out the best are a top-k.
LogicalResult Converter::convertRemoval(memref::StoreOp op,
                                        const IndexSpace &space) {
  Buffer &buffer = buffers[op.getMemRef()];
  auto position = cast<OpResult>(skipCasts(op.getIndices().back()));
  auto search = cast<scf::ForOp>(position.getOwner());
  clean(search);
  std::string why;
  std::optional<Selection> selection =
      matchSelection(search, position.getResultNumber(), why);
  auto read = selection
                  ? selection->candidate.getDefiningOp<tensor::ExtractOp>()
                  : nullptr;
  IndexSpace rows =
      space.keep(llvm::to_vector(llvm::seq(space.axes.size() - 1)));
  Values own = buffer.owners;
  llvm::append_range(own, op.getIndices().drop_back());
  double sign =
      selection && selection->ordering.direction == Direction::Smallest ? 1
                                                                        : -1;
  if (!read || read.getTensor() != buffer.contents || own != rows.axes ||
      !guards.empty() || !llvm::equal(read.getIndices().drop_back(), own) ||
      read.getIndices().back() != search.getInductionVar() ||
      (selection->mask &&
       !rows.with(search.getInductionVar(), nullptr).spans(selection->mask)) ||
      !(sign * *getNumber(op.getValue()) >=
        sign * getNumber(search.getInitArgs()[selection->valueSlot])
                   .value_or(NAN)))
    return attempt.miss(
        why.empty()
            ? "a store inside the nest changes the scores that it selects from"
            : why);
  for (OpResult result : search.getResults()) {
    if (result.use_empty())
      continue;
    bool isOwn =
        result == position || result.getResultNumber() == selection->valueSlot;
    Value lifted =
        isOwn ? liftSelection(attempt, rows, search, result.getResultNumber(),
                              space.extents.back(), space.axes.back())
              : nullptr;
    if (!lifted)
      return attempt.miss(
          "a round of the selection does more than find the best");
    result.replaceAllUsesWith(lifted);
  }
  return success();
}

/// Converts an op that has no regions. `space` is null outside the nests.
LogicalResult Converter::convertOp(Operation *op, const IndexSpace *space) {
  ArrayBuilder b(op), host(space ? space->place : op);
  if (isa<memref::AllocOp, memref::AllocaOp>(op)) {
    Buffer buffer;
    if (space) {
      buffer = {nullptr, space->axes, space->extents};
      for (Value size : getSizes(b, op))
        if (!buffer.extents.emplace_back(space->hoist(size)))
          return attempt.miss("a buffer inside the nest changes its size");
    } else {
      buffer.extents = getSizes(b, op);
    }
    Type element = getElementTypeOrSelf(op->getResult(0));
    buffer.contents = fillZeros(host, buffer.extents,
                                host.empty(buffer.extents, element).getType());
    buffers[op->getResult(0)] = buffer;
    return success();
  }
  if (isa<memref::DeallocOp>(op))
    op->erase();
  else if (isa<memref::DimOp, memref::LoadOp>(op)) {
    Buffer &buffer = buffers[op->getOperand(0)];
    Values at = buffer.owners;
    llvm::append_range(at, op->getOperands().drop_front());
    double axis =
        isa<memref::DimOp>(op) ? getNumber(at.back()).value_or(-1) : 0;
    if (isa<memref::DimOp>(op)
            ? axis < 0 || axis + buffer.owners.size() >= buffer.extents.size()
            : !buffer.contents)
      return attempt.miss("it reads a scratch buffer as an earlier turn left "
                          "it, or an axis that is not known");
    Value value = isa<memref::DimOp>(op)
                      ? buffer.extents[buffer.owners.size() + size_t(axis)]
                      : b.read(buffer.contents, at);
    op->getResult(0).replaceAllUsesWith(value);
    loaded.map(op->getResult(0), value);
  }
  return success();
}

/// Gives each turn of `loop` its own copy of the buffers that it owns.
void Converter::privatize(scf::ForOp loop, const IndexSpace &space) {
  for (auto &[memref, buffer] : buffers)
    if (SmallVector<scf::ForOp> owners = stores.owners.lookup(memref);
        !owners.empty() && owners.back() == loop) {
      buffer.extents.insert(buffer.extents.begin(), space.extents.begin(),
                            space.extents.end());
      buffer.owners = space.axes;
      buffer.contents = nullptr;
    }
}

LogicalResult Converter::convertInside(Operation *op, const IndexSpace &outer) {
  if (auto store = dyn_cast<memref::StoreOp>(op)) {
    Store plan = stores.stores.lookup(store);
    for (Values &digits : plan.placement)
      for (Value &digit : digits)
        digit = loaded.lookupOrDefault(digit);
    plan.label = loaded.lookupOrDefault(plan.label);
    plan.term = loaded.lookupOrDefault(plan.term);
    if (plan.kind == Store::Removal)
      buffers[store.getMemRef()].contents = nullptr;
    else if (failed(convertStore(store, plan, outer)))
      return failure();
    stores.stores.erase(store);
    store.erase();
    return success();
  }
  if (op->getNumRegions() == 0)
    return convertOp(op, &outer);

  IndexSpace space = outer;
  if (auto loop = dyn_cast<scf::ForOp>(op);
      loop && holds<memref::StoreOp, memref::AllocOp, memref::AllocaOp>(op)) {
    Value extent = space.getExtent(loop);
    if (!extent)
      return attempt.miss("a loop with a store has bounds that depend on "
                          "another, or steps other than 1");
    space = space.with(loop.getInductionVar(), extent);
    privatize(loop, space);
  }
  auto branch = dyn_cast<scf::IfOp>(op);
  for (Region &region : op->getRegions()) {
    if (branch)
      guards.emplace_back(branch.getCondition(), region.getRegionNumber() == 0);
    for (Operation &inner : llvm::make_early_inc_range(region.getOps()))
      if (failed(convertInside(&inner, space)))
        return failure();
    if (branch)
      guards.pop_back();
  }
  for (auto &[store, plan] : stores.stores)
    if (plan.kind == Store::Removal &&
        skipCasts(getSubscripts(store).back()).getDefiningOp() == op)
      return convertRemoval(cast<memref::StoreOp>(store), outer);
  return success();
}

LogicalResult Converter::convertNest(scf::ForOp nest) {
  FailureOr<NestStores> analyzed = analyzeStores(attempt, nest);
  if (failed(analyzed))
    return failure();
  stores = std::move(*analyzed);
  llvm::MapVector<Value, Buffer> before = buffers;
  if (failed(convertInside(nest, {nest})))
    return failure();
  for (auto &[memref, buffer] : buffers)
    if (!buffer.owners.empty())
      buffer = before.lookup(memref);

  // With its stores gone, the nest is the scalar code of its results.
  ArrayBuilder b(nest);
  for (OpResult result : nest.getResults()) {
    if (result.use_empty())
      continue;
    Value cell = b.map(b.empty({}, result.getType()), [&](ValueRange) {
      return b.clone(*nest)->getResult(result.getResultNumber());
    });
    result.replaceAllUsesWith(
        b.read(liftLoops(attempt, cell.getDefiningOp<MapOp>()), {}));
  }
  return success();
}

/// A loop whose turns follow each other, or a branch, carries the buffers that
/// it writes.
LogicalResult Converter::convertTurns(Operation *op) {
  if (isa<scf::WhileOp>(op) && holds<memref::StoreOp>(op) &&
      !holds<scf::ForOp>(op))
    return attempt.miss("a 'while' loop stores one element at a time");
  llvm::SetVector<Value> written;
  op->walk([&](memref::StoreOp store) {
    if (buffers.contains(store.getMemRef()))
      written.insert(store.getMemRef());
  });
  LogicalResult result = success();
  auto getContents = [&](ValueRange otherwise) {
    Values all;
    for (auto [number, memref] : llvm::enumerate(written)) {
      if (!buffers[memref].contents)
        result = attempt.miss("a store inside the nest changes scores that a "
                              "later turn may read");
      all.push_back(succeeded(result) || otherwise.empty()
                        ? buffers[memref].contents
                        : otherwise[number]);
    }
    return all;
  };
  auto setContents = [&](ValueRange all) {
    for (auto [memref, contents] : llvm::zip_equal(written, all))
      buffers[memref].contents = contents;
  };
  Values initial = getContents({});
  if (failed(result))
    return failure();
  setContents(carry(op, initial, [&](Block &block, ValueRange inside) {
    setContents(inside);
    result = success(succeeded(result) && succeeded(convertBlock(block)));
    return getContents(inside);
  }));
  return result;
}

/// Whether `loop` repeats nests, as one over time steps does, and is no part of
/// one.
static bool repeatsNests(scf::ForOp loop) {
  bool hasNest = false, isSubscript = false;
  loop.getBody()->walk([&](Operation *op) {
    hasNest |= isa<scf::ForOp>(op) && holds<memref::StoreOp>(op);
    if (isa<memref::LoadOp, memref::StoreOp>(op))
      for (Value subscript : getSubscripts(op))
        isSubscript |= findArguments(loop.getRegion(), subscript)
                           .contains(loop.getInductionVar());
  });
  return hasNest && !isSubscript;
}

LogicalResult Converter::convertBlock(Block &block) {
  for (Operation &op : llvm::make_early_inc_range(block)) {
    auto loop = dyn_cast<scf::ForOp>(op);
    auto store = dyn_cast<memref::StoreOp>(op);
    if (!store) {
      if (failed(loop && !repeatsNests(loop) ? convertNest(loop)
                 : isa<scf::ForOp, scf::IfOp, scf::WhileOp>(op)
                     ? convertTurns(&op)
                     : convertOp(&op, nullptr)))
        return failure();
      continue;
    }
    Buffer &buffer = buffers[store.getMemRef()];
    if (!buffer.contents)
      return attempt.miss(
          "a store changes scores that a selection has used up");
    ArrayBuilder b(store);
    buffer.contents = b.map(
        b.emptyOfType(buffer.contents.getType(), buffer.extents),
        [&](ValueRange at) -> Value {
          Scalar isHere(b, b.constant(b.getBoolAttr(true)));
          for (auto [index, own] : llvm::zip_equal(at, store.getIndices()))
            isHere = isHere & (Scalar(b, index) == Scalar(b, own));
          return select(isHere, {b, store.getValue()},
                        {b, b.read(buffer.contents, at)});
        });
    store.erase();
  }
  return success();
}

LogicalResult Converter::yieldContents() {
  Operation *yield = attempt.getBlock().getTerminator();
  for (OpOperand &operand : yield->getOpOperands()) {
    auto type = dyn_cast<MemRefType>(operand.get().getType());
    if (!type)
      continue;
    const Buffer &buffer = buffers[operand.get()];
    if (!buffer.contents)
      return attempt.miss(
          "a store inside the nest changes scores that are read afterwards");
    if (buffer.holdsDistances && attempt.selections > 0 && !attempt.isWhole) {
      attempt.storesDistances = true;
      return attempt.miss("the distances have another user: they are stored "
                          "where others can read them");
    }
    operand.set(ArrayBuilder(yield).createOrFold<tensor::CastOp>(
        RankedTensorType::get(type.getShape(), type.getElementType()),
        buffer.contents));
  }
  return success();
}

LogicalResult
raising::convertNests(Attempt &attempt,
                      const llvm::MapVector<Value, Value> &contents) {
  Converter converter(attempt, contents);
  if (failed(converter.convertBlock(attempt.getBlock())) ||
      failed(converter.yieldContents()))
    return failure();
  clean(attempt.getHolder());
  return success();
}
