//===- Object.h - What an expression evaluates to ---------------*- C++ -*-===//

#ifndef TRIGON_DIALECT_FRONTEND_OBJECT_H
#define TRIGON_DIALECT_FRONTEND_OBJECT_H

#include "trigon/dialect/frontend/Limits.h"
#include "trigon/dialect/ir/TrigonOps.h"

#include <vector>

namespace trigon::frontend {

enum class Element : uint8_t { F16, BF16, F32, F64, I8, U8, I32, I64, Bool };

inline bool isFloat(Element element) { return element <= Element::F64; }
inline bool isInteger(Element element) {
  return !isFloat(element) && element != Element::Bool;
}
inline bool isUnsigned(Element element) {
  return element == Element::U8 || element == Element::Bool;
}
llvm::StringRef getName(Element element);
/// Also takes `int`.
std::optional<Element> parseElement(llvm::StringRef name);
llvm::ArrayRef<llvm::StringRef> getElementNames();

/// Extents are `index` values. Those that are known to be equal are one value,
/// and a tensor's type is static exactly where they are constants.
using Shape = llvm::SmallVector<mlir::Value, kMaxRank>;

struct Builtin;
struct Closure;

/// Only numbers, graphs and forests exist at run time; all else is resolved
/// while compiling.
struct Object {
  enum class Kind : uint8_t {
    /// An error has been reported.
    Invalid,
    /// A variable that has no value yet, or an argument that was left out.
    Missing,
    None,
    /// A scalar or an array.
    Number,
    /// `element` is the type of its weights, and `bound` its vertices, if
    /// known.
    Graph,
    Forest,
    Tuple,
    Type,
    Function,
    Builtin,
    Metric,
  };

  Object() = default;
  explicit Object(Kind kind) : kind(kind) {}
  /// Lets a function `return emitter.error() << ...`.
  Object(const mlir::InFlightDiagnostic &) {}
  Object(mlir::Value value, Element element,
         llvm::ArrayRef<mlir::Value> shape = {}, mlir::Value bound = {})
      : kind(Kind::Number), element(element), value(value), shape(shape),
        bound(bound) {}

  static Object tuple(std::vector<Object> items);
  static Object type(Element element);
  static Object forest(mlir::Value value);
  static Object graph(mlir::Value value, Element weights,
                      mlir::Value vertices = {});
  /// `value` is an `i64` or an `f64`.
  static Object literal(mlir::Value value);

  explicit operator bool() const { return kind != Kind::Invalid; }
  bool operator==(const Object &) const = default;

  bool is(Kind other) const { return kind == other; }
  bool isAbsent() const { return is(Kind::Missing) || is(Kind::None); }
  bool isHandle() const { return is(Kind::Graph) || is(Kind::Forest); }
  bool existsAtRunTime() const { return is(Kind::Number) || isHandle(); }
  bool isScalar() const { return is(Kind::Number) && shape.empty(); }
  bool isArray() const { return is(Kind::Number) && !shape.empty(); }
  size_t rank() const { return shape.size(); }
  std::optional<int64_t> getConstantInteger() const;
  /// Such as "a 2-D f32 array".
  std::string describe() const;

  Kind kind = Kind::Invalid;
  Element element = Element::Bool;
  /// A scalar that comes from literals alone, and takes the type of whatever it
  /// meets. Until then it is held in 64 bits.
  bool isLiteral = false;
  mlir::Value value;
  Shape shape;
  /// If set, every element is at least 0 and less than this extent, and so
  /// needs no check as an index into it.
  mlir::Value bound;
  std::vector<Object> items;
  const Closure *closure = nullptr;
  const Builtin *builtin = nullptr;
  Metric metric = Metric::Custom;
};

/// What an operand has to be, as in `Wanted::integers().rank(1)`.
struct Wanted {
  enum class Class : uint8_t { Anything, Numbers, Floats, Integers, Bools };

  static Wanted anything() { return {Class::Anything}; }
  static Wanted numbers() { return {Class::Numbers}; }
  static Wanted floats() { return {Class::Floats}; }
  static Wanted integers() { return {Class::Integers}; }
  static Wanted bools() { return {Class::Bools}; }
  Wanted rank(size_t low, size_t high) const { return {elements, low, high}; }
  Wanted rank(size_t exactly) const { return rank(exactly, exactly); }
  Wanted scalar() const { return rank(0); }
  Wanted array() const { return rank(1, kMaxRank); }

  bool accepts(const Object &object) const;
  std::string describe() const;

  Class elements;
  size_t minRank = 0, maxRank = kMaxRank;
};

/// "; did you mean 'x'?" for the nearest candidate, or nothing if none is near.
std::string suggest(llvm::StringRef name,
                    llvm::ArrayRef<llvm::StringRef> candidates);

} // namespace trigon::frontend

#endif // TRIGON_DIALECT_FRONTEND_OBJECT_H
