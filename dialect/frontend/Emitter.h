//===- Emitter.h - The front end's vocabulary of IR -------------*- C++ -*-===//
//
// Code is only ever appended, and a region is filled before its op is made.
// Scalar arithmetic is folded and numbered as it is emitted, which is how two
// computations of one extent come to be one value.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_DIALECT_FRONTEND_EMITTER_H
#define TRIGON_DIALECT_FRONTEND_EMITTER_H

#include "trigon/dialect/frontend/Object.h"

#include "llvm/ADT/DenseSet.h"

#include <memory>

namespace trigon::frontend {

using BlockPtr = std::unique_ptr<mlir::Block>;

/// An integer value, or a number that takes the other operand's type.
struct Term {
  Term(mlir::Value value) : value(value) {}
  Term(int64_t number) : number(number) {}
  Term(int number) : number(number) {}

  mlir::Value value;
  int64_t number = 0;
};

class Emitter {
public:
  Emitter(mlir::Block &entry, mlir::Location location);

  /// The source position of what is being emitted.
  mlir::Location location;
  /// The calls that are being inlined, outermost first.
  llvm::SmallVector<mlir::Location> callSites;
  /// Counts against kMaxInlinedSize.
  size_t size = 0;

  // Errors. Only the first is reported, and it is safe to emit on after one.

  mlir::InFlightDiagnostic error() { return error(location); }
  mlir::InFlightDiagnostic error(mlir::Location at);
  bool hasFailed() const { return failed; }
  /// Reports, unless `object` is as wanted, that `role` has to be.
  bool expect(const Object &object, Wanted wanted, const llvm::Twine &role);
  /// Reports, inside a metric, that `what` needs memory.
  bool expectHost(const llvm::Twine &what);

  /// Fails the call unless `condition` holds, and the compilation if it is sure
  /// to. Returns what the code after it may assume: `condition` where execution
  /// goes on after a fault, and else true.
  mlir::Value check(mlir::Value condition, const llvm::Twine &message,
                    mlir::ValueRange values = {});
  /// The same, always at run time.
  mlir::Value checkAtRunTime(mlir::Value condition, const llvm::Twine &message,
                             mlir::ValueRange values = {});
  /// The same, and a constant failure is an error even where it may not run.
  mlir::Value checkShape(mlir::Value condition, const llvm::Twine &message,
                         mlir::ValueRange values);

  // Blocks.

  enum class Nesting : uint8_t { ControlFlow, Kernel, Metric };
  BlockPtr makeBlock(mlir::TypeRange arguments = {});
  void inside(mlir::Block &block, Nesting nesting,
              llvm::function_ref<void()> emit);
  bool inMetric() const { return levels.back().inMetric; }
  /// Whether `value` can be used by the code that is being emitted.
  bool isVisible(mlir::Value value) const;

  // Operations.

  template <typename Op, typename... Arguments>
  Op create(Arguments &&...arguments) {
    ++size;
    builder.setInsertionPointToEnd(levels.back().block);
    return Op::create(builder, location, std::forward<Arguments>(arguments)...);
  }
  template <typename Op, typename... Blocks>
  Op createAround(mlir::TypeRange results, mlir::ValueRange operands,
                  Blocks... blocks) {
    mlir::OperationState state(location, Op::getOperationName(), operands,
                               results);
    (state.addRegion()->push_back(blocks.release()), ...);
    builder.setInsertionPointToEnd(levels.back().block);
    return llvm::cast<Op>(builder.create(state));
  }
  /// A scalar op that is safe to run anywhere, on any operands.
  template <typename Op, typename... Arguments>
  mlir::Value pure(Arguments &&...arguments) {
    return simplify(create<Op>(std::forward<Arguments>(arguments)...));
  }

  mlir::MLIRContext *getContext() const { return builder.getContext(); }
  mlir::Type getType(Element element);
  mlir::Value constant(mlir::TypedAttr value);
  /// `number` in any integer or float type, wrapped or rounded.
  mlir::Value constant(mlir::Type type, int64_t number);
  mlir::Value real(mlir::Type type, double number);
  mlir::Value index(int64_t number) {
    return constant(builder.getIndexType(), number);
  }
  mlir::Value i64(int64_t number) {
    return constant(builder.getI64Type(), number);
  }
  mlir::Value boolean(bool truth) {
    return constant(builder.getI1Type(), truth);
  }

  // Signed arithmetic on integers and indices.

