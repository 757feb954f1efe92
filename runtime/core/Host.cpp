//===- Host.cpp - Calls from a host compiler's code -----------------------===//

#include "trigon/runtime/Host.h"
#include "trigon/runtime/core/Context.h"

#include <bit>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <numeric>

using namespace trigon::runtime;

namespace {
struct Caller {
  Caller() {
    const char *threads = std::getenv("TRIGON_THREADS");
    context = trigon_context_create(threads ? std::atoll(threads) : 0);
  }
  ~Caller() { trigon_context_destroy(context); }

  TrigonContext *context;
  /// Each array that has not been collected, and the word of its address.
  std::vector<std::pair<TrigonValue, size_t>> waiting;
};
} // namespace

static thread_local Caller caller;

static size_t countBytes(const TrigonTensor &tensor) {
  return std::accumulate(tensor.shape, tensor.shape + tensor.rank,
                         size_t{tensor.element.bits} / 8, std::multiplies());
}

void trigon_host_call(const TrigonFunction *function, int64_t *words) {
  TrigonContext *context = caller.context;
  std::shared_ptr<const Signature> signature =
      context->signatureOf(function->description);
  std::vector<TrigonValue> arguments, results(signature->results.size());
  size_t word = 0;
  for (const ValueType &type : signature->parameters) {
    arguments.push_back(
        {{type.isArray ? std::bit_cast<void *>(words[word]) : words + word,
          {TRIGON_DEVICE_CPU, 0},
          static_cast<int32_t>(type.shape.size()),
          {type.element.code, type.element.bits, 1},
          words + word + 1}});
    word += type.words();
  }
  if (trigon_call(context, function, arguments.data(), results.data())) {
    std::fprintf(stderr, "trigon: %s\n", trigon_context_error(context));
    std::abort();
  }
  for (size_t number = 0; const TrigonValue &result : results) {
    const ValueType &type = signature->results[number++];
    std::copy_n(result.tensor.shape, result.tensor.rank, words + word + 1);
    if (type.isArray) {
      caller.waiting.emplace_back(result, word);
    } else {
      words[word] = 0;
      std::memcpy(words + word, result.tensor.data, countBytes(result.tensor));
      result.release(result.owner);
    }
    word += type.words();
  }
}

void trigon_host_collect(int64_t *words) {
  for (const auto &[result, word] : caller.waiting) {
    if (size_t bytes = countBytes(result.tensor))
      std::memcpy(std::bit_cast<void *>(words[word]), result.tensor.data,
                  bytes);
    result.release(result.owner);
  }
  caller.waiting.clear();
}
