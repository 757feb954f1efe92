//===- SimulatorTest.cpp - Right and wrong kernels under cuda-sim ---------===//

#include "../runtime/Harness.h"
#include "Kernel.h"

#include <cmath>

using namespace trigon::test;

namespace {

const std::string barrier = "\nnvvm.barrier0\n";
const std::string warpBarrier = "\nnvvm.bar.warp.sync %full : i32\n";
const std::string storeY = "\nllvm.store %y, %to : i32, !global\n";
const std::string putInTile = R"(
  %mine = llvm.call @tile(%tid) : (i32) -> !shared
  llvm.store %x, %mine : i32, !shared
)";

/// Reads the word of thread `tid ^ distance` into the result.
std::string takeFromTile(int distance) {
  return "%other = llvm.xor %tid, %c" + std::to_string(distance) + R"( : i32
    %theirs = llvm.call @tile(%other) : (i32) -> !shared
    %y = llvm.load %theirs : !shared -> i32)" +
         storeY;
}

/// Runs `code` in the threads below 16.
std::string inLowThreads(const std::string &code) {
  return R"(
    %low = llvm.icmp "ult" %tid, %c16 : i32
    llvm.cond_br %low, ^low, ^all
  ^low:
  )" + code +
         "\nllvm.br ^all\n^all:\n";
}

struct Simulator : testing::Test, Harness {
  Simulator() {
    target = "cuda-sim";
    parameters = resultTypes = vector;
  }

  /// Launches a kernel on `in[id] = id`, and gives the error.
  std::string run(const std::string &body, int64_t blocks = 1,
                  int64_t threads = 64) {
    Kernel kernel{body, attributes};
    const TrigonKernel *code = kernel.simulated();
    if (!code)
      return kernel.diagnostics;
    std::vector<int32_t> in = sequence(static_cast<int32_t>(blocks * threads));
    TrigonStatus status = call(
        [&](TrigonContext *context, int64_t *frame) {
          give(frame + 2, allocate(context, frame[1]), frame[1]);
          prepare(frame);
          std::array<void *, 2> arguments{frame + 2, frame};
          return trigon_rt_launch(context, code, blocks, threads,
                                  arguments.data());
        },
        {Argument{in.data(), {std::ssize(in)}}.value()});
    EXPECT_EQ(status, error().empty() ? TRIGON_OK : TRIGON_DEVICE_ERROR);
    return error();
  }

  void expectResult(const std::function<int32_t(int32_t id)> &expected) {
    ASSERT_NE(results[0].release, nullptr);
    std::vector<int32_t> wanted =
        sequence(static_cast<int32_t>(result().size()));
    std::ranges::transform(wanted, wanted.begin(), expected);
    EXPECT_EQ(result(), wanted);
  }

  std::string attributes;
  std::function<void(int64_t *frame)> prepare = [](int64_t *) {};
};

TEST_F(Simulator, ExchangesThroughSharedMemory) {
  EXPECT_EQ(run(putInTile + barrier + takeFromTile(63), 10), "");
  expectResult([](int32_t id) { return id ^ 63; });
  EXPECT_EQ(counter("global_requests"), 40);
  EXPECT_EQ(counter("global_sectors"), 160);
  EXPECT_EQ(counter("global_bytes"), 160 * 32);
  EXPECT_EQ(counter("shared_requests"), 40);
  EXPECT_EQ(counter("shared_bank_conflicts"), 0);
  EXPECT_EQ(counter("idle_lanes"), 0);
  EXPECT_EQ(counter("longest_warp_requests"), 2);
  EXPECT_EQ(run(putInTile + warpBarrier + takeFromTile(31)), "");
  expectResult([](int32_t id) { return id ^ 31; });
}

