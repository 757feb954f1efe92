//===- Subdivide.cpp - Building a k-d tree --------------------------------===//
//
// The tree of Friedman, Bentley and Finkel (1977), with four levels of halving
// to a node. Only words move, each a coordinate's key above its point's index,
// and a vectorised selection halves them. So equal points end up in the order
// of their indices, which lets a search skip all but the first of them. The
// leaves and the boxes are then filled in from the bottom.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/builder/Order.h"
#include "trigon/codegen/cpu/sort/Keys.h"
#include "trigon/codegen/cpu/sort/WordSort.h"
#include "trigon/codegen/cpu/tree/TreeFormat.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// Threads share the ranges until each has several, or those are this short.
constexpr int64_t kRangesPerWorker = 4, kLeastSharedPoints = 2048;
/// A range is sampled at this many points, but at no longer a stride.
constexpr int64_t kSamples = 32, kLongestStride = 32;
constexpr double kInfinity = std::numeric_limits<double>::infinity();

namespace {
class TreeBuilder {
public:
  TreeBuilder(KernelBuilder &b, SubdivideOp op, const Capabilities &cpu)
      : b(b), cpu(cpu), points(b.array(op.getPoints())),
        errors(op.getErrors() ? b.array(op.getErrors()).data : Ptr()),
        format(b, points, op.getIsUnsigned(), !errors.isNull()),
        positions(b.i32, format.count) {}

  Value emit(Type type);

private:
  void orderPoints();
  void orderRange(const Val &first, const Val &last, const Val &longest);
  void halve(const Val &begin, const Val &middle, const Val &end);
  Val chooseAxis(const Val &begin, const Val &end);
  Ptr getPoint(const Val &place) const {
    return points.row(positions.getPosition(words[place]));
  }

  void fillNodes();
  void fillNode(const Val &node, const Val &depth);
  void fillLeaf(const Val &leaf);

  KernelBuilder &b;
  const Capabilities &cpu;
  Array points;
  Ptr errors;
  TreeFormat format;
  PositionWords positions;
  Ptr words;
};
} // namespace

//===----------------------------------------------------------------------===//
// The order of the points
//===----------------------------------------------------------------------===//

/// Where to cut a range so that every subtree but the last is full. A leaf is
/// cut at its start.
static Val getMiddle(const Val &begin, const Val &end) {
  Val size = end - begin;
  Val bits = max((countBits(size) - 1) & -kLaneBits, kLaneBits);
  Val subtrees = (size + (1 << bits) - 1) >> bits;
  return begin + (subtrees >> 1 << bits);
}

/// The coordinate with the highest variance in a sample.
Val TreeBuilder::chooseAxis(const Val &begin, const Val &end) {
  Val size = end - begin, stride = max(min(size / kSamples, kLongestStride), 1);
  Val samples = ceilDiv(size, stride).to(format.real);
  Var axis = b.var(0), widest = b.var(0, format.real);
  b.forRange(0, format.dimensions, kLanes, [&](Val first) {
    Val present = b.firstLanes(format.dimensions - first, kLanes);
    auto read = [&](const Val &place) {
      return format.toReal(getPoint(place).load(first, kLanes, present));
    };
    Val origin = read(begin);
    Var sums = b.var(0, origin.getType()), squares = b.var(0, origin.getType());
    b.forRange(begin, end, stride, [&](Val place) {
      Val offset = read(place) - origin;
      offset = select(isFinite(offset), offset, 0);
      sums += offset;
      squares = fma(offset, offset, squares);
    });
    Val mean = sums / samples, spreads = max(fma(-mean, sums, squares), 0);
    Val most = getGreatest(spreads);
    Val lane = countTrailingZeros(maskBits(spreads == most)).toIndex();
    axis = select(most > widest, first + lane, axis);
    widest = max(most, widest);
  });
  return axis;
}

void TreeBuilder::halve(const Val &begin, const Val &middle, const Val &end) {
  Val axis = chooseAxis(begin, end);
  Ptr coordinates = points.data + axis;
  b.forRange(begin, end, kLanes, [&](Val place) {
    Val present = b.firstLanes(end - place, kLanes);
    Val indices = positions.getPosition(words.load(place, kLanes, present));
    Val reals = format.toReal(
        coordinates.load(indices * format.dimensions, kLanes, present));
    // A key is too short for the digits that nearby `f64` have in common.
    if (format.real == b.f64)
      reals = reals - format.toReal(getPoint(end - 1)[axis]);
    Val keys = getSortKey(Direction::Smallest, reals.to(b.f32));
    words.store(place, positions.pack(keys, indices), present);
  });
  Val rank = middle - begin;
  sortWords(cpu, words + begin, end - begin, rank, rank + 1);
}

/// Halves the range until no piece has more than `longest` points.
void TreeBuilder::orderRange(const Val &first, const Val &last,
                             const Val &longest) {
  // The ends of the pieces that wait to the right of the one at hand.
  Ptr ends = b.local(b.index, (kMostLevels + 1) * kLaneBits);
  ends.store(0, last);
  Var begin = b.var(first), top = b.var(0);
  b.whileLoop([&] { return top >= 0; },
              [&] {
                Val end = ends[top];
                b.ifThen(
                    end - begin > longest,
                    [&] {
                      Val middle = getMiddle(begin, end);
                      halve(begin, middle, end);
                      top += 1;
                      ends.store(top, middle);
                    },
                    [&] {
                      begin = end;
                      top += -1;
                    });
              });
}

