//===- TensorCore.cpp - The matrix instruction of a warp ------------------===//
//
// The places of the elements are those of the PTX manual's section on the
// fragments of mma.m16n8k32. Nothing here is shared with the kernels, so that
// a mistake in their indexing shows.
//
//===----------------------------------------------------------------------===//

#include "trigon/runtime/simulator/TensorCore.h"

#include <array>
#include <numeric>

namespace trigon::simulator {

constexpr int rows = 16, columns = 8, depth = 32;

void multiplyFragments(std::span<Fragments *const, 32> lanes, bool isFaulty) {
  std::array<std::array<int8_t, depth>, rows> left;
  std::array<std::array<int8_t, depth>, columns> rightTransposed;
  for (int lane = 0; lane < std::ssize(lanes); ++lane) {
    int group = lane >> 2, inGroup = lane % 4;
    for (int i = 0; i < 16; ++i) {
      bool isUpper = i < 4 || (8 <= i && i < 12);
      int column = (inGroup * 4) + (i & 3) + (i < 8 ? 0 : 16);
      left[isUpper ? group : group + 8][column] = lanes[lane]->a[i];
    }
    for (int i = 0; i < 8; ++i) {
      int row = (inGroup * 4) + (i & 3) + (i < 4 ? 0 : 16);
      rightTransposed[group][row] = lanes[lane]->b[i];
    }
  }

  for (int lane = 0; lane < std::ssize(lanes); ++lane) {
    int group = lane >> 2, inGroup = lane % 4;
    for (int i = 0; i < 4; ++i) {
      const auto &row = left[i < 2 ? group : group + 8];
      const auto &column = rightTransposed[(inGroup * 2) + (i & 1)];
      lanes[isFaulty ? lane ^ 1 : lane]->c[i] +=
          std::inner_product(row.begin(), row.end(), column.begin(), 0);
    }
  }
}

} // namespace trigon::simulator
