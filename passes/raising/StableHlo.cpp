//===- StableHlo.cpp - The elements of StableHLO's ops --------------------===//
//
// They are matched by name, so Trigon links no part of StableHLO. Their dialect
// need not be loaded, and then nothing has verified them: each description
// checks all that its code relies on.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/fusion/Fusion.h"
#include "trigon/passes/raising/Reader.h"

#include "mlir/Dialect/Utils/IndexingUtils.h"
#include "mlir/IR/TypeUtilities.h"
#include "llvm/ADT/StringExtras.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::raising;

using Axes = SmallVector<int64_t>;
using Found = std::optional<Producer>;

static ArrayRef<int64_t> getShape(Value array) {
  return cast<ShapedType>(array.getType()).getShape();
}

/// Whether `axes` are distinct axes of an array of `rank`.
static bool areAxes(const std::optional<Axes> &axes, size_t rank) {
  return axes && llvm::all_of(*axes, [&](int64_t axis) {
           return static_cast<size_t>(axis) < rank &&
                  llvm::count(*axes, axis) == 1;
         });
}

/// The elements of `all` that are not at `positions`.
template <typename T>
static SmallVector<T> omit(ArrayRef<T> all, ArrayRef<int64_t> positions) {
  SmallVector<T> rest;
  for (auto [position, element] : llvm::enumerate(all))
    if (!llvm::is_contained(positions, static_cast<int64_t>(position)))
      rest.push_back(element);
  return rest;
}

/// Indices with `special` at `positions`, and `others` in order between them.
static Values weave(ArrayRef<int64_t> positions, ValueRange special,
                    ValueRange others) {
  Values all(special.size() + others.size());
  for (auto [position, index] : llvm::zip_equal(positions, special))
    all[position] = index;
  for (Value other : others)
    *llvm::find(all, Value()) = other;
  return all;
}

//===----------------------------------------------------------------------===//
// Elementwise ops
//===----------------------------------------------------------------------===//

static Value convert(ArrayBuilder &b, Value value, Type type) {
  if (type.isInteger(1) && value.getType() != type)
    return Scalar(b, value) != 0;
  bool areReal = isa<FloatType>(type) && isa<FloatType>(value.getType());
  return areReal ? fusion::convertFloat(b, value, type)
                 : Value(Scalar(b, value).to(type));
}

static Found describeComparison(Operation *op) {
  static constexpr StringLiteral kDirections[] = {" EQ>", " NE>", " LT>",
                                                  " LE>", " GT>", " GE>"};
  std::string direction = printForeignAttr(op, "comparison_direction"),
              order = printForeignAttr(op, "compare_type");
  size_t number = llvm::find_if(kDirections,
                                [&](StringRef each) {
                                  return StringRef(direction).ends_with(each);
                                }) -
                  kDirections;
  Type element = getElementTypeOrSelf(op->getOperand(0));
  if (number == std::size(kDirections) || op->getNumOperands() != 2 ||
      op->getOperand(0).getType() != op->getOperand(1).getType() ||
      !getElementTypeOrSelf(op->getResult(0)).isInteger(1))
    return std::nullopt;
  bool isTotal =
      isa<FloatType>(element) && StringRef(order).contains("TOTALORDER");
  return Producer{isa<FloatType>(element) ? Producer::Elementwise
                                          : Producer::Light,
                  [=](Reader &reader, ValueRange at) {
                    ArrayBuilder &b = reader.b;
                    auto read = [&](unsigned side) {
                      Value value = reader.read(op->getOperand(side), at);
                      return Scalar(b, isTotal ? getTotalOrderKey(b, value)
                                       : element.isInteger(1)
                                           ? convert(b, value, b.getI32Type())
                                           : value);
                    };
                    Scalar x = read(0), y = read(1);
                    return Values{number < 2 ? (number == 0 ? x == y : x != y)
                                  : number == 2 ? x < y
                                  : number == 3 ? x <= y
                                  : number == 4 ? x > y
                                                : x >= y};
                  }};
}

