//===- ProductFormat.h - Rows as a bound's product takes them ---*- C++ -*-===//
//
// A row becomes a run of 32-bit words, one for each *step* of the product: a
// coordinate in `f32`, or four in `int8`. A panel holds a header and then, step
// by step, the words of as many points as a tile is wide.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_CPU_PRODUCTFORMAT_H
#define TRIGON_CODEGEN_CPU_PRODUCTFORMAT_H

#include "trigon/codegen/builder/Bound.h"
#include "trigon/codegen/cpu/Emitters.h"

namespace trigon::cpu {

/// The rows of a panel's header, each with an `f32` for every point.
enum class Header : uint8_t {
  Scale,
  Residual,
  SmallestTerm,
  LargestTerm,
  Size
};

struct ProductFormat {
  ProductFormat(KernelBuilder &b, PackedType type, const Array &points,
                const Capabilities &cpu);

  static int64_t getPanelPoints(const Capabilities &cpu) {
    return cpu.getWordLanes() * (cpu.vectorRegisters / 8);
  }
  Val getCentreLength() const { return roundUp(dimensions, kLanes); }

  /// Whether sums are kept in 16 bits, two for each point.
  bool hasNarrowSums() const {
    return isQuantized && byteProduct == ByteProduct::Pairs;
  }
  /// Codes lie within this of zero. The points are the unsigned operand, so
  /// theirs are stored with it added.
  int64_t getLargestCode() const;

  Ptr getPanel(const Ptr &handle, const Val &firstPoint) const;
  Ptr getHeader(const Ptr &panel, Header row) const;
  Ptr getWords(const Ptr &panel) const {
    return getHeader(panel, Header::Size);
  }

  KernelBuilder &b;
  bool isQuantized;
  ByteProduct byteProduct;
  /// A tile is `tileRows` queries by `tileVectors` vectors of `lanes` points.
  int64_t lanes, tileRows, tileVectors, panelPoints;

  Val dimensions;
  /// Sums stay in registers for a segment of steps. A slice of a panel is as
  /// many segments as stay in the cache while all the queries pass.
  Val segments, segmentSteps, steps;
  int64_t sliceSegments;
  /// The steps, rounded up to whole vectors of coordinates and of words.
  Val paddedSteps;

  ProductBound bound;
  /// The handle: the centre, in the distance's type, and then the panels.
  Layout handleLayout;
  Layout::Field centre, panels;
};

/// Turns rows into words, one at a time.
class RowEncoder {
public:
  struct Source {
    /// The centre has `getCentreLength` elements, the spare ones zero.
    Ptr row, centre;
    /// Null unless the row is a proxy.
    Val error = {};
  };
  struct Encoded {
    RowSummary summary;
    /// What a code of 1 stands for; null in `f32`.
    Val scale;
  };

  /// On the host. Takes its working memory from `scratch`.
  RowEncoder(const ProductFormat &format, bool isUnsigned, Layout &scratch);

  /// Sets the centre from a sample of the points.
  void findCentre(const Array &points, const Ptr &centre) const;
  /// Once in each task, before `encode`.
  void begin(const Ptr &scratch);
  /// Writes `paddedSteps` words. Codes get `offset` added.
  Encoded encode(const Source &source, const Ptr &words, bool isNegated,
                 int64_t offset) const;

private:
  /// Visits the row by vectors, normalised if the bound asks for it. Lanes past
  /// its end are zero.
  void read(const Ptr &row,
            llvm::function_ref<void(Val k, Val values)> visit) const;
  Val findScale() const;

  const ProductFormat &format;
  KernelBuilder &b;
  bool isUnsigned;
  Val paddedDimensions;
  Layout::Field framedField;
  Ptr framed;
};

/// Fills the panels of `handle`, which have `places` places in all.
void packPanels(const ProductFormat &format, const Ptr &handle,
                const Val &places, bool isUnsigned,
                llvm::function_ref<RowEncoder::Source(Val place)> getSource);

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_PRODUCTFORMAT_H