TEST_F(Simulator, CountsConflictsSectorsAndIdleLanes) {
  EXPECT_EQ(run(inLowThreads(R"(
    %wide = llvm.mul %tid, %c4 : i32
    %word = llvm.call @tile(%wide) : (i32) -> !shared
    llvm.store volatile %tid, %word : i32, !shared
    %far = llvm.getelementptr %out[%wide] : (!global, i32) -> !global, i32
    llvm.store %tid, %far : i32, !global)")),
            "");
  EXPECT_EQ(counter("shared_bank_conflicts"), 1);
  EXPECT_EQ(counter("global_sectors"), 8);
  EXPECT_EQ(counter("active_lanes"), 32);
  EXPECT_EQ(counter("idle_lanes"), 32);
}

TEST_F(Simulator, Shuffles) {
  auto shuffle = [&](const std::string &mode, const std::string &clamp) {
    EXPECT_EQ(run("%clamp = llvm.mlir.constant(" + clamp +
                  " : i32) : i32\n%y = nvvm.shfl.sync " + mode +
                  " %full, %x, %c3, %clamp : i32 -> i32" + storeY),
              "");
  };
  shuffle("bfly", "31");
  expectResult([](int32_t id) { return id ^ 3; });
  shuffle("up", "0");
  expectResult([](int32_t id) { return id % 32 < 3 ? id : id - 3; });
  shuffle("down", "31");
  expectResult([](int32_t id) { return id % 32 > 28 ? id : id + 3; });
  shuffle("idx", "0x181f");
  expectResult([](int32_t id) { return (id / 8 * 8) + 3; });
}

TEST_F(Simulator, Votes) {
  auto vote = [&](const std::string &kind) {
    return run(R"(%p = llvm.icmp "ult" %x, %c35 : i32
      %v = nvvm.vote.sync )" +
                   kind + R"( %full, %p -> i1
      %y = llvm.zext %v : i1 to i32)" +
                   storeY,
               1, 96);
  };
  EXPECT_EQ(vote("all"), "");
  expectResult([](int32_t id) { return id < 32; });
  EXPECT_EQ(vote("any"), "");
  expectResult([](int32_t id) { return id < 64; });
  EXPECT_EQ(vote("uni"), "");
  expectResult([](int32_t id) { return id / 32 != 1; });
  EXPECT_EQ(run(R"(%p = llvm.icmp "ult" %x, %c35 : i32
    %ballot = nvvm.vote.sync ballot %full, %p -> i32
    %below = nvvm.read.ptx.sreg.lanemask.lt : i32
    %before = llvm.and %ballot, %below : i32
    %y = llvm.intr.ctpop(%before) : (i32) -> i32)" +
                storeY),
            "");
  expectResult([](int32_t id) { return id < 32 ? id : std::min(id - 32, 3); });
}

TEST_F(Simulator, CountsAtABarrier) {
  EXPECT_EQ(run(R"(%p = llvm.and %x, %c1 : i32
    %y = nvvm.barrier #nvvm.reduction<popc> %p -> i32)" +
                storeY),
            "");
  expectResult([](int32_t) { return 32; });
}

TEST_F(Simulator, RunsAtomicsLocalArraysAndRoots) {
  EXPECT_EQ(run(R"(
    %local = llvm.alloca %c8 x f32 : (i32) -> !llvm.ptr
    %slot = llvm.and %x, %c7 : i32
    %place = llvm.getelementptr %local[%slot] : (!llvm.ptr, i32) -> !llvm.ptr, f32
    %f = llvm.sitofp %x : i32 to f32
    llvm.store volatile %f, %place : f32, !llvm.ptr
    %g = llvm.load volatile %place : !llvm.ptr -> f32
    %root = llvm.intr.sqrt(%g) : (f32) -> f32
    llvm.store %root, %to : f32, !global)"),
            "");
  expectResult([](int32_t id) {
    return std::bit_cast<int32_t>(std::sqrt(static_cast<float>(id)));
  });
  EXPECT_EQ(
      run(R"(%y = llvm.atomicrmw add %in, %c1 syncscope("device") monotonic : !global, i32)" +
              storeY,
          20),
      "");
  std::vector<int32_t> tickets = result();
  std::ranges::sort(tickets);
  EXPECT_EQ(tickets, sequence(20 * 64));
}