namespace {
/// The upstream op for each kind of element, if there is one.
struct Arithmetic {
  StringRef name;
  unsigned operands;
  StringRef real, integer = "", boolean = "";
};
} // namespace

static constexpr Arithmetic kArithmetic[] = {
    {"abs", 1, "math.absf", "math.absi"},
    {"add", 2, "arith.addf", "arith.addi", "arith.ori"},
    {"and", 2, "", "arith.andi", "arith.andi"},
    {"cosine", 1, "math.cos"},
    {"divide", 2, "arith.divf"},
    {"exponential", 1, "math.exp"},
    {"log", 1, "math.log"},
    {"maximum", 2, "arith.maximumf", "arith.maxsi", "arith.ori"},
    {"minimum", 2, "arith.minimumf", "arith.minsi", "arith.andi"},
    {"multiply", 2, "arith.mulf", "arith.muli", "arith.andi"},
    {"negate", 1, "arith.negf"},
    {"or", 2, "", "arith.ori", "arith.ori"},
    {"power", 2, "math.powf"},
    {"sine", 1, "math.sin"},
    {"sqrt", 1, "math.sqrt"},
    {"subtract", 2, "arith.subf", "arith.subi"},
    {"tanh", 1, "math.tanh"},
    {"xor", 2, "", "arith.xori", "arith.xori"}};

static Found describeElementwise(Operation *op, StringRef name) {
  Value result = op->getResult(0);
  Type element = getElementTypeOrSelf(result);
  size_t count = op->getNumOperands();
  // A select's condition may be one for all.
  if (count == 0 || element.isIndex() ||
      !llvm::all_of(op->getOpOperands(), [&](OpOperand &operand) {
        return getShape(operand.get()) == getShape(result) ||
               (name == "select" && operand.getOperandNumber() == 0 &&
                getShape(operand.get()).empty());
      }))
    return std::nullopt;
  auto apply = [op](Producer::Kind kind, auto function) {
    return Producer{kind, [=](Reader &reader, ValueRange at) {
                      Values given;
                      for (Value operand : op->getOperands())
                        given.push_back(reader.read(
                            operand, at.take_front(getShape(operand).size())));
                      return Values{function(reader.b, given)};
                    }};
  };
  if (name == "compare")
    return describeComparison(op);
  if (name == "convert" && count == 1)
    return apply(Producer::Light, [=](ArrayBuilder &b, ValueRange x) {
      return convert(b, x[0], element);
    });
  if (!llvm::all_of(
          op->getOperands().drop_front(name == "select"),
          [&](Value operand) { return operand.getType() == result.getType(); }))
    return std::nullopt;
  if (name == "select" && count == 3 &&
      getElementTypeOrSelf(op->getOperand(0)).isInteger(1))
    return apply(Producer::Elementwise,
                 [](ArrayBuilder &b, ValueRange x) -> Value {
                   return arith::SelectOp::create(b, x[0], x[1], x[2]);
                 });
  if (name == "not" && count == 1 && element.isInteger(1))
    return apply(Producer::Light, [](ArrayBuilder &b, ValueRange x) -> Value {
      return !Scalar(b, x[0]);
    });
  if (name == "negate" && count == 1 && isa<IntegerType>(element))
    return apply(Producer::Light, [](ArrayBuilder &b, ValueRange x) -> Value {
      return 0 - Scalar(b, x[0]);
    });
  for (const Arithmetic &each : kArithmetic) {
    StringRef scalar = isa<FloatType>(element) ? each.real
                       : element.isInteger(1)  ? each.boolean
                                               : each.integer;
    if (each.name == name && each.operands == count && !scalar.empty())
      return apply(
          llvm::is_contained({"abs", "multiply", "negate", "power"}, name)
              ? Producer::Light
              : Producer::Elementwise,
          [=](ArrayBuilder &b, ValueRange x) -> Value {
            return b
                .OpBuilder::create(b.getLoc(), b.getStringAttr(scalar), x,
                                   element)
                ->getResult(0);
          });
  }
  return std::nullopt;
}

