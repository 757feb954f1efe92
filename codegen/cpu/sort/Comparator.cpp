//===- Comparator.cpp - Records that carry what is compared ---------------===//

#include "trigon/codegen/cpu/sort/Comparator.h"
#include "trigon/codegen/builder/Order.h"
#include "trigon/codegen/cpu/sort/Keys.h"

#include "mlir/IR/IRMapping.h"
#include "mlir/Transforms/RegionUtils.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

/// Which of the comparator's two elements a value depends on, as bits.
constexpr unsigned kBothSides = 3;

/// Whether two ops compute the same from the same values.
static bool areEquivalent(Operation *lhs, Operation *rhs) {
  DenseMap<Value, Value> inner;
  return OperationEquivalence::isEquivalentTo(
      lhs, rhs,
      [&](Value left, Value right) {
        return success(left == right || inner.lookup(left) == right);
      },
      [&](Value left, Value right) { inner[left] = right; },
      OperationEquivalence::IgnoreLocations);
}

void Comparator::split(Block &less) {
  Location location = less.getTerminator()->getLoc();
  Block &one = describe.emplaceBlock(), &two = compare.emplaceBlock();
  Value element = one.addArgument(less.getArgument(0).getType(), location);
  IRMapping ofElement;
  DenseMap<Value, unsigned> sides;
  for (BlockArgument argument : less.getArguments()) {
    ofElement.map(argument, element);
    sides[argument] = 1U << argument.getArgNumber();
  }

  // An op of either side goes to `describe`, where the two sides' twins merge.
  SmallVector<Operation *> shared;
  SetVector<Value> crossing;
  OpBuilder builder(location.getContext());
  builder.setInsertionPointToEnd(&one);
  for (Operation &op : less) {
    SetVector<Value> inputs(op.operand_begin(), op.operand_end());
    getUsedValuesDefinedAbove(op.getRegions(), inputs);
    unsigned side = &op == less.getTerminator() ? kBothSides : 0;
    for (Value input : inputs)
      side |= sides.lookup(input);
    for (Value result : op.getResults())
      sides[result] = side;
    if (side == 0 || side == kBothSides)
      shared.push_back(&op);
    if (side == kBothSides) {
      for (Value input : inputs)
        if (sides.lookup(input) % kBothSides != 0)
          crossing.insert(input);
      continue;
    }
    Operation *copy = builder.clone(op, ofElement);
    auto earlier = llvm::make_range(one.begin(), copy->getIterator());
    auto twin = llvm::find_if(
        earlier, [&](Operation &other) { return areEquivalent(&other, copy); });
    if (twin != earlier.end()) {
      ofElement.map(op.getResults(), twin->getResults());
      copy->erase();
    }
  }

  SetVector<Value> described;
  for (Value value : crossing)
    described.insert(ofElement.lookup(value));
  if (!givesPositions)
    described.insert(element);
  YieldOp::create(builder, location, described.getArrayRef());
  for (Value value : described)
    addField(value.getType());
  describedFields = fields.size();
  resultField = givesPositions
                    ? addField(b.i64)
                    : llvm::find(described, element) - described.begin();

  for ([[maybe_unused]] int side : {0, 1})
    for (Value value : described)
      two.addArgument(value.getType(), location);
  IRMapping ofFields;
  for (Value value : crossing) {
    size_t field =
        llvm::find(described, ofElement.lookup(value)) - described.begin();
    ofFields.map(value,
                 two.getArgument((sides[value] - 1) * describedFields + field));
  }
  builder.setInsertionPointToEnd(&two);
  for (Operation *op : shared)
    builder.clone(*op, ofFields);
}

Comparator::Comparator(KernelBuilder &b, SortOp op)
    : b(b), evaluator(b, op),
      givesPositions(op.getOutput() == SortOutput::Indices), describe(op),
      compare(op) {
  if (op.getLess().empty()) {
    addField(getKeyType(b, op.getInput().getType().getElementType()));
    resultField = addField(op.getOuts().getType().getElementType());
  } else {
    split(op.getLess().front());
  }
  // The widest fields come first, so that all are aligned.
  for (int64_t bytes : {8, 4, 2, 1})
    for (Field &field : fields)
      if (getStorageBytes(field.type) == bytes)
        field.offset = std::exchange(recordBytes, recordBytes + bytes);
  recordBytes = static_cast<int64_t>(llvm::alignTo(recordBytes, 8));
}

size_t Comparator::addField(Type type) {
  fields.push_back({type});
  return fields.size() - 1;
}

Ptr Comparator::locate(const Ptr &record, size_t field) const {
  return (record + fields[field].offset).as(fields[field].type);
}

void Comparator::makeRecord(const Ptr &record, const Val &element,
                            const Val &position) {
  Evaluator::Results values =
      describe.empty()
          ? Evaluator::Results{getSortKey(Direction::Smallest, element)}
          : evaluator.evaluate(describe, {element});
  for (auto [field, value] : llvm::enumerate(values))
    locate(record, field).store(0, value);
  locate(record, resultField).store(0, givesPositions ? position : element);
}

Val Comparator::precedes(const Ptr &first, const Ptr &second) {
  SmallVector<Lanes> arguments;
  for (const Ptr &record : {first, second})
    for (size_t field : llvm::seq(describedFields))
      arguments.push_back(load(record, field));
  if (compare.empty())
    return arguments[0].value < arguments[1].value;
  return evaluator.evaluate(compare, arguments).front();
}
