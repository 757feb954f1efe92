//===- Builtins.cpp - Finding built-ins and reading their arguments -------===//

#include "trigon/dialect/frontend/Builtins.h"

#include "llvm/Support/SaveAndRestore.h"

#include <cmath>

using namespace mlir;

namespace trigon::frontend {

std::string Call::describe(size_t i) const {
  return ("'" + arguments[i].name + "' of " + name).str();
}

bool Call::expect(size_t i, Wanted wanted) const {
  llvm::SaveAndRestore here(ir.location, arguments[i].location);
  return ir.expect(arguments[i].value, wanted, describe(i));
}

Value Call::getInteger(size_t i) const {
  if (!expect(i, Wanted::integers().scalar()))
    return {};
  return convert(ir, arguments[i].value, Element::I64).value;
}

std::optional<size_t> Call::getAxis(size_t i, size_t rank) const {
  auto axes = static_cast<int64_t>(rank);
  std::optional<int64_t> axis =
      has(i) ? arguments[i].value.getConstantInteger() : -1;
  if (axis && *axis >= -axes && *axis < axes)
    return *axis < 0 ? *axis + axes : *axis;
  ir.error(arguments[i].location)
      << "expected a constant from " << -axes << " to " << axes - 1 << " for "
      << describe(i);
  return std::nullopt;
}

Object Call::getAs(size_t i, Element element) const {
  if (!expect(i, Wanted::numbers()))
    return {};
  llvm::SaveAndRestore here(ir.location, arguments[i].location);
  const Object &given = arguments[i].value;
  if (canAdopt(given, element))
    return adopt(ir, given, element);
  if (given.element == element)
    return given;
  return ir.error() << "expected " << getName(element) << " for " << describe(i)
                    << ", but got " << given.describe()
                    << "; convert it, as in " << getName(element) << "(x)";
}

static auto getFunctions() {
  return llvm::concat<const Builtin>(getArrayBuiltins(), getForestBuiltins(),
                                     getGraphBuiltins(), getReductionBuiltins(),
                                     getSearchBuiltins());
}

/// The metrics with a name in the language lie between these two.
static auto getMetrics() {
  return llvm::enum_seq_inclusive(Metric::L2, Metric::Haversine,
                                  llvm::force_iteration_on_noniterable_enum);
}

Object lookUpBuiltin(Emitter &ir, StringRef name) {
  if (std::optional<Element> element = parseElement(name))
    return Object::type(*element);
  if (name == "inf" || name == "nan")
    return Object::literal(
        ir.real(ir.getType(Element::F64), name == "inf" ? INFINITY : NAN));
  for (const Builtin &builtin : getFunctions()) {
    if (builtin.name == name) {
      Object function(Object::Kind::Builtin);
      function.builtin = &builtin;
      return function;
    }
  }
  for (Metric metric : getMetrics()) {
    if (stringifyEnum(metric) == name) {
      Object object(Object::Kind::Metric);
      object.metric = metric;
      return object;
    }
  }
  return Object(Object::Kind::Missing);
}

std::vector<StringRef> getBuiltinNames() {
  std::vector<StringRef> names = getElementNames().vec();
  for (const Builtin &builtin : getFunctions())
    names.push_back(builtin.name);
  for (Metric metric : getMetrics())
    names.push_back(stringifyEnum(metric));
  return names;
}

} // namespace trigon::frontend
