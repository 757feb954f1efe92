//===- Emitter.cpp - The front end's vocabulary of IR ---------------------===//

#include "trigon/dialect/frontend/Emitter.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "mlir/IR/Matchers.h"

using namespace mlir;

namespace trigon::frontend {

bool isTrue(Value condition) { return matchPattern(condition, m_One()); }
bool isFalse(Value condition) { return matchPattern(condition, m_Zero()); }

Emitter::Emitter(Block &entry, Location location)
    : location(location), builder(location.getContext()) {
  levels.push_back({&entry, Nesting::ControlFlow, /*onHost=*/true,
                    /*inMetric=*/false});
}

//===----------------------------------------------------------------------===//
// Errors and checks
//===----------------------------------------------------------------------===//

InFlightDiagnostic Emitter::error(Location at) {
  constexpr size_t kMaxNotes = 8;
  InFlightDiagnostic diagnostic = emitError(at);
  for (Location site : llvm::reverse(ArrayRef(callSites).take_back(kMaxNotes)))
    diagnostic.attachNote(site) << "called from here";
  if (std::exchange(failed, true))
    diagnostic.abandon();
  return diagnostic;
}

bool Emitter::expect(const Object &object, Wanted wanted, const Twine &role) {
  if (object && wanted.accepts(object))
    return true;
  error() << "expected " << wanted.describe() << " for " << role << ", but got "
          << object.describe();
  return false;
}

bool Emitter::expectHost(const Twine &what) {
  if (inMetric())
    error() << what
            << " needs memory, so it cannot be used inside a metric, a "
               "comparator or a message";
  return !inMetric();
}

/// The message with its values filled in, if they are all constants.
static std::optional<std::string> formatConstants(const Twine &message,
                                                  ValueRange values) {
  std::string text = message.str();
  for (Value value : values) {
    std::optional<int64_t> number = getConstantIntValue(value);
    if (!number)
      return std::nullopt;
    text.replace(text.find("{}"), 2, std::to_string(*number));
  }
  return text;
}

Value Emitter::check(Value condition, const Twine &message, ValueRange values) {
  return levels.size() == 1 ? checkShape(condition, message, values)
                            : checkAtRunTime(condition, message, values);
}

Value Emitter::checkShape(Value condition, const Twine &message,
                          ValueRange values) {
  if (isFalse(condition))
    if (std::optional<std::string> text = formatConstants(message, values))
      error() << *text;
  return checkAtRunTime(condition, message, values);
}

Value Emitter::checkAtRunTime(Value condition, const Twine &message,
                              ValueRange values) {
  if (isTrue(condition))
    return condition;
  auto check = create<CheckOp>(condition, message.str(), values);
  if (levels.back().onHost)
    return boolean(true);
  // What a metric checks for every pair alike is checked once, before it.
  if (levels.back().nesting != Nesting::Metric ||
      !isOnHost(check->getOperands()))
    return condition;
  Block *host = getHostLevel().block;
  check->moveBefore(host, host->end());
  return boolean(true);
}

//===----------------------------------------------------------------------===//
// Blocks and value numbering
//===----------------------------------------------------------------------===//

BlockPtr Emitter::makeBlock(TypeRange arguments) {
  auto block = std::make_unique<Block>();
  for (Type type : arguments)
    block->addArgument(type, location);
  return block;
}

void Emitter::inside(Block &block, Nesting nesting, function_ref<void()> emit) {
  levels.push_back({&block, nesting,
                    levels.back().onHost && nesting == Nesting::ControlFlow,
                    inMetric() || nesting == Nesting::Metric});
  emit();
  levels.pop_back();
}

bool Emitter::isVisible(Value value) const {
  return llvm::any_of(levels, [&](const Level &level) {
    return level.block == value.getParentBlock();
  });
}

Emitter::Level &Emitter::getHostLevel() {
  return *llvm::find_if(llvm::reverse(levels),
                        [](const Level &level) { return level.onHost; });
}

bool Emitter::isOnHost(ValueRange values) const {
  for (const Level &level : llvm::reverse(levels)) {
    if (level.onHost)
      break;
    for (Value value : values)
      if (value.getParentBlock() == level.block)
        return false;
  }
  return true;
}

unsigned Emitter::SameComputation::getHashValue(const Operation *op) {
  return OperationEquivalence::computeHash(
      const_cast<Operation *>(op), OperationEquivalence::directHashValue,
      OperationEquivalence::ignoreHashValue,
      OperationEquivalence::IgnoreLocations);
}

bool Emitter::SameComputation::isEqual(const Operation *a, const Operation *b) {
  for (Operation *reserved : {getEmptyKey(), getTombstoneKey()})
    if (a == reserved || b == reserved)
      return a == b;
  return OperationEquivalence::isEquivalentTo(
      const_cast<Operation *>(a), const_cast<Operation *>(b),
      OperationEquivalence::IgnoreLocations);
}

/// Folds `op`, or reuses its like. What a kernel computes from the host's
/// values alone moves to the host, where checks on extents can use it.
Value Emitter::simplify(Operation *op) {
  SmallVector<OpFoldResult> folded;
  if (succeeded(op->fold(folded)) && !folded.empty()) {
    op->erase();
    if (auto value = dyn_cast<Value>(folded.front()))
      return value;
    return constant(cast<TypedAttr>(cast<Attribute>(folded.front())));
  }
  for (Level &level : levels) {
    if (auto same = level.computed.find(op); same != level.computed.end()) {
      op->erase();
      return (*same)->getResult(0);
    }
  }
  Level &home = isOnHost(op->getOperands()) ? getHostLevel() : levels.back();
  if (&home != &levels.back())
    op->moveBefore(home.block, home.block->end());
  home.computed.insert(op);
  return op->getResult(0);
}

//===----------------------------------------------------------------------===//
// Scalars
//===----------------------------------------------------------------------===//

Type Emitter::getType(Element element) {
  switch (element) {
  case Element::F16:
    return builder.getF16Type();
  case Element::BF16:
    return builder.getBF16Type();
  case Element::F32:
    return builder.getF32Type();
  case Element::F64:
    return builder.getF64Type();
  case Element::I8:
  case Element::U8:
    return builder.getI8Type();
  case Element::I32:
    return builder.getI32Type();
  case Element::I64:
    return builder.getI64Type();
  case Element::Bool:
    return builder.getI1Type();
  }
  llvm_unreachable("an unknown element type");
}

Value Emitter::constant(TypedAttr value) {
  Value &known = constants[value];
  if (!known) {
    builder.setInsertionPointToStart(levels.front().block);
    known = arith::ConstantOp::create(builder, location, value);
  }
  return known;
}

Value Emitter::constant(Type type, int64_t number) {
  APInt bits(64, number, /*isSigned=*/true);
  if (auto floatType = dyn_cast<FloatType>(type)) {
    APFloat rounded(floatType.getFloatSemantics());
    rounded.convertFromAPInt(bits, /*IsSigned=*/true,
                             APFloat::rmNearestTiesToEven);
    return constant(FloatAttr::get(type, rounded));
  }
  unsigned width = type.isIndex() ? 64 : type.getIntOrFloatBitWidth();
  return constant(IntegerAttr::get(type, bits.trunc(width)));
}

Value Emitter::real(Type type, double number) {
  return constant(FloatAttr::get(type, number));
}

std::pair<Value, Value> Emitter::resolve(Term a, Term b) {
  Type type = (a.value ? a.value : b.value).getType();
  return {a.value ? a.value : constant(type, a.number),
          b.value ? b.value : constant(type, b.number)};
}

Value Emitter::quotient(Term a, Term b) {
  auto [left, right] = resolve(a, b);
  return pure<arith::DivUIOp>(left, binary<arith::MaxUIOp>(right, 1));
}

Value Emitter::remainder(Term a, Term b) {
  auto [left, right] = resolve(a, b);
  return pure<arith::RemUIOp>(left, binary<arith::MaxUIOp>(right, 1));
}

Value Emitter::compare(arith::CmpIPredicate predicate, Term a, Term b) {
  auto [left, right] = resolve(a, b);
  return pure<arith::CmpIOp>(predicate, left, right);
}

Value Emitter::select(Value condition, Term a, Term b) {
  auto [left, right] = resolve(a, b);
  return pure<arith::SelectOp>(condition, left, right);
}

Value Emitter::toIndex(Value integer) {
  if (auto cast = integer.getDefiningOp<arith::IndexCastOp>())
    return cast.getIn();
  return pure<arith::IndexCastOp>(builder.getIndexType(), integer);
}

Value Emitter::fromIndex(Value index) {
  return pure<arith::IndexCastOp>(builder.getI64Type(), index);
}

Value Emitter::toExtent(Value integer) {
  Value extent = toIndex(integer);
  return integer.getDefiningOp<arith::IndexCastOp>() ? extent : max(extent, 0);
}

Value Emitter::guarded(Value condition, function_ref<Value()> then,
                       Value otherwise) {
  if (isTrue(condition))
    return then();
  BlockPtr taken = makeBlock(), skipped = makeBlock();
  inside(*taken, Nesting::ControlFlow, [&] { create<scf::YieldOp>(then()); });
  inside(*skipped, Nesting::ControlFlow,
         [&] { create<scf::YieldOp>(otherwise); });
  return createAround<scf::IfOp>(otherwise.getType(), condition,
                                 std::move(taken), std::move(skipped))
      .getResult(0);
}

Emitter::Values Emitter::repeatWhile(ValueRange start,
                                     function_ref<Value(ValueRange)> condition,
                                     function_ref<Values(ValueRange)> step) {
  BlockPtr before = makeBlock(start), after = makeBlock(start);
  inside(*before, Nesting::ControlFlow, [&] {
    create<scf::ConditionOp>(condition(before->getArguments()),
                             before->getArguments());
  });
  inside(*after, Nesting::ControlFlow,
         [&] { create<scf::YieldOp>(step(after->getArguments())); });
  return createAround<scf::WhileOp>(start, start, std::move(before),
                                    std::move(after))
      .getResults();
}

//===----------------------------------------------------------------------===//
// Arrays
//===----------------------------------------------------------------------===//

RankedTensorType Emitter::getTensorType(ArrayRef<Value> shape,
                                        Element element) {
  SmallVector<int64_t> sizes;
  for (Value extent : shape)
    sizes.push_back((extent ? getConstantIntValue(extent) : std::nullopt)
                        .value_or(ShapedType::kDynamic));
  return RankedTensorType::get(sizes, getType(element));
}

Value Emitter::empty(ArrayRef<Value> shape, Element element) {
  return empty(shape, getTensorType(shape, element));
}

Value Emitter::empty(ArrayRef<Value> shape, RankedTensorType type) {
  if (shape.size() > kMaxRank)
    error() << "an array has at most " << kMaxRank
            << " dimensions, but this would have " << shape.size();
  SmallVector<Value> dynamic;
  for (auto [axis, extent] : llvm::enumerate(shape))
    if (type.isDynamicDim(axis))
      dynamic.push_back(extent);
  return create<tensor::EmptyOp>(type, dynamic);
}

Value Emitter::mapInto(Value empty, IndexedFn element) {
  auto type = cast<RankedTensorType>(empty.getType());
  BlockPtr body =
      makeBlock(SmallVector<Type>(type.getRank(), builder.getIndexType()));
  inside(*body, Nesting::Kernel,
         [&] { create<YieldOp>(element(body->getArguments())); });
  return createAround<MapOp>(type, empty, std::move(body)).getResult(0);
}

Object Emitter::map(ArrayRef<Value> shape, Element element, IndexedFn body) {
  if (shape.empty())
    return {body({}), element};
  return {mapInto(empty(shape, element), body), element, shape};
}

Value Emitter::read(const Object &array, ValueRange indices) {
  if (array.isScalar())
    return array.value;
  return create<tensor::ExtractOp>(array.value, indices);
}

void Emitter::forAll(ArrayRef<Value> shape,
                     function_ref<void(ValueRange)> checks) {
  if (shape.empty())
    return checks({});
  BlockPtr body = makeBlock(ValueRange(shape));
  inside(*body, Nesting::Kernel, [&] {
    checks(body->getArguments());
    create<YieldOp>();
  });
  createAround<ForAllOp>({}, shape, std::move(body));
}

void Emitter::forEach(const Object &array, function_ref<void(Value)> checks) {
  forAll(array.shape, [&](ValueRange at) { checks(read(array, at)); });
}

} // namespace trigon::frontend
