//===- Attempt.cpp - A rewrite that may be given up -----------------------===//

#include "trigon/passes/raising/Raising.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::raising;

Attempt::Attempt(Operation *anchor, const RaisePassOptions &options)
    : isInexact(options.inexact), isWhole(options.whole), anchor(anchor) {
  ArrayBuilder b(anchor);
  holder = scf::ExecuteRegionOp::create(b, TypeRange());
  holder.getRegion().emplaceBlock();
}

Attempt::~Attempt() { holder.erase(); }

ArrayBuilder Attempt::append() {
  return {anchor->getLoc(), OpBuilder::atBlockEnd(&getBlock())};
}

void Attempt::found(Location location, const Twine &text) {
  std::pair finding(location, text.str());
  if (!llvm::is_contained(findings, finding))
    findings.push_back(finding);
}

void Attempt::handFindingsTo(Attempt &outer) {
  for (const auto &[location, text] : std::exchange(findings, {}))
    outer.found(location, text);
}

LogicalResult Attempt::miss(const Twine &why) {
  if (missed.empty())
    missed = why.str();
  return failure();
}

void Attempt::reportMiss() {
  if (!missed.empty())
    remarkMissed(anchor, "Raised", "this is left as it is: " + missed);
}

Values Attempt::commit(ValueRange results) {
  ArrayBuilder b = append();
  if (!getBlock().mightHaveTerminator())
    scf::YieldOp::create(b, results);
  clean(holder);
  Values kept(getBlock().back().getOperands());
  getBlock().back().erase();
  anchor->getBlock()->getOperations().splice(holder->getIterator(),
                                             getBlock().getOperations());
  for (const auto &[location, text] : findings) {
    holder->setLoc(location);
    remarkPassed(holder, "Raised", text);
  }
  if (!missed.empty())
    remarkMissed(anchor, "Raised", missed);
  return kept;
}
