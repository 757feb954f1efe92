//===- CudaTest.cpp - The cuda target, on a mock driver -------------------===//
//
// The mock is linked in, so it is the libcuda.so.1 that the runtime finds.
//
//===----------------------------------------------------------------------===//

#include "Harness.h"
#include "MockCuda.h"

using namespace trigon::test;

namespace {

struct Cuda : testing::Test, Harness {
  Cuda() {
    mockCuda = {};
    target = "cuda";
    parameters = resultTypes = vector;
  }

  ~Cuda() override {
    context.reset();
    releaseResults();
    EXPECT_EQ(mockCuda.allocations, 0);
    EXPECT_EQ(mockCuda.modules, 0);
    EXPECT_EQ(mockCuda.contextDepth, 0);
  }

  TrigonStatus increment(Argument argument) {
    return call(
        [&](TrigonContext *context, int64_t *frame) {
          EXPECT_EQ(trigon_rt_workers(context), 108);
          TrigonKernel kernel{"increment", ptx.c_str()};
          give(frame + 2, allocate(context, frame[1]), frame[1]);
          if (!frame[2])
            return 1;
          std::array<void *, 2> arguments{frame + 2, frame};
          return trigon_rt_launch(context, &kernel, 1, frame[1],
                                  arguments.data());
        },
        {argument.value()});
  }