//===----------------------------------------------------------------------===//
// Views
//===----------------------------------------------------------------------===//

static Producer viewAt(Operation *op,
                       std::function<Values(Reader &, ValueRange)> place) {
  return {Producer::View, [=](Reader &reader, ValueRange at) {
            return Values{reader.read(op->getOperand(0), place(reader, at))};
          }};
}

static Found describeView(Operation *op, StringRef name) {
  ArrayRef<int64_t> from = getShape(op->getOperand(0)),
                    to = getShape(op->getResult(0));
  if (name == "broadcast_in_dim" || name == "transpose") {
    bool permutes = name == "transpose";
    std::optional<Axes> axes =
        getForeignList(op, permutes ? "permutation" : "broadcast_dimensions");
    if (!areAxes(axes, to.size()) || axes->size() != from.size() ||
        (permutes && from.size() != to.size()))
      return std::nullopt;
    Axes targets = permutes ? invertPermutationVector(*axes) : *axes;
    if (!llvm::all_of_zip(from, targets, [&](int64_t extent, int64_t axis) {
          return extent == 1 || extent == to[axis];
        }))
      return std::nullopt;
    return viewAt(op, [=](Reader &reader, ValueRange at) {
      return llvm::map_to_vector(llvm::seq(from.size()), [&](size_t axis) {
        return from[axis] == 1 ? reader.zero : at[targets[axis]];
      });
    });
  }
  if (name == "reshape" &&
      ShapedType::getNumElements(from) == ShapedType::getNumElements(to))
    return viewAt(op, [=](Reader &reader, ValueRange at) {
      return reshapeIndices(reader, at, reader.extents(op->getResult(0)),
                            reader.extents(op->getOperand(0)));
    });

  std::optional<Axes> starts = getForeignList(op, "start_indices"),
                      strides = getForeignList(op, "strides");
  if (name == "reverse") {
    std::optional<Axes> axes = getForeignList(op, "dimensions");
    if (!areAxes(axes, from.size()) || from != to)
      return std::nullopt;
    std::tie(starts, strides) =
        std::pair(Axes(from.size(), 0), Axes(from.size(), 1));
    for (int64_t axis : *axes)
      std::tie((*starts)[axis], (*strides)[axis]) =
          std::pair(from[axis] - 1, -1);
  } else if (name != "slice") {
    return std::nullopt;
  }
  if (!starts || !strides ||
      !llvm::all_equal(
          {from.size(), to.size(), starts->size(), strides->size()}))
    return std::nullopt;
  for (auto [whole, count, start, stride] :
       llvm::zip_equal(from, to, *starts, *strides))
    for (double index : {double(start), start + (double(count - 1) * stride)})
      if (count > 0 && (index < 0 || index >= whole))
        return std::nullopt;
  return viewAt(op, [=](Reader &reader, ValueRange at) {
    return llvm::map_to_vector(
        llvm::seq(from.size()), [&](size_t axis) -> Value {
          return Scalar(reader.b, at[axis]) * (*strides)[axis] +
                 (*starts)[axis];
        });
  });
}

static Found describeJoin(Operation *op) {
  Value result = op->getResult(0);
  size_t axis = getForeignInteger(op, "dimension").value_or(-1);
  int64_t total = 0;
  for (Value part : op->getOperands()) {
    if (axis >= getShape(part).size() ||
        getElementTypeOrSelf(part) != getElementTypeOrSelf(result) ||
        getShape(part).size() != getShape(result).size() ||
        omit(getShape(part), axis) != omit(getShape(result), axis))
      return std::nullopt;
    total += getShape(part)[axis];
  }
  if (total == 0 || total != getShape(result)[axis])
    return std::nullopt;
  return Producer{Producer::View, [=](Reader &reader, ValueRange at) {
                    return Values{
                        readJoined(reader, op->getOperands(), axis, at)};
                  }};
}

