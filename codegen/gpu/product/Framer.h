//===- Framer.h - Turning rows into stand-ins -------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_GPU_PRODUCT_FRAMER_H
#define TRIGON_CODEGEN_GPU_PRODUCT_FRAMER_H

#include "trigon/codegen/gpu/product/StandIns.h"

namespace trigon::cuda {

/// The first `count` rows of an array.
struct Source {
  Array rows;
  Val count;
  bool isUnsigned = false, isNegated = false;
  /// Only proxies have them.
  Ptr errors = {};
};

/// Where the arrays of StandIns lie in one block of bytes.
class Fields {
public:
  Fields(KernelBuilder &b, PackedType type, const Source &source);

  Val getBytes() const { return layout.getBytes(); }
  StandIns in(const Ptr &block) const;

private:
  bool isQuantized;
  Layout layout;
  Val depth;
  Layout::Field words, centre, squaredNorms, residuals, scales;
};

class Framer : Source {
public:
  Framer(KernelBuilder &b, const ProductBound &bound, const Source &source);

  void findCentre(const Ptr &centre) const;
  void write(const StandIns &result, Side side) const;
  /// A coordinate in the distance's type, normalised if the bound asks for it.
  Val read(const Val &row, const Val &k) const;

private:
  Ptr findNormalizers() const;
  /// In `f32`, and zero past the row's end.
  Val frame(const Ptr &centre, const Val &row, const Val &k) const;
  void writeFloats(const StandIns &result, Side side) const;
  void writeCodes(const StandIns &result, Side side) const;

  KernelBuilder &b;
  const ProductBound &bound;
  Val dimensions;
  mlir::Type type;
  Ptr normalizers;
};

} // namespace trigon::cuda

#endif // TRIGON_CODEGEN_GPU_PRODUCT_FRAMER_H
