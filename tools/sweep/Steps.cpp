//===- Steps.cpp - The compiled steps of a sweep --------------------------===//

#include "trigon/tools/sweep/Steps.h"
#include "trigon/codegen/driver/Errors.h"

using namespace llvm;
using namespace trigon;
using namespace trigon::sweep;

Tensor::Tensor(const TrigonValue &result)
    : owner(result.owner, result.release), tensor(result.tensor) {
  std::copy_n(tensor.shape, tensor.rank, shape.begin());
  strides = {tensor.rank == 2 ? shape[1] : 1, 1};
}

Tensor::Tensor(int64_t number)
    : owner(std::make_shared<int64_t>(number)),
      tensor{owner.get(), {TRIGON_DEVICE_CPU}, 0, {TRIGON_INT, 64, 1}} {}

Tensor::Tensor(std::vector<float> elements, ArrayRef<int64_t> extents) {
  auto held = std::make_shared<std::vector<float>>(std::move(elements));
  owner = held;
  tensor = {held->data(),
            {TRIGON_DEVICE_CPU},
            static_cast<int32_t>(extents.size()),
            {TRIGON_FLOAT, 32, 1}};
  copy(extents, shape.begin());
  strides = {tensor.rank == 2 ? shape[1] : 1, 1};
}

Tensor Tensor::getCorner(int64_t rows, int64_t columns) const {
  Tensor corner = *this;
  corner.shape = {rows, columns};
  return corner;
}

Tensor Tensor::take(ArrayRef<int64_t> rows) const {
  std::vector<float> elements;
  elements.reserve(rows.size() * getColumns());
  for (int64_t row : rows)
    append_range(elements, getRow<float>(row));
  return {std::move(elements),
          {static_cast<int64_t>(rows.size()), getColumns()}};
}

TrigonValue Tensor::toArgument() const {
  TrigonValue value{tensor};
  value.tensor.shape = const_cast<int64_t *>(shape.data());
  value.tensor.strides = const_cast<int64_t *>(strides.data());
  return value;
}

Error Steps::call(StringRef name, ArrayRef<Tensor> arguments,
                  ArrayRef<Tensor *> results) {
  Expected<JitFunction &> function = jit.specialize(name, {});
  if (!function)
    return function.takeError();
  auto inputs = map_to_vector(arguments, std::mem_fn(&Tensor::toArgument));
  SmallVector<TrigonValue> outputs(results.size());
  if (trigon_call(context, function->get(), inputs.data(), outputs.data()))
    return makeError("{0}", trigon_context_error(context));
  for (auto [result, output] : zip_equal(results, outputs))
    *result = Tensor(output);
  return Error::success();
}