/// `table[indices]`: whole rows, by indices that are clamped.
static Found describeGather(Operation *op) {
  Value table = op->getOperand(0), indices = op->getOperand(1),
        result = op->getResult(0);
  ArrayRef<int64_t> rows = getShape(table), batch = getShape(indices);
  if (rows.empty() || rows[0] == 0 || batch.empty() || batch.back() != 1 ||
      !isa<IntegerType>(getElementTypeOrSelf(indices)) ||
      getElementTypeOrSelf(table) != getElementTypeOrSelf(result))
    return std::nullopt;
  Axes shape(batch.drop_back());
  llvm::append_range(shape, rows.drop_front());
  std::string numbers = printForeignAttr(op, "dimension_numbers");
  if (getShape(result) != ArrayRef(shape) ||
      readField(numbers, "start_index_map") != Axes{0} ||
      readField(numbers, "collapsed_slice_dims") != Axes{0} ||
      StringRef(numbers).contains("batching") ||
      readField(numbers, "offset_dims") !=
          llvm::to_vector(llvm::seq<int64_t>(batch.size() - 1, shape.size())))
    return std::nullopt;
  return Producer{Producer::Elementwise, [=](Reader &reader, ValueRange at) {
                    Values place = at.take_front(batch.size() - 1),
                           inside = at.drop_front(batch.size() - 1);
                    place.push_back(reader.zero);
                    Scalar row = Scalar(reader.b, reader.read(indices, place))
                                     .to(reader.b.getIndexType());
                    inside.insert(inside.begin(),
                                  min(max(row, 0), rows[0] - 1));
                    return Values{reader.b.read(table, inside)};
                  }};
}

//===----------------------------------------------------------------------===//
// Reductions
//===----------------------------------------------------------------------===//

static Found describeReduction(Operation *op) {
  size_t count = op->getNumResults();
  if (op->getNumOperands() != 2 * count || op->getNumRegions() != 1)
    return std::nullopt;
  ValueRange inputs = op->getOperands().take_front(count),
             inits = op->getOperands().drop_front(count);
  ArrayRef<int64_t> shape = getShape(inputs.front());
  std::optional<Axes> axes = getForeignList(op, "dimensions");
  SmallVector<Type> scalars(inits.getTypes());
  llvm::append_range(scalars, inits.getTypes());
  if (!areAxes(axes, shape.size()) ||
      !isScalarRegion(op->getRegion(0), scalars, inits.getTypes()))
    return std::nullopt;
  for (auto [input, init, result] :
       llvm::zip_equal(inputs, inits, op->getResults()))
    if (getShape(input) != shape ||
        getShape(result) != ArrayRef(omit(shape, *axes)) ||
        !llvm::all_equal({getElementTypeOrSelf(input),
                          getElementTypeOrSelf(init),
                          getElementTypeOrSelf(result)}))
      return std::nullopt;
  Operation *last =
      op->getRegion(0).front().back().getOperand(0).getDefiningOp();
  Producer::Kind kind =
      count == 1 && last && getForeignName(last) == "stablehlo.add"
          ? Producer::Sum
          : Producer::Fold;
  return Producer{
      kind, [=](Reader &reader, ValueRange at) {
        Values extents = llvm::map_to_vector(*axes, [&](int64_t axis) {
          return reader.extent(inputs.front(), axis);
        });
        Values initial = llvm::map_to_vector(
            inits, [&](Value init) { return reader.read(init, {}); });
        return reader.reduce(kind, extents, initial,
                             [&](ValueRange indices, ValueRange carried) {
                               Values arguments = carried,
                                      place = weave(*axes, indices, at);
                               for (Value input : inputs)
                                 arguments.push_back(reader.read(input, place));
                               return reader.call(op->getRegion(0), arguments);
                             });
      }};
}

