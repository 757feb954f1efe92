//===- Board.h - Work that is done now or ahead of need ---------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_JIT_BOARD_H
#define TRIGON_CODEGEN_JIT_BOARD_H

#include <atomic>
#include <ctime>
#include <deque>
#include <functional>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

namespace trigon::jit {

/// Callers compile one at a time. `fork` waits for that and for the background,
/// as a child must not inherit a lock of LLVM's that another thread holds.
std::unique_lock<std::mutex> lockCompiler();
/// Guards the little that is shared outside a compilation. `fork` takes it too.
std::unique_lock<std::mutex> lockState();

/// The results of one program's jobs, by key. Threads of low priority run the
/// jobs that are posted, and exist only while there are some.
class Board : public std::enable_shared_from_this<Board> {
public:
  /// Null if a job fails.
  using Result = std::shared_ptr<const std::string>;

  struct Job {
    /// It waits for the result of `after`, unless that is empty.
    std::string key, after;
    /// Takes that result.
    std::function<Result(const Result &)> run;
  };

  /// The result for `key`, which the caller needs now and holds `lockCompiler`
  /// for. It runs `make` at once, unless the background is done with the job,
  /// or is at it and gets the processor.
  Result obtain(const std::string &key, const std::function<Result()> &make);

  /// Replaces the jobs that have not started. The most urgent comes first.
  void post(std::deque<Job> jobs);

  /// Drops those jobs, and does not wait for the running ones.
  void close();
  /// Whether a running job should give up: nobody wants it, or someone waits
  /// for the background to stop.
  bool shouldStop() const;

private:
  friend struct Crew;

  struct Entry {
    Result result;
    bool isRunning = true;
    /// The processor time of the background thread that runs it.
    std::optional<clockid_t> clock;
  };

  std::map<std::string, Entry> entries;
  std::deque<Job> jobs;
  std::atomic<bool> isClosed = false;
};

} // namespace trigon::jit

#endif // TRIGON_CODEGEN_JIT_BOARD_H
