//===- ProductFilter.h - Drops pairs by a matrix product --------*- C++ -*-===//
//
// For a visit to a panel, it multiplies each tile of queries, tests the
// products with no branch on the data, and hands the rest to the verifier.
//
// A selection has no threshold at first, and would score all of its first
// panel. So that panel can be taken twice, and the first turn takes only the
// *seeds*: the k points that the product ranks best.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_CODEGEN_CPU_PRODUCTFILTER_H
#define TRIGON_CODEGEN_CPU_PRODUCTFILTER_H

#include "trigon/codegen/cpu/ProductTile.h"
#include "trigon/codegen/cpu/Verifier.h"

namespace trigon::cpu {

class ProductFilter {
public:
  /// On the host.
  ProductFilter(Search &search, const Window &window, Grid &grid,
                Verifier &verifier, const ProductFormat &format,
                Layout &scratch);

  /// The blocks of queries that suit a product.
  static BlockShape getBlockShape(const ProductFormat &format);

  /// Once in each task.
  void begin(const Task &task);
  /// Encodes a query for the panels that were packed around `centre`.
  void encode(const Task &task, const Val &slot, const Ptr &centre);
  /// Gives the number of pairs scored. `tighten` is as the verifier's.
  Val visit(const Visit &visit, const Ptr &panel, const Val &isFirst,
            KernelBuilder::LoopBody tighten = nullptr);

private:
  struct PointTerms {
    Val scale, residual, normTerm;
  };

  Ptr getFields(const Val &slot) const;
  QueryTerms getQueryTerms(const Val &slot, Direction side, Val limit) const;
  void setTerms(const Task &task, const Val &slot);
  PointTerms loadTerms(const Ptr &panel, Direction side, int64_t lanes) const;
  Val estimate(Val products, const PointTerms &points,
               const Val &normWeight) const;
  Val loses(const Val &products, const PointTerms &points,
            const QueryTerms &query) const;
  void setAlive(const Visit &visit, const Val &position, const Val &bits) const;

  void testPanel(const Visit &visit, const Ptr &panel, const Val &isSeeding);
  void testTile(const Visit &visit, const Val &first, const Ptr &ofTile,
                const Ptr &panel);
  void testTileByPair(const Visit &visit, const Val &first, const Ptr &ofTile,
                      const Ptr &panel);
  void seedTile(const Visit &visit, const Val &first, const Ptr &ofTile,
                const Ptr &panel);

  KernelBuilder &b;
  Verifier &verifier;
  const ProductFormat &format;
  /// In the units of the search, and with the margins for its own rows.
  ProductBound bound;
  Direction direction;
  ProductTile tile;
  Array rows;
  Ptr errors;
  RowEncoder encoder;
  /// The k of a selection; else zero.
  Val seeds;

  Layout::Field queriesField, fieldsField, productsField, seededField;
  Ptr queries, fields, products, seeded;
};

} // namespace trigon::cpu

#endif // TRIGON_CODEGEN_CPU_PRODUCTFILTER_H
