//===- Object.cpp - What an expression evaluates to -----------------------===//

#include "trigon/dialect/frontend/Object.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"
#include "llvm/Support/FormatVariadic.h"

using namespace mlir;

namespace trigon::frontend {

constexpr StringRef kElementNames[] = {"f16", "bf16", "f32", "f64",  "i8",
                                       "u8",  "i32",  "i64", "bool", "int"};

ArrayRef<StringRef> getElementNames() { return kElementNames; }

StringRef getName(Element element) {
  return kElementNames[static_cast<size_t>(element)];
}

std::optional<Element> parseElement(StringRef name) {
  const auto *found = llvm::find(kElementNames, name == "int" ? "i64" : name);
  if (found == std::end(kElementNames))
    return std::nullopt;
  return static_cast<Element>(found - kElementNames);
}

Object Object::tuple(std::vector<Object> items) {
  Object object(Kind::Tuple);
  object.items = std::move(items);
  return object;
}

Object Object::type(Element element) {
  Object object(Kind::Type);
  object.element = element;
  return object;
}

Object Object::forest(Value value) {
  Object object(value, Element::F32);
  object.kind = Kind::Forest;
  return object;
}

Object Object::graph(Value value, Element weights, Value vertices) {
  Object object(value, weights, {}, vertices);
  object.kind = Kind::Graph;
  return object;
}

Object Object::literal(Value value) {
  Object object(value, value.getType().isF64() ? Element::F64 : Element::I64);
  object.isLiteral = true;
  return object;
}

std::optional<int64_t> Object::getConstantInteger() const {
  if (!isScalar() || !isInteger(element))
    return std::nullopt;
  std::optional<int64_t> constant = getConstantIntValue(value);
  if (constant && element == Element::U8)
    return static_cast<uint8_t>(*constant);
  return constant;
}

std::string Object::describe() const {
  switch (kind) {
  case Kind::Number:
    if (isLiteral)
      return isFloat(element) ? "a float literal" : "an integer literal";
    if (isScalar())
      return ("a scalar " + getName(element)).str();
    return llvm::formatv("a {0}-D {1} array", rank(), getName(element));
  case Kind::Graph:
    return ("a graph with " + getName(element) + " weights").str();
  case Kind::Forest:
    return "a forest";
  case Kind::Tuple:
    return llvm::formatv("a tuple of {0}", items.size());
  case Kind::Type:
    return ("the type " + getName(element)).str();
  case Kind::Function:
    return "a function";
  case Kind::Builtin:
    return "a built-in function";
  case Kind::Metric:
    return "a built-in metric";
  default:
    return "None";
  }
}

bool Wanted::accepts(const Object &object) const {
  if (elements == Class::Anything)
    return true;
  if (!object.is(Object::Kind::Number) || object.rank() < minRank ||
      object.rank() > maxRank)
    return false;
  switch (elements) {
  case Class::Floats:
    return isFloat(object.element) || object.isLiteral;
  case Class::Integers:
    return isInteger(object.element);
  case Class::Bools:
    return object.element == Element::Bool;
  default:
    return true;
  }
}

std::string Wanted::describe() const {
  constexpr StringRef kNouns[] = {"value", "number", "float", "integer",
                                  "bool"};
  StringRef noun = kNouns[static_cast<size_t>(elements)];
  if (maxRank == 0)
    return ("one " + noun).str();
  if (minRank == 0)
    return (noun + "s").str();
  if (minRank == maxRank)
    return llvm::formatv("a {0}-D array of {1}s", minRank, noun);
  if (maxRank < kMaxRank)
    return llvm::formatv("a {0}-D or {1}-D array of {2}s", minRank, maxRank,
                         noun);
  return llvm::formatv("an array of {0}s", noun);
}

std::string suggest(StringRef name, ArrayRef<StringRef> candidates) {
  // Quadratic in the length, and nobody mistypes a name this long.
  constexpr size_t kLongest = 64;
  if (name.size() > kLongest)
    return "";
  StringRef best;
  unsigned limit = (name.size() + 1) / 3 + 1;
  for (StringRef candidate : candidates) {
    unsigned distance = name.edit_distance_insensitive(
        candidate, /*AllowReplacements=*/true, limit);
    if (distance < limit) {
      best = candidate;
      limit = std::max(distance, 1U);
    }
  }
  return best.empty() ? "" : ("; did you mean '" + best + "'?").str();
}

} // namespace trigon::frontend
