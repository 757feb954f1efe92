//===- Network.cpp - Sorting in registers ---------------------------------===//
//
// Batcher's bitonic network, in the form whose comparisons all face one way.
// The low bits of an element's number pick its register, since they are
// compared most often and that takes no shuffle.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/sort/Network.h"
#include "trigon/codegen/cpu/Panels.h"

#include "mlir/Dialect/Arith/IR/Arith.h"

using namespace mlir;
using namespace trigon;

/// Orders each element with the one whose number differs in the bits `flipped`.
static void compareAndExchange(SmallVectorImpl<Val> &vectors, int64_t flipped) {
  KernelBuilder &b = vectors.front().getBuilder();
  auto registers = static_cast<int64_t>(vectors.size());
  int64_t lanes = vectors.front().getLanes(), laneBits = flipped / registers;
  SmallVector<int64_t> partners, outcome;
  for (int64_t lane : llvm::seq(lanes)) {
    partners.push_back(lane ^ laneBits);
    outcome.push_back(lane < partners.back() ? lane : lane + lanes);
  }

  for (int64_t own : llvm::seq(registers)) {
    int64_t other = own ^ (flipped % registers);
    if (other < own)
      continue;
    Val first = vectors[own], second = vectors[other];
    if (laneBits)
      second = shuffleLanes(second, second, partners);
    Val low = b.make<arith::MinSIOp>(first.get(), second.get());
    Val high = b.make<arith::MaxSIOp>(first.get(), second.get());
    vectors[own] = laneBits ? shuffleLanes(low, high, outcome) : low;
    if (other == own)
      continue;
    vectors[other] = high;
    if (laneBits) {
      Val rest = shuffleLanes(high, low, outcome);
      vectors[other] = shuffleLanes(rest, rest, partners);
    }
  }
}

void cpu::sortRegisters(SmallVectorImpl<Val> &vectors) {
  auto size = static_cast<int64_t>(vectors.size()) * vectors.front().getLanes();
  for (int64_t run = 2; run <= size; run *= 2) {
    compareAndExchange(vectors, run - 1);
    for (int64_t distance = run / 4; distance > 0; distance /= 2)
      compareAndExchange(vectors, distance);
  }
  interleaveLanes(vectors);
}