  std::string ptx = ".version 8.0";
  std::vector<int32_t> data = sequence(3);
};

using CudaDeathTest = Cuda;

TEST_F(CudaDeathTest, AnOldDriverOrNoGpuIsAClearError) {
  // A driver that has once loaded stays, so this needs a process of its own.
  GTEST_FLAG_SET(death_test_style, "threadsafe");
  auto child = [&] {
    mockCuda.version = 11080;
    increment({data.data(), {3}});
    std::string errors = error();
    mockCuda = {.startResult = 100};
    TrigonStatus status = increment({data.data(), {3}});
    std::fputs((errors + error()).c_str(), stderr);
    std::_Exit(status);
  };
  EXPECT_EXIT(child(), testing::ExitedWithCode(TRIGON_DEVICE_ERROR),
              "too old: it supports CUDA 11.8.*install release 525.*"
              "cannot start CUDA: mock error.*check nvidia-smi");
}

TEST_F(Cuda, HostArraysGoThereAndBackOnTheCallersStream) {
  trigon_context_set_stream(context.get(), &data);
  ASSERT_EQ(increment({data.data(), {3}}), TRIGON_OK) << error();
  EXPECT_THAT(result(), ElementsAre(1, 2, 3));
  EXPECT_EQ(results[0].tensor.device.type, TRIGON_DEVICE_CPU);
  EXPECT_THAT(mockCuda.streams, ElementsAre(&data));
  EXPECT_EQ(counter("launches"), 1);
  increment({data.data(), {3}});
  EXPECT_EQ(counter("system_allocations"), 0);
}

TEST_F(Cuda, DeviceArraysAreUsedInPlaceUnlessStrided) {
  ASSERT_EQ(increment({data.data(), {3}, {}, TRIGON_DEVICE_CUDA}), TRIGON_OK);
  EXPECT_EQ(mockCuda.uploadedBytes, sizeof(TrigonRecord));
  EXPECT_EQ(results[0].tensor.device.type, TRIGON_DEVICE_CUDA);
  ASSERT_EQ(increment({&data[2], {2}, {-2}, TRIGON_DEVICE_CUDA}), TRIGON_OK);
  EXPECT_THAT(result(), ElementsAre(3, 1));
}

TEST_F(Cuda, BoundArraysStayOnTheDevice) {
  TrigonUnit keep = [](TrigonContext *, int64_t *frame) {
    give(frame + 2, arrayAt(frame[0]), frame[1]);
    return 0;
  };
  std::string common = R"({"name": "f", "target": "cuda", )";
  std::string binding = common + R"("results": [], "makes": [true, false],
      "parameters": [)" +
                        vector + "]}";
  std::string calling = common + R"("parameters": [], "takes": [true, false],
      "results": [)" + vector +
                        "]}";
  TrigonFunction binder{TRIGON_ABI_VERSION, binding.c_str(), &keep};
  TrigonFunction rest{TRIGON_ABI_VERSION, calling.c_str(), &keep};
  EXPECT_EQ(trigon_call(context.get(), &rest, nullptr, results.data()),
            TRIGON_INVALID_ARGUMENT);

  Argument argument{data.data(), {3}, {}, TRIGON_DEVICE_CUDA};
  TrigonValue value = argument.value();
  ASSERT_EQ(trigon_prepare(context.get(), &binder, &value, &rest), TRIGON_OK);
  data = {7, 7, 7};
  context.reset(trigon_context_create(1));
  ASSERT_EQ(trigon_call(context.get(), &rest, nullptr, results.data()),
            TRIGON_OK);
  EXPECT_THAT(result(), ElementsAre(0, 1, 2));
  EXPECT_EQ(results[0].tensor.device.type, TRIGON_DEVICE_CUDA);
  EXPECT_EQ(mockCuda.uploadedBytes, 2 * sizeof(TrigonRecord));
  trigon_unprepare(&rest);
}

TEST_F(Cuda, AnyDriverCallMayFail) {
  std::set<std::string_view> failed;
  for (int32_t device : {TRIGON_DEVICE_CPU, TRIGON_DEVICE_CUDA}) {
    for (int calls = 0;; ++calls) {
      context.reset(trigon_context_create(1));
      mockCuda.failed = "";
      mockCuda.callsUntilFailure = calls;
      TrigonStatus status = increment({&data[2], {2}, {-2}, device});
      mockCuda.callsUntilFailure = -1;
      if (mockCuda.failed.empty())
        break;
      SCOPED_TRACE(mockCuda.failed);
      failed.insert(mockCuda.failed);
      EXPECT_EQ(status, TRIGON_DEVICE_ERROR);
      EXPECT_THAT(error(), HasSubstr("mock error (CUDA error 999)"));
      EXPECT_EQ(mockCuda.contextDepth, 0);
      ASSERT_EQ(increment({data.data(), {3}}), TRIGON_OK) << error();
      EXPECT_THAT(result(), ElementsAre(1, 2, 3));
      releaseResults();
    }
    releaseResults();
  }
  EXPECT_GE(failed.size(), 11U);
}

TEST_F(Cuda, ModulesAreKnownByTheirText) {
  increment({data.data(), {3}});
  increment({data.data(), {3}});
  EXPECT_EQ(mockCuda.moduleLoads, 1);
  ptx.front() = '!';
  EXPECT_EQ(increment({data.data(), {3}}), TRIGON_DEVICE_ERROR);
  EXPECT_THAT(error(), HasSubstr("line 1: no version"));
}

TEST_F(Cuda, ReportsAFullDeviceAndAKernelsFault) {
  data.resize(1 << 20);
  EXPECT_EQ(increment({data.data(), {1 << 20}}), TRIGON_OUT_OF_MEMORY);
  EXPECT_THAT(error(), HasSubstr("on the GPU; pass the input in parts"));
  EXPECT_EQ(call(
                [](TrigonContext *context, int64_t *frame) {
                  const char *message = "index {}";
                  *trigon_rt_record(context) = {std::bit_cast<int64_t>(message),
                                                {4}};
                  int32_t first = 0;
                  return trigon_rt_read_back(context, &first, arrayAt(frame[0]),
                                             sizeof first);
                },
                {Argument{data.data(), {3}}.value()}),
            TRIGON_FAULT);
  EXPECT_EQ(error(), "index 4");
  EXPECT_EQ(counter("read_backs"), 1);
}

} // namespace
