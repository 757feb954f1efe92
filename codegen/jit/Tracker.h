//===- Tracker.h - Learns a program's calls, and predicts them --*- C++ -*-===//

#ifndef TRIGON_CODEGEN_JIT_TRACKER_H
#define TRIGON_CODEGEN_JIT_TRACKER_H

#include "trigon/codegen/jit/Cache.h"
#include "trigon/passes/calls/Cursor.h"

#include "llvm/ADT/StringSet.h"

#include <thread>

namespace trigon::jit {

/// The calling automaton of one program, whose weights the cache keeps. Each
/// thread has its own place in it. Safe from any thread.
class Tracker {
public:
  using Routines = std::vector<std::string>;

  Tracker(Cache cache, std::string key);

  void define(const calls::Automaton &structure);

  /// A `site` of -1 is the host's. Gives whether `routine` is new to this
  /// process.
  bool enter(int64_t site, llvm::StringRef routine);
  /// Gives whether the thread is back in the host.
  bool leave();
  /// Stores the weights, if a routine has been new since they last were.
  void save();

  /// The routines that this thread will need first and that have not run, from
  /// where it is, or from the host's call of a routine that starts with
  /// `prefix`.
  Routines predict(llvm::StringRef prefix = "");

  /// The automaton and the calls so far, for measuring predictions. Each call
  /// is its site and its routine, and a return is null.
  llvm::json::Object describe();
  void keepCalls() { trace.emplace(); }

private:
  calls::Cursor &getCursor() { return cursors[std::this_thread::get_id()]; }

  Cache cache;
  std::string key;
  calls::Automaton automaton;
  std::map<std::thread::id, calls::Cursor> cursors;
  llvm::StringSet<> used;
  bool hasNews = false;
  std::optional<llvm::json::Array> trace;
};

} // namespace trigon::jit

#endif // TRIGON_CODEGEN_JIT_TRACKER_H
