// What a C++ programmer writes for `order_by_two`.

#include <algorithm>
#include <cstdint>
#include <numeric>

extern "C" void orderByTwo(const int32_t *major, const float *minor,
                           int64_t *order, int64_t n) {
  std::iota(order, order + n, int64_t{0});
  std::stable_sort(order, order + n, [=](int64_t a, int64_t b) {
    return major[a] < major[b] || (major[a] == major[b] && minor[a] > minor[b]);
  });
}
