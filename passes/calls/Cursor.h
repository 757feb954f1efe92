//===- Cursor.h - A thread's place in the automaton -------------*- C++ -*-===//

#ifndef TRIGON_PASSES_CALLS_CURSOR_H
#define TRIGON_PASSES_CALLS_CURSOR_H

#include "trigon/passes/calls/Automaton.h"

namespace trigon::calls {

/// What a prediction may use. Less is for ablations.
struct Memory {
  size_t alphaLevels = kAlphaLevels;
  /// Without it a routine returns to any of its callers, as often as they call.
  bool hasReturnStack = true;
};

/// The return stack and the alpha stack. A call that the automaton does not
/// know leaves it as it is, and costs only predictions.
class Cursor {
public:
  using Names = std::vector<llvm::StringRef>;

  /// It is in the host, which has called nothing yet.
  Cursor() { stack.push_back({Automaton::kHost.str()}); }

  /// Follows a call of the host, which ends any calls that have not returned.
  /// Each of these three adds to the weights.
  void enterFromHost(Automaton &automaton, llvm::StringRef callee);
  /// Follows the `site` of the running routine to `callee`.
  void enter(Automaton &automaton, int64_t site, llvm::StringRef callee);
  void leave(Automaton &automaton);
  /// Moves, without learning, into the first routine that the host has called
  /// and whose name starts with `prefix`.
  void assumeHostCall(const Automaton &automaton, llvm::StringRef prefix);
  bool isInHost() const { return stack.size() == 1; }

  /// Up to `length` next calls, drawn by the weights. The walk pushes and pops
  /// a copy of the stacks, the shadow stack. The names are the automaton's.
  Names predict(const Automaton &automaton, size_t length, uint64_t seed,
                Memory memory = {}) const;
  /// The routines that many such walks reach, in the order of their first use.
  Names predictFirstUses(const Automaton &automaton) const;

private:
  struct Frame {
    size_t getAlpha() const;
    void moveTo(size_t next);

    std::string routine;
    /// The last that has run.
    size_t node = Routine::kEntry;
    /// How often each node has run, up to the last alpha.
    std::vector<uint8_t> runs = {};
  };

  /// Moves the top frame along its edge to `next`.
  void step(Routine &routine, size_t next);
  void call(Routine &routine, size_t next, llvm::StringRef callee);

  std::vector<Frame> stack;
};

} // namespace trigon::calls

#endif // TRIGON_PASSES_CALLS_CURSOR_H