/// Each round but the last halves its ranges once, and so doubles the tasks.
void TreeBuilder::orderPoints() {
  Val wanted = b.workers() * kRangesPerWorker;
  Val lastRound = countBits(min(wanted, format.count / kLeastSharedPoints));
  b.forRange(0, lastRound + 1, [&](Val round) {
    b.parallelFor(1 << round, [&](Val task) {
      b.forRange(0, select(round == 0, format.count, 0), kLanes,
                 [&](Val place) {
                   words.store(place, place + b.iota(b.i64, kLanes));
                 });
      Var begin = b.var(0), end = b.var(format.count);
      b.forRange(0, round, [&](Val step) {
        Val middle = getMiddle(begin, end);
        Val goesRight = (task >> (round - 1 - step) & 1) != 0;
        begin = select(goesRight, middle, begin);
        end = select(goesRight, end, middle);
      });
      Val longest = max(select(round == lastRound, 0, end - begin - 1), kLanes);
      // Points without coordinates are in order as they are.
      b.ifThen(format.dimensions > 0, [&] { orderRange(begin, end, longest); });
    });
  });
}

//===----------------------------------------------------------------------===//
// Leaves and boxes
//===----------------------------------------------------------------------===//

/// The last leaf is filled with copies of the last point.
void TreeBuilder::fillLeaf(const Val &leaf) {
  Val first = (leaf - format.firstLeaf) * kLanes;
  Val present = b.firstLanes(format.count - first, kLanes);
  Val indices = words.load(first, kLanes);
  indices =
      positions.getPosition(select(present, indices, words[format.count - 1]));
  format.getIndices(leaf).store(0,
                                select(present, indices.to(b.i32), kNoPoint));
  Ptr target = format.getPoints(leaf);
  Val starts = indices * format.dimensions;
  b.forRange(0, format.dimensions, [&](Val k) {
    Val coordinates = (points.data + k)[starts];
    target.store(k * kLanes, coordinates);
  });
  if (!errors.isNull()) {
    Val ownErrors = errors[indices];
    target.store(format.dimensions * kLanes, ownErrors);
  }
}

void TreeBuilder::fillNode(const Val &node, const Val &depth) {
  Ptr lows = format.getLows(node), highs = format.getHighs(node);
  Ptr lowest = format.getLowest(node);
  auto forCoordinates = [&](KernelBuilder::LoopBody body) {
    b.forRange(0, format.width * kLanes, kLanes, body);
  };
  Val far = b.typed(kInfinity, format.real).spread(kLanes);
  lowest.store(0, b.typed(kNoPoint, b.i32).spread(kLanes));
  forCoordinates([&](Val at) {
    lows.store(at, far);
    highs.store(at, -far);
  });

  Val below = depth + 1, end = format.getFirstAt(below);
  end = end + select(format.count > 0, format.countAt(below), 0);
  Val first = TreeFormat::getChild(node, 0);
  b.forRange(first, min(first + kLanes, end), [&](Val child) {
    Val lane = child - first;
    auto enclose = [&](const Val &at, const Val &least, const Val &most) {
      Val place = at + lane;
      lows.store(place, getLeast(least));
      highs.store(place, getGreatest(most));
    };
    auto encloseLeaf = [&] {
      fillLeaf(child);
      Var indices = b.var(format.getIndices(child).load(0, kLanes));
      forCoordinates([&](Val at) {
        Val reals = format.toReal(format.getPoints(child).load(at, kLanes));
        Val isTame = isFinite(reals), least = select(isTame, reals, far);
        enclose(at, least, select(isTame, reals, -far));
        indices = select(isTame, indices, kWildBox);
      });
      lowest.store(lane, getLeast(indices));
    };
    auto encloseNode = [&] {
      forCoordinates([&](Val at) {
        Val least = format.getLows(child).load(at, kLanes);
        enclose(at, least, format.getHighs(child).load(at, kLanes));
      });
      lowest.store(lane, getLeast(format.getLowest(child).load(0, kLanes)));
    };
    b.ifThen(below == format.levels, encloseLeaf, encloseNode);
  });
}

void TreeBuilder::fillNodes() {
  Val share = ceilDiv(kTaskSteps, (format.width + 1) * (kLanes * kLanes));
  b.forRange(0, format.levels, [&](Val done) {
    Val depth = format.levels - 1 - done, first = format.getFirstAt(depth);
    Val nodes = format.countAt(depth);
    b.parallelFor(ceilDiv(nodes, share), [&](Val task) {
      Val begin = task * share;
      b.forRange(begin, min(begin + share, nodes),
                 [&](Val number) { fillNode(first + number, depth); });
    });
  });
}

Value TreeBuilder::emit(Type type) {
  b.create<CheckOp>((format.count <= kNoPoint).get(),
                    "cannot put {} points in a tree; the limit is 2^31 - 1",
                    format.count.get());
  Value handle = b.create<AllocOp>(type, format.bytes.get());
  format.handle = b.addressOf(handle);
  words = b.temporary(b.i64, {roundUp(format.count, kLanes)}).data;
  orderPoints();
  fillNodes();
  return handle;
}

Value cpu::emitSubdivide(KernelBuilder &b, SubdivideOp op,
                         const Capabilities &cpu) {
  return TreeBuilder(b, op, cpu).emit(op.getType());
}
