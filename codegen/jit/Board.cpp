//===- Board.cpp - Work that is done now or ahead of need -----------------===//

#include "trigon/codegen/jit/Board.h"

#include <algorithm>
#include <condition_variable>
#include <csignal>
#include <pthread.h>
#include <sched.h>
#include <sys/resource.h>
#include <unistd.h>
#include <utility>
#include <vector>

using namespace trigon::jit;
using namespace std::chrono_literals;
using Lock = std::unique_lock<std::mutex>;

/// A thirtieth of a busy core. With less, `fork` and `exit` could wait for
/// long.
constexpr int kNiceness = 15;
constexpr int kMostWorkers = 4;
/// A caller waits while the job runs for at least this much of each slice.
constexpr auto kSlice = 20ms, kLeastProgress = 5ms;

/// The background threads of the process. Its methods need the `state` lock.
struct trigon::jit::Crew {
  static Crew &get();

  /// Starts a thread if a job and a core are free.
  void hire();
  void work(Lock &lock);
  /// Waits until no thread is left.
  void pause(Lock &lock);
  int countPlaces() const;
  /// The first job that can start, and its board.
  std::pair<std::shared_ptr<Board>, std::deque<Board::Job>::iterator> findJob();

  std::mutex compiler, state;
  std::condition_variable changed;
  /// Those that may have jobs, the latest to post first.
  std::vector<std::shared_ptr<Board>> boards;
  int workers = 0;
  bool isCallerWaiting = false;
  std::atomic<int> pauses = 0;
};

static void stopForExit() {
  Lock lock = lockState();
  Crew::get().pause(lock);
}

Crew &Crew::get() {
  // It is never destroyed, as other threads may outlive `main`.
  static Crew &crew = *[] {
    auto prepare = [] {
      get().compiler.lock();
      Lock lock = lockState();
      get().pause(lock);
      lock.release();
    };
    auto resume = [] {
      --get().pauses;
      get().state.unlock();
      get().compiler.unlock();
    };
    auto *created = new Crew;
    pthread_atfork(prepare, resume, resume);
    return created;
  }();
  return crew;
}

Lock trigon::jit::lockCompiler() { return Lock(Crew::get().compiler); }
Lock trigon::jit::lockState() { return Lock(Crew::get().state); }

void Crew::pause(Lock &lock) {
  ++pauses;
  changed.wait(lock, [&] { return workers == 0; });
}

/// A core is left to the caller, unless that only waits.
int Crew::countPlaces() const {
  cpu_set_t cores;
  int count =
      sched_getaffinity(0, sizeof cores, &cores) ? 1 : CPU_COUNT(&cores);
  return pauses
             ? 0
             : std::clamp(count - (isCallerWaiting ? 0 : 1), 1, kMostWorkers);
}

std::pair<std::shared_ptr<Board>, std::deque<Board::Job>::iterator>
Crew::findJob() {
  for (const std::shared_ptr<Board> &board : boards) {
    auto job = std::ranges::find_if(board->jobs, [&](const Board::Job &each) {
      auto awaited = board->entries.find(each.after);
      return !board->entries.contains(each.key) &&
             (each.after.empty() ||
              (awaited != board->entries.end() && awaited->second.result));
    });
    if (job != board->jobs.end())
      return {board, job};
  }
  return {};
}

/// LLVM's statics must outlive the threads. Those that it makes late are
/// destroyed before any handler that we could register, but after the
/// thread-local objects of the thread that exits.
static void prepareForExit() {
  struct Sentinel {
    ~Sentinel() { stopForExit(); }
  };
  if (gettid() == getpid()) {
    [[maybe_unused]] static thread_local Sentinel sentinel;
  }
  [[maybe_unused]] static int registered = std::atexit(stopForExit);
}

void Crew::hire() {
  if (workers >= countPlaces() || !findJob().first)
    return;
  prepareForExit();
  auto start = [](void *) -> void * {
    setpriority(PRIO_PROCESS, gettid(), kNiceness);
    Lock lock = lockState();
    get().work(lock);
    return nullptr;
  };
  // Signals are for the program's own threads.
  sigset_t all, previous;
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &previous);
  if (pthread_t thread; pthread_create(&thread, nullptr, start, nullptr) == 0) {
    pthread_detach(thread);
    ++workers;
  }
  pthread_sigmask(SIG_SETMASK, &previous, nullptr);
}

void Crew::work(Lock &lock) {
  while (workers <= countPlaces()) {
    auto [board, place] = findJob();
    if (!board)
      break;
    Board::Job job = std::move(*place);
    board->jobs.erase(place);
    Board::Result awaited =
        job.after.empty() ? nullptr : board->entries[job.after].result;
    Board::Entry &entry = board->entries[job.key];
    pthread_getcpuclockid(pthread_self(), &entry.clock.emplace());
    hire();

    lock.unlock();
    Board::Result result = std::exchange(job.run, nullptr)(awaited);
    lock.lock();
    if (!entry.result)
      entry.result = std::move(result);
    entry.isRunning = false;
    changed.notify_all();
  }
  --workers;
  changed.notify_all();
}

static std::chrono::nanoseconds readClock(clockid_t clock) {
  timespec time = {};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) +
         std::chrono::nanoseconds(time.tv_nsec);
}

Board::Result Board::obtain(const std::string &key,
                            const std::function<Result()> &make) {
  Crew &crew = Crew::get();
  Lock lock = lockState();
  Entry &entry = entries[key];
  for (bool advances = true;
       advances && !entry.result && entry.isRunning && entry.clock;) {
    crew.isCallerWaiting = true;
    crew.hire();
    clockid_t clock = *entry.clock;
    std::chrono::nanoseconds before = readClock(clock);
    advances =
        crew.changed.wait_for(lock, kSlice, [&] { return !entry.isRunning; }) ||
        readClock(clock) - before >= kLeastProgress;
    crew.isCallerWaiting = false;
  }
  if (!entry.result) {
    lock.unlock();
    Result result = make();
    lock.lock();
    // Other jobs may already have taken that of the background.
    if (!entry.result)
      entry.result = std::move(result);
    crew.hire();
  }
  return entry.result;
}

void Board::post(std::deque<Job> posted) {
  Crew &crew = Crew::get();
  Lock lock = lockState();
  // The old jobs are destroyed outside the lock.
  jobs.swap(posted);
  std::erase(crew.boards, shared_from_this());
  if (!jobs.empty())
    crew.boards.insert(crew.boards.begin(), shared_from_this());
  crew.hire();
}

void Board::close() {
  isClosed = true;
  post({});
}

bool Board::shouldStop() const { return isClosed || Crew::get().pauses; }
