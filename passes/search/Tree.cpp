//===- Tree.cpp - The stage that skips boxes of points --------------------===//

#include "trigon/passes/search/Stages.h"

#include "mlir/IR/TypeUtilities.h"

using namespace mlir;
using namespace trigon;

std::string trigon::explainNoTree(const SearchSite &site) {
  if (site.forGpu)
    return "each query takes its own path through a tree, which would leave "
           "most of a warp idle; 'landmarks' serves the GPU";
  std::string reason = explainUnprunable(site.front());
  for (SearchOp search : site.searches)
    if (reason.empty())
      reason = TreeOp::explainUnsuited(search).str();
  return reason;
}

void trigon::addTree(const SearchSite &site) {
  addSphereProxies(site);
  BoundRows rows = BoundRows::get(site.front());
  auto type = site.b.getType<BoxesType>(getElementTypeOrSelf(rows.points));
  Value boxes = SubdivideOp::create(site.b, type, rows.points, rows.pointErrors,
                                    rows.isUnsigned);
  for (SearchOp search : site.searches) {
    addBound<TreeOp>(search, boxes);
    useOnePart(search);
  }
}