  mlir::Value add(Term a, Term b) { return binary<mlir::arith::AddIOp>(a, b); }
  mlir::Value sub(Term a, Term b) { return binary<mlir::arith::SubIOp>(a, b); }
  mlir::Value mul(Term a, Term b) { return binary<mlir::arith::MulIOp>(a, b); }
  mlir::Value min(Term a, Term b) { return binary<mlir::arith::MinSIOp>(a, b); }
  mlir::Value max(Term a, Term b) { return binary<mlir::arith::MaxSIOp>(a, b); }
  mlir::Value both(Term a, Term b) { return binary<mlir::arith::AndIOp>(a, b); }
  mlir::Value either(Term a, Term b) {
    return binary<mlir::arith::OrIOp>(a, b);
  }
  mlir::Value invert(Term a) { return binary<mlir::arith::XOrIOp>(a, -1); }
  /// Unsigned; a divisor of 0 counts as 1.
  mlir::Value quotient(Term a, Term b);
  mlir::Value remainder(Term a, Term b);
  mlir::Value compare(mlir::arith::CmpIPredicate predicate, Term a, Term b);
  mlir::Value equal(Term a, Term b) {
    return compare(mlir::arith::CmpIPredicate::eq, a, b);
  }
  mlir::Value less(Term a, Term b) {
    return compare(mlir::arith::CmpIPredicate::slt, a, b);
  }
  mlir::Value atMost(Term a, Term b) {
    return compare(mlir::arith::CmpIPredicate::sle, a, b);
  }
  /// 0 <= a < extent.
  mlir::Value inRange(Term a, Term extent) {
    return compare(mlir::arith::CmpIPredicate::ult, a, extent);
  }
  mlir::Value select(mlir::Value condition, Term a, Term b);
  template <typename Op>
  mlir::Value binary(Term a, Term b) {
    auto [left, right] = resolve(a, b);
    return pure<Op>(left, right);
  }

  /// Between `i64` and `index`. Only what is not negative is made an `i64`.
  mlir::Value toIndex(mlir::Value integer);
  mlir::Value fromIndex(mlir::Value index);
  /// An `i64` as an extent, a negative one being 0.
  mlir::Value toExtent(mlir::Value integer);

  // Scalar control flow and arrays.

  /// Runs `then` only under `condition`.
  mlir::Value guarded(mlir::Value condition,
                      llvm::function_ref<mlir::Value()> then,
                      mlir::Value otherwise);
  using Values = llvm::SmallVector<mlir::Value>;
  Values
  repeatWhile(mlir::ValueRange start,
              llvm::function_ref<mlir::Value(mlir::ValueRange)> condition,
              llvm::function_ref<Values(mlir::ValueRange)> step);

  using IndexedFn = llvm::function_ref<mlir::Value(mlir::ValueRange)>;
  /// A null extent is dynamic.
  mlir::RankedTensorType getTensorType(llvm::ArrayRef<mlir::Value> shape,
                                       Element element);
  mlir::Value empty(llvm::ArrayRef<mlir::Value> shape, Element element);
  mlir::Value empty(llvm::ArrayRef<mlir::Value> shape,
                    mlir::RankedTensorType type);
  /// An extent that is known only once `tensor` has been computed.
  mlir::Value measure(mlir::Value tensor, int64_t axis) {
    return pure<mlir::tensor::DimOp>(tensor, index(axis));
  }
  mlir::Value mapInto(mlir::Value empty, IndexedFn element);
  /// With no extents, these three work on scalars and emit no region.
  Object map(llvm::ArrayRef<mlir::Value> shape, Element element,
             IndexedFn body);
  mlir::Value read(const Object &array, mlir::ValueRange indices);
  /// Calls `checks` with each element of `array`.
  void forEach(const Object &array,
               llvm::function_ref<void(mlir::Value)> checks);
  void forAll(llvm::ArrayRef<mlir::Value> shape,
              llvm::function_ref<void(mlir::ValueRange)> checks);

private:
  struct SameComputation : llvm::DenseMapInfo<mlir::Operation *> {
    static unsigned getHashValue(const mlir::Operation *op);
    static bool isEqual(const mlir::Operation *a, const mlir::Operation *b);
  };
  /// A block that is being filled.
  struct Level {
    mlir::Block *block;
    Nesting nesting;
    bool onHost, inMetric;
    llvm::DenseSet<mlir::Operation *, SameComputation> computed;
  };

  std::pair<mlir::Value, mlir::Value> resolve(Term a, Term b);
  mlir::Value simplify(mlir::Operation *op);
  Level &getHostLevel();
  bool isOnHost(mlir::ValueRange values) const;

  mlir::OpBuilder builder;
  std::vector<Level> levels;
  llvm::DenseMap<mlir::Attribute, mlir::Value> constants;
  bool failed = false;
};

bool isTrue(mlir::Value condition);
bool isFalse(mlir::Value condition);

} // namespace trigon::frontend

#endif // TRIGON_DIALECT_FRONTEND_EMITTER_H
