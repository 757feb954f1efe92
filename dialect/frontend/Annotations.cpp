//===- Annotations.cpp - Matching values with their annotations -----------===//

#include "trigon/dialect/frontend/Annotations.h"

#include "trigon/dialect/frontend/Builtins.h"

#include "mlir/Dialect/Utils/StaticValueUtils.h"

using namespace mlir;

namespace trigon::frontend {

static std::optional<Element> resolveWeights(Emitter &ir, Location at,
                                             const ast::Type &type) {
  std::optional<Element> weights =
      parseElement(type.extents.empty() ? "f32" : type.extents.front()->text);
  if (type.extents.size() <= 1 &&
      (weights == Element::F32 || weights == Element::F64 ||
       weights == Element::I64))
    return weights;
  ir.error(at) << "expected graph, graph[f64] or graph[i64], but found '"
               << type.spelling << "'";
  return std::nullopt;
}

std::optional<Element> resolveElement(Emitter &ir, Location at,
                                      const ast::Type &type) {
  if (type.isGraph())
    return resolveWeights(ir, at, type);
  std::optional<Element> element = parseElement(type.element);
  // A forest has no elements, so any type serves.
  if (type.isForest() && type.extents.empty())
    return Element::F32;
  if (!element)
    ir.error(at) << "expected an element type (f16, bf16, f32, f64, i8, u8, "
                    "i32, i64, int or bool), but found '"
                 << type.element << "'";
  return element;
}

Object Bindings::match(const ast::Type &type, Object object,
                       const Twine &role) {
  auto mismatch = [&](const Twine &remark = "") -> Object {
    return ir.error() << "expected " << type.spelling << " for " << role
                      << remark << ", but got " << object.describe();
  };
  if (type.isTuple()) {
    if (!object.is(Object::Kind::Tuple) ||
        object.items.size() != type.items.size())
      return mismatch();
    for (auto [i, item] : llvm::enumerate(object.items))
      item = match(type.items[i], item, "item " + Twine(i) + " of " + role);
    return object;
  }

  std::optional<Element> element;
  if (!type.isVariable() && !(element = resolveElement(ir, ir.location, type)))
    return {};
  if (type.isForest())
    return object.is(Object::Kind::Forest) ? object : mismatch();
  if (type.isGraph())
    return object.is(Object::Kind::Graph) && object.element == element
               ? object
               : mismatch();
  if (!object.is(Object::Kind::Number) || object.rank() != type.extents.size())
    return mismatch();
  if (!element)
    element =
        types.insert({type.element, settle(ir, object).element}).first->second;
  if (canAdopt(object, *element))
    object = adopt(ir, object, *element);
  if (object.element != *element || object.isLiteral)
    return type.isVariable() ? mismatch(", where " + type.element + " is " +
                                        getName(*element))
                             : mismatch();
  for (auto [axis, extent] : llvm::enumerate(object.shape))
    matchExtent(*type.extents[axis], extent,
                ("axis " + Twine(axis) + " of " + role).str());
  return object;
}

void Bindings::matchExtent(const ast::Expr &wanted, Value &extent,
                           const std::string &place) {
  if (wanted.kind == ast::Expr::Kind::Integer) {
    ir.checkShape(ir.equal(extent, wanted.integer),
                  "expected size " + Twine(wanted.integer) + " for " + place +
                      ", but got {}",
                  extent);
    return;
  }
  auto [entry, isNew] = dimensions.insert({wanted.text, {extent, place}});
  if (isNew)
    return;
  Dimension &known = entry->second;
  std::string source = known.origin.empty() ? "" : " from " + known.origin;
  Value agree = ir.checkShape(ir.equal(known.extent, extent),
                              wanted.text + " is {}" + source + ", but " +
                                  place + " has size {}",
                              {known.extent, extent});
  // From here on the two are one value, unless that would change a type.
  if (isTrue(agree) && !known.origin.empty() && !getConstantIntValue(extent) &&
      !getConstantIntValue(known.extent))
    extent = known.extent;
}

void Bindings::bindSize(StringRef name, const Object &size) {
  dimensions[name].extent = ir.toIndex(convert(ir, size, Element::I64).value);
}

void Bindings::define(Scope &scope) const {
  for (auto [name, element] : types)
    scope[name] = {Object::type(element)};
  for (const auto &[name, dimension] : dimensions)
    scope[name] = {{ir.fromIndex(dimension.extent), Element::I64}};
}

} // namespace trigon::frontend