TEST_F(Simulator, LetsAThreadWaitForAnother) {
  EXPECT_EQ(run(R"(
    %turn = llvm.sub %c63, %tid : i32
    llvm.br ^wait
  ^wait:
    %now = llvm.load volatile %in : !global -> i32
    %mine = llvm.icmp "eq" %now, %turn : i32
    llvm.cond_br %mine, ^go, ^wait
  ^go:
    %y = llvm.atomicrmw add %in, %c1 monotonic : !global, i32)" +
                storeY),
            "");
  expectResult([](int32_t id) { return 63 - id; });
}

TEST_F(Simulator, LeavesMaskedLanesAndFreshMemoryAlone) {
  EXPECT_EQ(run(R"(
    %bits = llvm.lshr %c1, %tid : i32
    %nibble = llvm.trunc %bits : i32 to i4
    %mask = llvm.bitcast %nibble : i4 to vector<4xi1>
    %v = llvm.mlir.constant(dense<7> : vector<4xi32>) : vector<4xi32>
    llvm.intr.masked.store %v, %to, %mask {alignment = 4 : i32} : vector<4xi32>, vector<4xi1> into !global)",
                1, 2),
            "");
  EXPECT_THAT(result(), ElementsAre(7, static_cast<int32_t>(0xCDCDCDCD)));
}

TEST_F(Simulator, ReportsSharedRaces) {
  EXPECT_EQ(run(putInTile + takeFromTile(1)),
            "kernel 'k_1', block 0, thread 1: shared-memory race: it writes "
            "offset 4, which block 0, thread 0 read with no barrier between");
  EXPECT_THAT(run(putInTile + warpBarrier + takeFromTile(32)),
              HasSubstr("shared-memory race"));
  EXPECT_THAT(run(putInTile + barrier + takeFromTile(1) +
                  "llvm.store %y, %mine : i32, !shared"),
              HasSubstr("shared-memory race"));
}

TEST_F(Simulator, OrdersOnlyTheLanesOfAMask) {
  std::string halves = putInTile + R"(
    %half = llvm.and %tid, %c16 : i32
    %sixteen = llvm.mlir.constant(0xffff : i32) : i32
    %mask = llvm.shl %sixteen, %half : i32
    nvvm.bar.warp.sync %mask : i32
  )";
  EXPECT_EQ(run(halves + takeFromTile(15)), "");
  EXPECT_THAT(run(halves + takeFromTile(16)), HasSubstr("shared-memory race"));
}

TEST_F(Simulator, ReportsGlobalRacesButNotNeighbouringBytes) {
  context.reset(trigon_context_create(1));
  EXPECT_THAT(
      run(R"(%p = llvm.getelementptr %out[%tid] : (!global, i32) -> !global, i32
    llvm.store %x, %p : i32, !global)",
          2),
      HasSubstr("block 1, thread 0: global-memory race"));
  EXPECT_EQ(
      run(R"(%p = llvm.getelementptr %out[%id] : (!global, i32) -> !global, i8
    %byte = llvm.trunc %x : i32 to i8
    llvm.store %byte, %p : i8, !global)",
          2),
      "");
}

TEST_F(Simulator, MultipliesFragments) {
  // Only a0 and b0 are set: codes 4t of row g are %x = 4g + t, and those of
  // each column 1. A lane reports c0 + c3, of rows g and g + 8.
  const std::string product = R"(
    %d = llvm.call_intrinsic "llvm.nvvm.mma.m16n8k32.row.col.s8"(
        %x, %c0, %c0, %c0, %c1, %c0, %c0, %c0, %c0, %c7)
        : (i32, i32, i32, i32, i32, i32, i32, i32, i32, i32)
        -> !llvm.struct<(i32, i32, i32, i32)>
    %upper = llvm.extractvalue %d[0] : !llvm.struct<(i32, i32, i32, i32)>
    %lower = llvm.extractvalue %d[3] : !llvm.struct<(i32, i32, i32, i32)>
    %y = llvm.add %upper, %lower : i32)" +
                              storeY;
  EXPECT_EQ(run(product), "");
  expectResult([](int32_t id) { return (id / 4 * 16) + 6 + 7; });
  EXPECT_THAT(run(inLowThreads(product)), HasSubstr("divergent collective"));
  EXPECT_THAT(run(product, 1, 40), HasSubstr("needs a whole warp"));
}

