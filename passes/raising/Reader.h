//===- Reader.h - The host's tensors, element by element --------*- C++ -*-===//

#ifndef TRIGON_PASSES_RAISING_READER_H
#define TRIGON_PASSES_RAISING_READER_H

#include "trigon/passes/raising/Raising.h"

#include <map>

namespace trigon::raising {

class Reader;

/// How an op of the host computes an element of each of its results.
struct Producer {
  enum Kind : uint8_t {
    /// It moves elements, or repeats one.
    View,
    /// It scales, squares or converts, or compares integers.
    Light,
    Elementwise,
    Sum,
    /// Any other reduction, which may be a selection.
    Fold,
  };

  Kind kind;
  std::function<Values(Reader &, mlir::ValueRange at)> element;
};

/// Nothing if the op is unknown or malformed, or has types that Trigon lacks.
std::optional<Producer> findProducer(mlir::Operation *op);
std::optional<Producer> findUpstreamProducer(mlir::Operation *op);
std::optional<Producer> findStableHloProducer(mlir::Operation *op);

/// The op's name; for a StableHLO composite, that of what it stands for.
llvm::StringRef getForeignName(mlir::Operation *op);
/// An attribute, whether or not the op's dialect is loaded.
mlir::Attribute getForeignAttr(mlir::Operation *op, llvm::StringRef name);
std::optional<int64_t> getForeignInteger(mlir::Operation *op,
                                         llvm::StringRef name);
std::optional<llvm::SmallVector<int64_t>> getForeignList(mlir::Operation *op,
                                                         llvm::StringRef name);
std::string printForeignAttr(mlir::Operation *op, llvm::StringRef name);
/// The list `name = [...]` in a printed attribute; empty if it has none.
llvm::SmallVector<int64_t> readField(llvm::StringRef text,
                                     const std::string &name);
/// Whether all its operands and results are arrays of known shapes.
bool hasStaticArrays(mlir::Operation *op);
/// Whether `region` is scalar StableHLO from `arguments` to `results`.
bool isScalarRegion(mlir::Region &region, mlir::TypeRange arguments,
                    mlir::TypeRange results);

bool isOrdering(mlir::Operation *op);
/// Raises a sort or a top-k. Each of `replaced` gets one of the `arrays`.
mlir::LogicalResult raiseOrdering(Reader &reader, mlir::Operation *op,
                                  Values &replaced, Values &arrays);
/// Raises StableHLO's sum of rows by label; null if `op` is none.
mlir::Value raiseScatter(Reader &reader, mlir::Operation *op);
/// Replaces a `stablehlo.while` by an `scf.while`, if it is well formed.
mlir::LogicalResult convertWhile(mlir::Operation *op);

/// The extent of `array`, from the arrays that it is computed from if need be.
mlir::Value resolveExtent(ArrayBuilder &b, mlir::Value array, int64_t axis);

/// Spells out an element as scalar code, through the ops that compute it.
class Reader {
public:
  /// With `opens`, it reads through the arithmetic and the sums of `block`.
  Reader(Attempt &attempt, mlir::Block *block, bool opens);

  mlir::Value read(mlir::Value array, mlir::ValueRange at);
  /// Equal extents are one value.
  mlir::Value extent(mlir::Value array, int64_t axis);
  Values extents(mlir::Value array);
  /// Has the host check that two extents agree.
  void equate(mlir::Value one, mlir::Value other);
  /// The lifted array of `element`, shaped like `model`.
  mlir::Value
  tabulate(mlir::Value model,
           llvm::function_ref<mlir::Value(mlir::ValueRange)> element);
  /// Runs a region of tensors of rank 0 on scalars.
  Values call(mlir::Region &region, mlir::ValueRange arguments);

  using Turn = llvm::function_ref<Values(mlir::ValueRange indices,
                                         mlir::ValueRange carried)>;
  /// Loops over `extents`. If `joined` is an array that was joined along the
  /// one extent, each of its parts gets a loop of its own.
  Values reduce(Producer::Kind kind, mlir::ValueRange extents,
                mlir::ValueRange initial, Turn turn, mlir::Value joined = {});
  /// The first and the last value that `index` is known to take.
  std::optional<std::pair<int64_t, int64_t>> getRange(mlir::Value index) const;

  Attempt &attempt;
  /// At the end of the attempt's block, and inside the map that is being built.
  ArrayBuilder host, b;
  const mlir::Value zero, one;
  /// Arrays that stand for the host's.
  mlir::IRMapping substitutes;

private:
  bool looksThrough(mlir::Operation *op, Producer::Kind kind) const;
  Values loop(mlir::Value extent, mlir::ValueRange initial,
              llvm::function_ref<Values(mlir::Value, mlir::ValueRange)> turn);

  mlir::Block *block;
  bool opens, isInSum = false;
  /// It bounds the growth of the code, and the depth of the recursion.
  int opsLeft = 256;
  /// The scalars of the regions that are being called.
  llvm::DenseMap<mlir::Value, mlir::Value> scalars;
  Values knownExtents;
  std::map<std::vector<const void *>, Values> known;
  llvm::DenseMap<mlir::Value, std::pair<int64_t, int64_t>> ranges;
};

/// An element of the arrays `parts`, joined along `axis`.
mlir::Value readJoined(Reader &reader, mlir::ValueRange parts, int64_t axis,
                       mlir::ValueRange at);
/// The place in the shape `to` of the element at `at` in the shape `from`.
Values reshapeIndices(Reader &reader, mlir::ValueRange at,
                      mlir::ValueRange from, mlir::ValueRange to);

/// How many axes of `array` can be longer than 1.
size_t countAxes(mlir::Value array);

} // namespace trigon::raising

#endif // TRIGON_PASSES_RAISING_READER_H
