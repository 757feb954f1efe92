//===- RaceTest.cpp - The queue and the slots, under ThreadSanitizer ------===//

#include "trigon/codegen/driver/Jit.h"

#include "llvm/Support/FileSystem.h"
#include "gmock/gmock.h"

#include <future>
#include <sys/resource.h>

using namespace llvm;
using namespace trigon;
using jit::Board;
using testing::ElementsAre;

/// The sanitizer cannot see how prebuilt code synchronises.
// NOLINTNEXTLINE(bugprone-reserved-identifier,readability-identifier-naming)
extern "C" const char *__tsan_default_suppressions() {
  return "race:libLLVM.so\nrace:libMLIR.so\n";
}

static Board::Result makeResult(std::string text) {
  return std::make_shared<const std::string>(std::move(text));
}

static std::string obtain(Board &board, const std::string &key) {
  auto lock = jit::lockCompiler();
  return *board.obtain(key, [] { return makeResult("the caller"); });
}

TEST(Board, RunsAJobAfterItsInputAtLowPriority) {
  auto board = std::make_shared<Board>();
  auto seen = std::make_shared<std::promise<std::pair<std::string, int>>>();
  auto future = seen->get_future();
  auto useUnit = [seen](const Board::Result &plan) {
    seen->set_value({*plan, getpriority(PRIO_PROCESS, gettid())});
    return makeResult("unit");
  };
  board->post({{"unit", "plan", useUnit},
               {"plan", "", [](const auto &) { return makeResult("plan"); }}});
  auto [plan, niceness] = future.get();
  EXPECT_EQ(plan, "plan");
  EXPECT_GE(niceness, 15);
  EXPECT_EQ(obtain(*board, "plan"), "plan");
  board->close();
}

TEST(Board, NeverLeavesACallerBehindAJobThatIsStuck) {
  auto board = std::make_shared<Board>();
  auto started = std::make_shared<std::promise<void>>();
  std::future<void> hasStarted = started->get_future();
  std::promise<void> release;
  auto block = [started,
                released = release.get_future().share()](const auto &) {
    started->set_value();
    released.wait();
    return makeResult("the background");
  };
  board->post({{"stuck", "", block},
               {"queued", "stuck", [](const auto &) { return nullptr; }}});
  hasStarted.wait();
  EXPECT_EQ(obtain(*board, "queued"), "the caller");
  EXPECT_EQ(obtain(*board, "stuck"), "the caller");
  board->close();
  EXPECT_TRUE(board->shouldStop());
  release.set_value();
}

static std::vector<float> callOn(Jit &compiler, StringRef name) {
  std::vector<float> keys{3, 1, 2};
  int64_t length = 3;
  TrigonValue argument{
      {keys.data(), {TRIGON_DEVICE_CPU, 0}, 1, {TRIGON_FLOAT, 32, 1}, &length}},
      result;
  TrigonContext *context = trigon_context_create(1);
  const TrigonFunction *function =
      cantFail(compiler.specialize(name, {})).get();
  // The runtime is not instrumented, so this stands for its reading of a slot.
  (void)std::atomic_ref(function->units[0]).load();
  if (trigon_call(context, function, &argument, &result) == TRIGON_OK) {
    std::copy_n(static_cast<float *>(result.tensor.data), length, keys.begin());
    result.release(result.owner);
  }
  trigon_context_destroy(context);
  return keys;
}

TEST(Jit, ServesThreadsWhileItCompilesAhead) {
  SmallString<64> home;
  ASSERT_FALSE(sys::fs::createUniqueDirectory("trigon", home));
  setenv("XDG_CACHE_HOME", home.c_str(), /*overwrite=*/1);
  Source source{"a.tg", "def up(x: f32[n]):\n    return sort(x)\n"
                        "def down(x: f32[n]):\n    return -sort(-x)\n"};
  // The first round learns the calls. The others miss the code under a new
  // name, and the last drops the program while the background has work left.
  for (int round = 0; round < 3; ++round) {
    source.name += ".tg";
    std::unique_ptr<Jit> compiler = cantFail(Jit::create(source, {}));
    auto work = [&] {
      EXPECT_THAT(callOn(*compiler, "up"), ElementsAre(1, 2, 3));
      if (round < 2)
        EXPECT_THAT(callOn(*compiler, "down"), ElementsAre(3, 2, 1));
    };
    std::jthread first(work), second(work);
  }
  EXPECT_FALSE(sys::fs::remove_directories(home));
}