static Found describeProduct(Operation *op) {
  std::string numbers = printForeignAttr(op, "dot_dimension_numbers");
  // For each side: the axes of the batch, and then those that are summed.
  std::array<Axes, 2> special, sizes;
  size_t batch = readField(numbers, "lhs_batching_dimensions").size();
  Axes shape;
  for (unsigned side : {0, 1}) {
    std::string prefix = side == 0 ? "lhs_" : "rhs_";
    ArrayRef<int64_t> own = getShape(op->getOperand(side));
    special[side] = readField(numbers, prefix + "batching_dimensions");
    special[side].append(readField(numbers, prefix + "contracting_dimensions"));
    if (!areAxes(special[side], own.size()))
      return std::nullopt;
    sizes[side] = llvm::map_to_vector(special[side],
                                      [&](int64_t axis) { return own[axis]; });
    if (side == 0)
      shape.append(sizes[0].begin(), sizes[0].begin() + batch);
    shape.append(omit(own, special[side]));
  }
  Type element = getElementTypeOrSelf(op->getResult(0));
  if (sizes[0] != sizes[1] || getShape(op->getResult(0)) != ArrayRef(shape) ||
      element.isInteger(1))
    return std::nullopt;
  return Producer{
      Producer::Sum, [=](Reader &reader, ValueRange at) {
        ArrayBuilder &b = reader.b;
        Values extents = llvm::map_to_vector(
            ArrayRef(special[0]).drop_front(batch), [&](int64_t axis) {
              return reader.extent(op->getOperand(0), axis);
            });
        auto turn = [&](ValueRange indices, ValueRange total) {
          Values shared = at.take_front(batch), factors;
          llvm::append_range(shared, indices);
          ValueRange free = at.drop_front(batch);
          for (auto [operand, axes] :
               llvm::zip_equal(op->getOperands(), special)) {
            size_t own = getShape(operand).size() - axes.size();
            factors.push_back(convert(
                b,
                reader.read(operand, weave(axes, shared, free.take_front(own))),
                element));
            free = free.drop_front(own);
          }
          return Values{Scalar(b, total[0]) +
                        Scalar(b, factors[0]) * Scalar(b, factors[1])};
        };
        return reader.reduce(Producer::Sum, extents, getZero(b, element), turn,
                             op->getOperand(0));
      }};
}

Found raising::findStableHloProducer(Operation *op) {
  StringRef name = op->getName().stripDialect();
  size_t operands = op->getNumOperands();
  if (!hasStaticArrays(op))
    return std::nullopt;
  if (name == "reduce")
    return describeReduction(op);
  if (op->getNumResults() != 1 || op->getNumRegions() != 0)
    return std::nullopt;
  auto type = cast<RankedTensorType>(op->getResult(0).getType());
  if (name == "constant") {
    auto elements =
        dyn_cast_if_present<DenseElementsAttr>(getForeignAttr(op, "value"));
    if (!elements || elements.getType() != type || operands != 0)
      return std::nullopt;
    return Producer{
        elements.isSplat() ? Producer::View : Producer::Elementwise,
        [=](Reader &reader, ValueRange at) {
          return Values{
              elements.isSplat()
                  ? reader.b.constant(
                        cast<TypedAttr>(elements.getSplatValue<Attribute>()))
                  : reader.b.read(reader.host.constant(elements), at)};
        }};
  }
  if (name == "iota") {
    int64_t axis = getForeignInteger(op, "iota_dimension").value_or(-1);
    if (axis < 0 || axis >= type.getRank() || operands != 0)
      return std::nullopt;
    return Producer{Producer::View, [=](Reader &reader, ValueRange at) {
                      return Values{
                          Scalar(reader.b, at[axis]).to(type.getElementType())};
                    }};
  }
  if (name == "concatenate")
    return describeJoin(op);
  if (operands == 2 && (name == "dot_general" || name == "gather"))
    return name == "gather" ? describeGather(op) : describeProduct(op);
  if (operands == 1 &&
      getElementTypeOrSelf(op->getOperand(0)) == type.getElementType())
    if (Found view = describeView(op, name))
      return view;
  return describeElementwise(op, name);
}
