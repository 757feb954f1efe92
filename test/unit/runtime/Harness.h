//===- Harness.h - Calls units that are written by hand ---------*- C++ -*-===//

#ifndef TRIGON_TEST_UNIT_RUNTIME_HARNESS_H
#define TRIGON_TEST_UNIT_RUNTIME_HARNESS_H

#include "trigon/runtime/Runtime.h"

#include <array>
#include <bit>
#include <functional>
#include <gmock/gmock.h>
#include <gtest/gtest.h>
#include <memory>
#include <numeric>
#include <string>
#include <vector>

namespace trigon::test {

using testing::ElementsAre;
using testing::HasSubstr;
using Body = std::function<int32_t(TrigonContext *, int64_t *frame)>;

/// A borrowed i32 array.
struct Argument {
  TrigonValue value() {
    return {{data,
             {device, 0},
             static_cast<int32_t>(shape.size()),
             {TRIGON_INT, 32, 1},
             shape.data(),
             strides.empty() ? nullptr : strides.data(),
             0}};
  }

  void *data;
  std::vector<int64_t> shape, strides;
  int32_t device = TRIGON_DEVICE_CPU;
};

inline int32_t *arrayAt(int64_t word) { return std::bit_cast<int32_t *>(word); }

inline int32_t *allocate(TrigonContext *context, int64_t count) {
  return static_cast<int32_t *>(
      trigon_rt_allocate(context, sizeof(int32_t), 1, &count));
}

/// Writes an array of rank 1 to a frame.
inline void give(int64_t *words, int32_t *array, int64_t count) {
  words[0] = std::bit_cast<int64_t>(array);
  words[1] = count;
}

inline std::vector<int32_t> sequence(int32_t count) {
  std::vector<int32_t> numbers(count);
  std::iota(numbers.begin(), numbers.end(), 0);
  return numbers;
}

/// A context, and a function whose parts a test fills in.
struct Harness {
  static constexpr const char *vector =
      R"({"name": "x", "type": "i32", "shape": ["n"]})";

  explicit Harness(int64_t threads = 2)
      : context(trigon_context_create(threads), trigon_context_destroy) {}
  ~Harness() { releaseResults(); }

  TrigonStatus call(Body body, std::vector<TrigonValue> arguments = {}) {
    static thread_local Body *running;
    running = &body;
    units[0] = [](TrigonContext *context, int64_t *frame) {
      return (*running)(context, frame);
    };
    description = R"({"name": "f", "target": ")" + target +
                  R"(", "parameters": [)" + parameters + R"(], "results": [)" +
                  resultTypes + R"(], "sites": [)" + sites + "]}";
    function.description = description.c_str();
    function.units = units.data();
    releaseResults();
    return trigon_call(context.get(), &function, arguments.data(),
                       results.data());
  }

  void releaseResults() {
    for (TrigonValue &result : results)
      if (result.release)
        result.release(result.owner);
    results = {};
  }

  std::vector<int32_t> result(size_t number = 0) const {
    const TrigonTensor &tensor = results[number].tensor;
    const auto *data = static_cast<int32_t *>(tensor.data);
    return {data, data + tensor.shape[0]};
  }

  std::string error() const { return trigon_context_error(context.get()); }
  std::string report() const { return trigon_context_report(context.get()); }

  int64_t counter(const std::string &name) const {
    std::string text = report();
    return std::stoll(
        text.substr(text.find('"' + name + '"') + name.size() + 3));
  }

  std::unique_ptr<TrigonContext, void (*)(TrigonContext *)> context;
  std::string target = "cpu", parameters, resultTypes, sites, description;
  TrigonFunction function = {TRIGON_ABI_VERSION};
  std::array<TrigonUnit, 4> units = {};
  std::array<TrigonValue, 4> results = {};
};

inline int32_t doNothing(TrigonContext *, int64_t *) { return 0; }

} // namespace trigon::test

#endif // TRIGON_TEST_UNIT_RUNTIME_HARNESS_H