TEST_F(Simulator, CompletesACopyOnlyWhenItIsAwaited) {
  const std::string copy = inLowThreads(R"(
    %first = llvm.mul %tid, %c4 : i32
    %target = llvm.call @tile(%first) : (i32) -> !shared
    %source = llvm.getelementptr %in[%first] : (!global, i32) -> !global, i32
    llvm.call_intrinsic "llvm.nvvm.cp.async.ca.shared.global.16"(%target, %source)
        : (!shared, !global) -> ())");
  const std::string await =
      "\nllvm.call_intrinsic \"llvm.nvvm.cp.async.wait.all\"() : () -> ()\n";
  EXPECT_EQ(run(copy + await + barrier + takeFromTile(63)), "");
  expectResult([](int32_t id) { return id ^ 63; });
  EXPECT_THAT(run(copy + barrier + await + takeFromTile(63)),
              HasSubstr("shared-memory race"));
  EXPECT_THAT(run(copy + barrier + takeFromTile(63)),
              HasSubstr("without awaiting"));
}

TEST_F(Simulator, ReportsDivergence) {
  EXPECT_THAT(run(inLowThreads(barrier)),
              HasSubstr("thread 0: divergent barrier: it waits at block "
                        "barrier 0, but thread 16 has exited"));
  EXPECT_THAT(run(inLowThreads(warpBarrier) + barrier),
              HasSubstr("divergent collective"));
  EXPECT_THAT(run("nvvm.bar.warp.sync %c1 : i32"),
              HasSubstr("leaves out its own lane"));
  EXPECT_EQ(run(putInTile + barrier + takeFromTile(1)), "");
}

TEST_F(Simulator, ReportsStrayAccesses) {
  auto storeAt = [](const std::string &offset) {
    return "%p = llvm.getelementptr %to[" + offset +
           R"(] : (!global) -> !global, i8
      llvm.store %x, %p : i32, !global)";
  };
  EXPECT_THAT(run(storeAt("4"), 1, 5),
              HasSubstr("thread 4: out-of-bounds write of 4 bytes at offset 20 "
                        "of a global array of 20 bytes"));
  EXPECT_THAT(run(storeAt("-4")), HasSubstr("at offset -4"));
  EXPECT_THAT(run(storeAt("2")), HasSubstr("misaligned write"));
  EXPECT_THAT(run(putInTile + barrier + takeFromTile(1), 1, 65),
              HasSubstr("offset 256 of a shared array of 256 bytes"));
  prepare = [&](int64_t *frame) {
    trigon_rt_release(context.get(), arrayAt(frame[2]));
    allocate(context.get(), frame[1]);
  };
  EXPECT_THAT(run(storeAt("0")), HasSubstr("freed global array"));
  prepare = [&](int64_t *frame) { frame[2] = std::bit_cast<int64_t>(this); };
  EXPECT_THAT(run(storeAt("0")), HasSubstr("not device memory"));
}

TEST_F(Simulator, RefusesWhatHardwareWould) {
  EXPECT_THAT(run("", 1, 1025), HasSubstr("1025 threads a block"));
  EXPECT_EQ(run("", 1, 1024), "");
  attributes = ", nvvm.maxntid = array<i32: 32, 1, 1>";
  EXPECT_THAT(run(""), HasSubstr("compiled for 1 to 32"));
}

TEST_F(Simulator, NamesAnInstructionThatItLacks) {
  EXPECT_THAT(run("%y = nvvm.read.ptx.sreg.clock : i32" + storeY),
              HasSubstr("sreg.clock', which the simulator lacks"));
}

TEST_F(Simulator, KeepsTheHostOutOfDeviceMemory) {
  prepare = [](int64_t *frame) { *arrayAt(frame[0]) = 1; };
  EXPECT_DEATH(run(""), "");
}

} // namespace
