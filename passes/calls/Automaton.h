//===- Automaton.h - Which calls follow which, and how often ----*- C++ -*-===//
//
// The probabilistic calling automaton of Zhao, Wu, Zhou, Ding, Sun, Shen and Wu
// (OOPSLA 2014).
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_PASSES_CALLS_AUTOMATON_H
#define TRIGON_PASSES_CALLS_AUTOMATON_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/JSON.h"

#include <map>

namespace trigon::calls {

/// The most alpha levels. A node's alpha is how often it has run before in the
/// same activation of its routine, so the last level stands for all later
/// turns.
constexpr size_t kAlphaLevels = 4;

/// How often each of some ways was taken, for each alpha.
struct Weights {
  void add(size_t alpha, size_t way);
  /// Smoothed towards the counts of all alphas together. With fewer `levels`,
  /// the last pools those beyond it. Empty if nothing has been counted.
  std::vector<double> get(size_t alpha, size_t levels) const;

  /// By alpha and then by way. Both grow as they are needed.
  std::vector<std::vector<int64_t>> counts;
};

/// A call site, or a routine's entry or return.
struct Node {
  std::string label;
  /// The number of a `trigon.dispatch`, or -1.
  int64_t site = -1;
  /// The routines that it may call. A v-node has one for each variant.
  std::vector<std::string> targets;
  /// The nodes that can come next with no call between.
  std::vector<uint64_t> successors;
  Weights targetWeights, successorWeights;
};

/// A function, or a variant of a choice.
struct Routine {
  static constexpr size_t kEntry = 0, kReturn = 1;

  std::vector<Node> nodes = {{"entry"}, {"return"}};
};

struct Automaton {
  /// The routine of whoever calls a program's functions. Nothing is known of
  /// its code, so it gets a node for each function as that is first called.
  static constexpr llvm::StringLiteral kHost = "<host>";

  /// Adds the routines of `structure`. One that has kept its shape keeps its
  /// weights.
  void define(const Automaton &structure);

  void print(llvm::raw_ostream &os) const;
  void printDot(llvm::raw_ostream &os) const;

  std::map<std::string, Routine, std::less<>> routines;
};

llvm::json::Value toJSON(const Automaton &automaton);
bool fromJSON(const llvm::json::Value &value, Automaton &automaton,
              llvm::json::Path path);

} // namespace trigon::calls

#endif // TRIGON_PASSES_CALLS_AUTOMATON_H
