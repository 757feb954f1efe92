//===- CudaDevice.cpp - An NVIDIA GPU, through its driver -----------------===//

#include "trigon/runtime/core/CudaDriver.h"
#include "trigon/runtime/core/Device.h"
#include "trigon/runtime/core/Failure.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cstring>
#include <dlfcn.h>
#include <list>

namespace trigon::runtime {

using namespace cuda;

static constexpr const char *updateDriver =
    "; install release 525 or later of it, or use the 'cpu' target";

static std::string explain(const Driver &driver, Result result) {
  const char *text = nullptr;
  driver.cuGetErrorString(result, &text);
  return concat(text ? text : "unknown error", " (CUDA error ", result, ")");
}

static Driver loadDriver() {
  void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
  if (!library)
    fail(TRIGON_DEVICE_ERROR, "the 'cuda' target needs NVIDIA's driver (",
         dlerror(),
         "); install it, or use 'cuda-sim', which runs the same kernels "
         "without a GPU");
  Driver driver;
#define TRIGON_LOAD(name, ...)                                                 \
  driver.name =                                                                \
      reinterpret_cast<decltype(driver.name)>(dlsym(library, #name));          \
  if (!driver.name)                                                            \
    fail(TRIGON_DEVICE_ERROR,                                                  \
         "the NVIDIA driver is too old: it "                                   \
         "lacks " #name,                                                       \
         updateDriver);
  TRIGON_CUDA_FUNCTIONS(TRIGON_LOAD)
#undef TRIGON_LOAD

  int version = 0;
  if (Result result = driver.cuDriverGetVersion(&version))
    fail(TRIGON_DEVICE_ERROR,
         "cannot query the NVIDIA driver: ", explain(driver, result));
  if (version < oldestDriver)
    fail(TRIGON_DEVICE_ERROR, "the NVIDIA driver is too old: it supports CUDA ",
         version / 1000, ".", version % 1000 / 10, ", and Trigon needs ",
         oldestDriver / 1000, ".0", updateDriver);
  if (Result result = driver.cuInit(0))
    fail(TRIGON_DEVICE_ERROR, "cannot start CUDA: ", explain(driver, result),
         "; check nvidia-smi and CUDA_VISIBLE_DEVICES, and that this is no "
         "forked child of a process that has used CUDA");
  return driver;
}

/// A load that fails is tried again by the next call.
static const Driver &driver() {
  static const Driver loaded = loadDriver();
  return loaded;
}

template <typename... Parts>
static void check(Result result, const Parts &...action) {
  if (result != success)
    fail(TRIGON_DEVICE_ERROR, "cannot ", action..., ": ",
         explain(driver(), result));
}

static Address addressOf(const void *pointer) {
  return std::bit_cast<Address>(pointer);
}

namespace {
/// Makes a context current, and leaves the caller's as it was.
class Current {
public:
  explicit Current(Handle context) : pushed(true) {
    check(driver().cuCtxPushCurrent_v2(context), "use the GPU's context");
  }
  /// For cleaning up. A context that cannot be used has lost all that it held.
  Current(Handle context, std::nothrow_t)
      : pushed(driver().cuCtxPushCurrent_v2(context) == success) {}
  ~Current() {
    Handle popped;
    if (pushed)
      driver().cuCtxPopCurrent_v2(&popped);
  }

private:
  bool pushed;
};

class CudaDevice final : public Device {
public:
  /// Uses the primary context, as PyTorch and CuPy do. Like them we hold it
  /// until the process ends, since making it anew takes a long time.
  explicit CudaDevice(int32_t number) : number(number) {
    int device = 0;
    check(api.cuDeviceGet(&device, number), "open GPU ", number);
    check(api.cuDeviceGetAttribute(&processors, multiprocessorCount, device),
          "query GPU ", number);
    check(api.cuDevicePrimaryCtxRetain(&context, device), "open GPU ", number);
  }

  ~CudaDevice() override { unloadBeyond(0); }

  void *allocate(size_t bytes) override {
    Current current(context);
    Address address = 0;
    Result result = api.cuMemAlloc_v2(&address, bytes);
    if (result == outOfMemory)
      return nullptr;
    check(result, "allocate GPU memory");
    return std::bit_cast<void *>(address);
  }

  void free(void *storage, size_t) noexcept override {
    Current current(context, std::nothrow);
    api.cuMemFree_v2(addressOf(storage));
  }

  const char *explainShortage() const override {
    return " on the GPU; pass the input in parts, as trigon.dask does, or use "
           "the 'cpu' target";
  }

  void beginCall(void *callerStream) override {
    stream = callerStream;
    functions.clear();
    unloadBeyond(maxModules);
  }

  void upload(void *device, const void *host, size_t bytes) override {
    // The driver stages pageable memory before it returns. Only a caller's
    // array can be pinned, and that stays as it is until the call ends.
    Current current(context);
    if (bytes != 0)
      check(api.cuMemcpyHtoDAsync_v2(addressOf(device), host, bytes, stream),
            "copy to the GPU");
  }

  void download(void *host, const void *device, size_t bytes) override {
    Current current(context);
    if (bytes != 0)
      check(api.cuMemcpyDtoHAsync_v2(host, addressOf(device), bytes, stream),
            "copy from the GPU");
    synchronize();
  }

  void copy(void *to, const void *from, size_t bytes) override {
    Current current(context);
    if (bytes != 0)
      check(api.cuMemcpyDtoDAsync_v2(addressOf(to), addressOf(from), bytes,
                                     stream),
            "copy on the GPU");
  }

  void launch(const TrigonKernel &kernel, int64_t blocks, int64_t threads,
              void **arguments) override {
    Current current(context);
    Handle &function = functions[&kernel];
    if (!function)
      check(api.cuModuleGetFunction(&function, moduleOf(kernel), kernel.name),
            "find kernel '", kernel.name, "'");
    // Shared memory is static, so the launch adds none.
    check(api.cuLaunchKernel(function, blocks, 1, 1, threads, 1, 1, 0, stream,
                             arguments, nullptr),
          "launch kernel '", kernel.name, "'");
  }

  void synchronize() override {
    Current current(context);
    check(api.cuStreamSynchronize(stream), "finish the GPU's work");
  }

  int64_t multiprocessors() override { return processors; }
  int32_t ordinal() const override { return number; }

private:
  struct Module {
    std::string ptx;
    Handle handle;
  };
  static constexpr size_t maxModules = 64;

  Handle moduleOf(const TrigonKernel &kernel) {
    auto known = std::ranges::find_if(modules, [&](const Module &module) {
      return std::strcmp(module.ptx.c_str(), kernel.ptx) == 0;
    });
    if (known != modules.end()) {
      modules.splice(modules.begin(), modules, known);
    } else {
      // Its node comes first, so that a loaded module cannot be lost.
      std::list<Module> added = {{kernel.ptx}};
      added.front().handle = load(kernel);
      modules.splice(modules.begin(), added);
    }
    return modules.front().handle;
  }

  Handle load(const TrigonKernel &kernel) const {
    std::array<char, 4096> log{};
    std::array options{jitErrorLog, jitErrorLogBytes};
    std::array<void *, 2> values{log.data(),
                                 std::bit_cast<void *>(log.size() - 1)};
    Handle module = nullptr;
    if (Result result = api.cuModuleLoadDataEx(
            &module, kernel.ptx, options.size(), options.data(), values.data()))
      fail(TRIGON_DEVICE_ERROR, "cannot load kernel '", kernel.name,
           "': ", explain(api, result),
           result == unsupportedPtx
               ? "; the NVIDIA driver is too old for this PTX, so update it"
           : result == noBinaryForGpu
               ? "; the code is for a newer GPU, so name this one with --gpu"
               : "",
           log[0] ? "\n" : "", log.data());
    return module;
  }

  void unloadBeyond(size_t kept) {
    for (; modules.size() > kept; modules.pop_back()) {
      Current current(context, std::nothrow);
      api.cuModuleUnload(modules.back().handle);
    }
  }

  const Driver &api = driver();
  int32_t number;
  int processors = 0;
  Handle context = nullptr, stream = nullptr;
  /// Found by their text, and most recently used first.
  std::list<Module> modules;
  /// Found by address, which can be trusted for the length of a call.
  std::map<const TrigonKernel *, Handle> functions;
};
} // namespace

int32_t currentCudaDevice() {
  int device = 0;
  return driver().cuCtxGetDevice(&device) == success ? device : 0;
}

std::shared_ptr<Device> openCudaDevice(int32_t ordinal) {
  return std::make_shared<CudaDevice>(ordinal);
}

} // namespace trigon::runtime
