//===- Steps.h - The compiled steps of a sweep ------------------*- C++ -*-===//

#ifndef TRIGON_TOOLS_SWEEP_STEPS_H
#define TRIGON_TOOLS_SWEEP_STEPS_H

#include "trigon/codegen/driver/Jit.h"

namespace trigon::sweep {

/// A scalar, a vector or a matrix on the host, whose copies share its memory.
class Tensor {
public:
  Tensor() = default;
  /// Takes over a result.
  explicit Tensor(const TrigonValue &result);
  Tensor(int64_t number);
  Tensor(std::vector<float> elements, llvm::ArrayRef<int64_t> shape);

  explicit operator bool() const { return owner != nullptr; }
  int64_t getRows() const { return shape[0]; }
  int64_t getColumns() const { return shape[1]; }
  /// The elements of a vector, of a row of a matrix, or a scalar's one.
  template <typename T>
  llvm::ArrayRef<T> getRow(int64_t row = 0) const {
    return {static_cast<const T *>(tensor.data) + row * strides[0],
            static_cast<size_t>(tensor.rank ? shape[tensor.rank - 1] : 1)};
  }

  /// The first rows and columns of a matrix.
  Tensor getCorner(int64_t rows, int64_t columns) const;
  /// A contiguous copy of some rows of a matrix.
  Tensor take(llvm::ArrayRef<int64_t> rows) const;
  /// It points into this object.
  TrigonValue toArgument() const;

private:
  std::shared_ptr<void> owner;
  TrigonTensor tensor = {};
  std::array<int64_t, 2> shape = {}, strides = {};
};

/// The functions of the standard program `cluster`.
class Steps {
public:
  Steps(Jit &jit, TrigonContext *context) : jit(jit), context(context) {}

  /// Sets `results`, which are as many as the function has.
  llvm::Error call(llvm::StringRef name, llvm::ArrayRef<Tensor> arguments,
                   llvm::ArrayRef<Tensor *> results);

private:
  Jit &jit;
  TrigonContext *context;
};

/// The coordinates of `points` along their first `count` principal directions.
llvm::Expected<Tensor> findComponents(Steps &steps, const Tensor &points,
                                      int64_t count);

/// Joins the two clusters that add least to the inertia (Ward, 1963), until
/// there are `k`, and gives their centres. `labels` tells their sizes.
Tensor mergeCenters(const Tensor &centers, llvm::ArrayRef<int64_t> labels,
                    int64_t k);

} // namespace trigon::sweep

#endif // TRIGON_TOOLS_SWEEP_STEPS_H
