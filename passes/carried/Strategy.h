//===- Strategy.h - What a search carries from turn to turn -----*- C++ -*-===//

#ifndef TRIGON_PASSES_CARRIED_STRATEGY_H
#define TRIGON_PASSES_CARRIED_STRATEGY_H

#include "trigon/passes/search/Planning.h"

namespace trigon {

/// What differs between the turns of the loop around a search.
struct Motion {
  bool queries = false, points = false;
  /// The limit, or a value that the score reads, such as a mask.
  bool score = false;
  /// No strategy is asked about such a search, or one that can fault.
  bool formula = false;

  bool operator==(const Motion &) const = default;
};

/// One run of the variant `carried`, which `site.b` is inside. The searches of
/// `site` are models to read, and their operands are visible here.
struct Turn {
  using Values = llvm::SmallVector<mlir::Value>;

  const SearchSite &site;
  Motion motion;
  /// An `i1`: whether `state` is what the last search left, and that one had
  /// the same numbers of rows, columns, coordinates and results in a row. If
  /// not, `state` must not be read or written. It is a constant in a search
  /// that precedes the loop.
  mlir::Value isWarm;
  /// The turn is its last user, so a kernel may update it in place.
  mlir::ValueRange state;

  /// Emits the site, with what `answer` gives for the results of each search.
  /// A result that has no use may be null.
  std::function<Values(llvm::function_ref<Values(SearchOp)> answer)> emitWith;
  /// Emits the site as it is, with the usual variants.
  std::function<Values()> emitAnew;
};

struct Step {
  /// From `emitWith` or `emitAnew`.
  llvm::SmallVector<mlir::Value> results;
  llvm::SmallVector<mlir::Value> state;
};

/// One way to use what earlier turns have found. A search that `step` emits
/// gets the usual variants, unless it has packed points or a bound that is not
/// from the analysis, or is in a choice.
class Strategy {
public:
  virtual ~Strategy() = default;

  /// Whether searches of this kind are its business at all.
  virtual bool isMeantFor(SearchOp search, Motion motion) const = 0;
  /// Why it cannot serve such a search after all; empty if it can.
  virtual std::string explainDeclined(SearchOp search, Motion motion) const = 0;
  /// What is carried, for the remark: "neighbour lists with a skin".
  virtual llvm::StringRef describe() const = 0;

  /// Tensors, handles and scalars, which start empty or as zero. The last
  /// positions of whatever moves belong here.
  virtual llvm::SmallVector<mlir::Type> getStateTypes(SearchOp search,
                                                      Motion motion) const = 0;
  /// An `i1`: whether the sizes let it pay. If forced, `step` runs anyway. As
  /// any rule, it must not change from turn to turn, or nothing is hoisted.
  virtual mlir::Value canPay(const SearchSite &site, Motion motion) const = 0;
  virtual Step step(const Turn &turn) const = 0;
};

const Strategy &getGroupBounds();

} // namespace trigon

#endif // TRIGON_PASSES_CARRIED_STRATEGY_H
