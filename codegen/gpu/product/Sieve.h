//===- Sieve.h - The pairs that a tile's sums do not settle -----*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_PRODUCT_SIEVE_H
#define TRIGON_CODEGEN_GPU_PRODUCT_SIEVE_H

#include "trigon/codegen/builder/Window.h"
#include "trigon/codegen/gpu/product/StandIns.h"
#include "trigon/codegen/gpu/product/Survivors.h"

namespace trigon::cuda {

/// The bound of a search, as the host has prepared it.
struct TileBound {
  const Window &window;
  const ProductBound &bound;
  const StandIns &queries, &points;
  /// For quantised rows. If false, the sums settle no pair.
  Val isTrusted;
};

/// Made in the kernel. All threads of the block call each method together.
class Sieve {
public:
  static std::unique_ptr<Sieve> create(const Thread &thread,
                                       const TileWork &work,
                                       const TileBound &bound,
                                       const Survivors &survivors);
  virtual ~Sieve() = default;

  /// Takes note of the consumer's thresholds. A block barrier must follow.
  virtual void tighten(const Thread &self) {}
  /// As for a TileProduct, and `begin` comes just before its `multiply`.
  virtual void prefetch(const Val &first) {}
  virtual void begin(const Val &next) {}

  /// An `i64` with a bit for each of the thread's sums, set if the pair needs
  /// the formula. If the search stores its pairs, this stores the others.
  virtual Val sift(const TileProduct::Sums &sums, const Val &first) = 0;
};

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_PRODUCT_SIEVE_H
