//===- Analysis.cpp - The calling automaton of a module -------------------===//

#include "trigon/passes/calls/Analysis.h"
#include "trigon/passes/Support.h"

#include "mlir/Interfaces/ControlFlowInterfaces.h"
#include "llvm/ADT/MapVector.h"

#include <set>

using namespace mlir;
using namespace trigon;
using namespace trigon::calls;

namespace {
/// Contracts the control flow of one routine to its call sites.
class Contraction {
public:
  explicit Contraction(Region &body);

  /// In the order of their nodes, which follow the entry and the return.
  auto getSites() const { return llvm::make_first_range(nodes); }
  /// The nodes that can come first, or next after `site`.
  std::vector<uint64_t> findSuccessors(Operation *site = nullptr);

private:
  void visit(Block &block) { visit(block, block.begin()); }
  void visit(Block &block, Block::iterator from);
  void visitAfter(Operation *op) {
    visit(*op->getBlock(), std::next(op->getIterator()));
  }
  /// Follows control from `op` itself, or from the `terminator` of its region.
  void branch(Operation *op, Operation *terminator);

  Region &body;
  llvm::MapVector<Operation *, size_t> nodes;
  /// The ops that hold a site.
  DenseSet<Operation *> holders;
  DenseSet<Operation *> visited;
  std::set<uint64_t> found;
};
} // namespace

Contraction::Contraction(Region &body) : body(body) {
  body.walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (!isa<func::CallOp, ChoiceOp, DispatchOp>(op))
      return WalkResult::advance();
    nodes.insert({op, Routine::kReturn + 1 + nodes.size()});
    for (Operation *inner = op; inner->getParentRegion() != &body;
         inner = inner->getParentOp())
      holders.insert(inner->getParentOp());
    return WalkResult::skip();
  });
}

void Contraction::visit(Block &block, Block::iterator from) {
  for (Operation &op : llvm::make_range(from, block.end())) {
    if (!visited.insert(&op).second)
      return;
    if (auto *site = nodes.find(&op); site != nodes.end()) {
      found.insert(site->second);
      return;
    }
    if (holders.contains(&op))
      return branch(&op, nullptr);
  }
  Operation *last = block.empty() ? nullptr : &block.back();
  if (last && last->getNumSuccessors() > 0)
    for (Block *successor : last->getSuccessors())
      visit(*successor);
  else if (block.getParent() == &body)
    found.insert(Routine::kReturn);
  else
    branch(block.getParentOp(), last);
}

void Contraction::branch(Operation *op, Operation *terminator) {
  auto flow = dyn_cast<RegionBranchOpInterface>(op);
  auto exit =
      dyn_cast_if_present<RegionBranchTerminatorOpInterface>(terminator);
  if (!flow || (terminator && !exit)) {
    // Its regions may run in any order, and any number of times.
    for (Region &region : op->getRegions())
      if (!region.empty())
        visit(region.front());
    return visitAfter(op);
  }
  SmallVector<RegionSuccessor> successors;
  flow.getSuccessorRegions(
      exit ? RegionBranchPoint(exit) : RegionBranchPoint::parent(), successors);
  for (RegionSuccessor &successor : successors)
    if (successor.isParent())
      visitAfter(op);
    else
      visit(successor.getSuccessor()->front());
}

std::vector<uint64_t> Contraction::findSuccessors(Operation *site) {
  visited.clear();
  found.clear();
  if (site)
    visitAfter(site);
  else
    visit(body.front());
  return {found.begin(), found.end()};
}

static void addRoutine(Automaton &automaton, const std::string &name,
                       Region &body, StringRef prefix) {
  Contraction contraction(body);
  std::vector<Node> &nodes = automaton.routines[name].nodes;
  nodes[Routine::kEntry].successors = contraction.findSuccessors();
  for (Operation *site : contraction.getSites()) {
    Node node{.successors = contraction.findSuccessors(site)};
    if (auto call = dyn_cast<func::CallOp>(site)) {
      node.label = "call";
      node.targets.push_back((prefix + call.getCallee()).str());
    } else if (auto dispatch = dyn_cast<DispatchOp>(site)) {
      node.label = ("choice " + dispatch.getFamily()).str();
      node.site = dispatch.getSiteAttr().getInt();
      for (auto unit : dispatch.getUnits().getAsRange<FlatSymbolRefAttr>())
        node.targets.push_back((prefix + unit.getValue()).str());
    } else {
      auto choice = cast<ChoiceOp>(site);
      node.label = ("choice " + choice.getFamily()).str();
      for (auto [variant, region] :
           llvm::zip_equal(choice.getNames().getAsValueRange<StringAttr>(),
                           choice.getVariants())) {
        node.targets.push_back(
            (name + "." + Twine(nodes.size()) + "." + variant).str());
        addRoutine(automaton, node.targets.back(), region, prefix);
      }
    }
    nodes.push_back(std::move(node));
  }
}

Automaton calls::analyzeCalls(Operation *root, StringRef prefix) {
  Automaton automaton;
  root->walk<WalkOrder::PreOrder>([&](func::FuncOp function) {
    if (!function.isDeclaration())
      addRoutine(automaton, (prefix + function.getName()).str(),
                 function.getBody(), prefix);
    return WalkResult::skip();
  });
  return automaton;
}

namespace trigon {
#define GEN_PASS_DEF_PRINTAUTOMATONPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct PrintAutomaton : trigon::impl::PrintAutomatonPassBase<PrintAutomaton> {
  using PrintAutomatonPassBase::PrintAutomatonPassBase;

  void runOnOperation() final {
    Automaton automaton = analyzeCalls(getOperation());
    if (dot)
      automaton.printDot(llvm::outs());
    else
      automaton.print(llvm::outs());
    llvm::outs().flush();
    markAllAnalysesPreserved();
  }
};
} // namespace
