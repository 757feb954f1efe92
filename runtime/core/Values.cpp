//===- Values.cpp - Between a caller's tensors and a frame ----------------===//

#include "trigon/runtime/core/Values.h"

#include <algorithm>
#include <bit>
#include <cstring>

namespace trigon::runtime {

static std::span<const int64_t> shapeOf(const TrigonTensor &tensor) {
  return {tensor.shape, static_cast<size_t>(tensor.rank)};
}

static char *dataOf(const TrigonTensor &tensor) {
  return static_cast<char *>(tensor.data) + tensor.byteOffset;
}

static std::string describe(const TrigonTensor &tensor) {
  ValueType type{
      "", {tensor.element.code, tensor.element.bits}, tensor.rank > 0};
  type.isGraph =
      tensor.element.code == TRIGON_HANDLE && type.element != forestHandle;
  for (int64_t extent : shapeOf(tensor))
    type.shape.push_back({extent, std::to_string(extent)});
  return type.spelling();
}

void checkArgument(const Signature &signature, const ValueType &parameter,
                   const TrigonTensor &tensor) {
  auto refuse = [&](const auto &...parts) {
    fail(TRIGON_INVALID_ARGUMENT, "argument '", parameter.name, "' of '",
         signature.name, "' ", parts...);
  };
  if (tensor.rank < 0 || (tensor.rank > 0 && !tensor.shape))
    refuse("has no valid shape");
  if (tensor.element.lanes != 1)
    refuse("has elements of ", tensor.element.lanes, " lanes, not 1");

  auto mismatch = [&](const char *what) {
    refuse("has the wrong ", what, ": expected ", parameter.spelling(),
           ", got ", describe(tensor));
  };
  std::span<const int64_t> shape = shapeOf(tensor);
  ElementType element{tensor.element.code, tensor.element.bits};
  if (parameter.isGraph !=
      (element.code == TRIGON_HANDLE && element != forestHandle))
    mismatch("type");
  if (!parameter.isGraph && parameter.element != element)
    mismatch("element type");
  if (shape.size() != parameter.shape.size())
    mismatch("rank");
  for (size_t axis = 0; axis < shape.size(); ++axis)
    if (shape[axis] < 0 ||
        parameter.shape[axis].fixed.value_or(shape[axis]) != shape[axis])
      mismatch("shape");
  if (!tensor.data && std::ranges::count(shape, 0) == 0)
    refuse("has no data");

  if (tensor.device.type == TRIGON_DEVICE_CPU)
    return;
  if (tensor.device.type != TRIGON_DEVICE_CUDA)
    refuse("is on an unsupported device (DLPack type ", tensor.device.type,
           ")");
  if (!parameter.isArray)
    refuse("is a scalar, so it must be in host memory");
  if (signature.target != TargetKind::Cuda)
    refuse("is in GPU memory, which only the 'cuda' target can use");
}

static bool isRowMajor(const TrigonTensor &tensor) {
  int64_t expected = 1;
  for (int32_t axis = tensor.rank; tensor.strides && axis-- > 0;) {
    if (tensor.shape[axis] != 1 && tensor.strides[axis] != expected)
      return false;
    expected *= tensor.shape[axis];
  }
  return true;
}

/// Copies the elements from `axis` on in row-major order, and returns the end
/// of the copy.
template <int64_t ElementBytes>
static char *gather(char *to, const char *from, const TrigonTensor &tensor,
                    int32_t axis = 0) {
  int64_t extent = tensor.shape[axis];
  int64_t step = tensor.strides[axis] * ElementBytes;
  if (axis + 1 < tensor.rank) {
    for (int64_t index = 0; index < extent; ++index)
      to = gather<ElementBytes>(to, from + (index * step), tensor, axis + 1);
    return to;
  }
  if (step == ElementBytes)
    return std::copy_n(from, extent * ElementBytes, to);
  for (int64_t index = 0; index < extent; ++index, to += ElementBytes)
    std::memcpy(to, from + (index * step), ElementBytes);
  return to;
}

/// A row-major copy, in host memory, of a tensor that is not empty.
static Buffer packOnHost(TrigonContext &context, const TrigonTensor &tensor,
                         size_t bytes) {
  int64_t elementBytes = tensor.element.bits / 8;
  bool rowMajor = isRowMajor(tensor);
  Buffer packed = context.hostPool->allocate(bytes);
  char *to = static_cast<char *>(packed.address());
  const char *from = dataOf(tensor);

  Buffer downloaded;
  if (tensor.device.type == TRIGON_DEVICE_CUDA) {
    int64_t lowest = 0;
    size_t spanned = rowMajor ? bytes : elementBytes;
    for (int32_t axis = 0; !rowMajor && axis < tensor.rank; ++axis) {
      int64_t reach =
          (tensor.shape[axis] - 1) * tensor.strides[axis] * elementBytes;
      lowest += std::min<int64_t>(reach, 0);
      spanned += std::abs(reach);
    }
    downloaded = context.hostPool->allocate(spanned);
    context.call->place.device->download(downloaded.address(), from + lowest,
                                         spanned);
    from = static_cast<char *>(downloaded.address()) - lowest;
  }

  constexpr std::array byWidth{gather<1>, gather<2>, gather<4>, gather<8>};
  if (rowMajor)
    std::memcpy(to, from, bytes);
  else
    byWidth[std::countr_zero<uint64_t>(elementBytes)](to, from, tensor, 0);
  return packed;
}

static void *placeArray(TrigonContext &context, const TrigonTensor &tensor,
                        size_t elementBytes, bool mayBorrow) {
  Call &call = *context.call;
  auto keep = [&](Buffer buffer) {
    return call.staged.emplace_back(std::move(buffer)).address();
  };
  size_t bytes = arrayBytes(elementBytes, shapeOf(tensor));
  if (bytes == 0)
    return keep(call.place.pool->allocate(0));

  Device *device = call.place.device.get();
  bool onDevice = tensor.device.type == TRIGON_DEVICE_CUDA;
  char *data = dataOf(tensor);
  bool aligned = reinterpret_cast<uintptr_t>(data) % elementBytes == 0;
  bool fits = isRowMajor(tensor) && aligned && onDevice == (device != nullptr);
  if (fits && mayBorrow)
    return data;
  if (!device)
    return keep(packOnHost(context, tensor, bytes));

  void *copy = keep(call.place.pool->allocate(bytes));
  if (fits) {
    device->copy(copy, data, bytes);
    return copy;
  }
  Buffer packed;
  if (onDevice || !isRowMajor(tensor))
    packed = packOnHost(context, tensor, bytes);
  device->upload(copy, packed.address() ? packed.address() : data, bytes);
  return copy;
}

void passArgument(TrigonContext &context, const ValueType &parameter,
                  const TrigonTensor &tensor, bool mayBorrow, int64_t *words) {
  if (parameter.isGraph) {
    words[0] = passGraph(context, parameter, tensor);
  } else if (parameter.element == forestHandle) {
    words[0] = passForest(context, tensor);
  } else if (parameter.isArray) {
    words[0] = std::bit_cast<int64_t>(
        placeArray(context, tensor, parameter.element.bytes(), mayBorrow));
    std::ranges::copy(shapeOf(tensor), words + 1);
  } else if (parameter.element.code == TRIGON_BOOL) {
    *reinterpret_cast<bool *>(words) = *dataOf(tensor) != 0;
  } else {
    std::memcpy(words, dataOf(tensor), parameter.element.bytes());
  }
}

Result::Result(TrigonContext &context, const ValueType &type,
               const int64_t *words, bool stayOnDevice)
    : shape(words + 1, words + type.words()) {
  tensor.device = {TRIGON_DEVICE_CPU, 0};
  tensor.rank = static_cast<int32_t>(shape.size());
  tensor.element = {type.element.code, type.element.bits, 1};
  tensor.shape = shape.data();
  if (!type.isArray) {
    scalar = words[0];
    tensor.data = &scalar;
    return;
  }

  Call &call = *context.call;
  Device *device = call.place.device.get();
  void *array = std::bit_cast<void *>(words[0]);
  size_t bytes = arrayBytes(type.element.bytes(), shape);
  if (device && !stayOnDevice) {
    buffer = context.hostPool->allocate(bytes);
    device->download(buffer.address(), array, bytes);
  } else if (CountedArray *owned = call.find(array)) {
    // A second result with this address will not find it, and so is copied.
    buffer = std::move(owned->buffer);
  } else {
    buffer = call.place.pool->allocate(bytes);
    if (device)
      device->copy(buffer.address(), array, bytes);
    else if (bytes != 0)
      std::memcpy(buffer.address(), array, bytes);
  }
  if (device && stayOnDevice)
    tensor.device = {TRIGON_DEVICE_CUDA, device->ordinal()};
  tensor.data = buffer.address();
}

TrigonValue Result::publish(std::unique_ptr<Result> result) {
  TrigonTensor tensor = result->tensor;
  return {tensor, result.release(),
          [](void *owner) { delete static_cast<Result *>(owner); }};
}

} // namespace trigon::runtime
