//===- CallTest.cpp - Arguments, results, errors and variants -------------===//

#include "Harness.h"

#include <cstring>

using namespace trigon::test;

namespace {

const char *const matrix =
    R"({"name": "points", "type": "i32", "shape": ["n", 3]})";

int32_t flatten(TrigonContext *, int64_t *frame) {
  give(frame + 3, arrayAt(frame[0]), frame[1] * frame[2]);
  return 0;
}

TEST(Call, NamesTheArgumentThatDoesNotFit) {
  Harness f;
  f.parameters = matrix;
  std::vector<int32_t> data = sequence(6);
  auto refusal = [&](TrigonValue value) {
    EXPECT_EQ(f.call(doNothing, {value}), TRIGON_INVALID_ARGUMENT);
    return f.error();
  };
  Argument good{data.data(), {2, 3}};
  TrigonValue doubles = good.value();
  doubles.tensor.element = {TRIGON_FLOAT, 64, 1};
  EXPECT_EQ(refusal(doubles), "argument 'points' of 'f' has the wrong element "
                              "type: expected i32[n, 3], got f64[2, 3]");
  EXPECT_THAT(refusal(Argument{data.data(), {6}}.value()), HasSubstr("rank"));
  EXPECT_THAT(refusal(Argument{data.data(), {3, 2}}.value()),
              HasSubstr("shape: expected i32[n, 3], got i32[3, 2]"));
  EXPECT_THAT(refusal(Argument{nullptr, {2, 3}}.value()), HasSubstr("no data"));
  EXPECT_THAT(
      refusal(Argument{data.data(), {2, 3}, {}, TRIGON_DEVICE_CUDA}.value()),
      HasSubstr("only the 'cuda' target"));
  EXPECT_EQ(f.call(doNothing, {good.value()}), TRIGON_OK);
  EXPECT_EQ(f.error(), "");
}

TEST(Call, RefusesAnotherAbiAndABrokenDescription) {
  Harness f;
  f.parameters = "{";
  EXPECT_EQ(f.call(doNothing), TRIGON_INVALID_ARGUMENT);
  EXPECT_THAT(f.error(), HasSubstr("malformed"));
  f.function.abiVersion = 99;
  EXPECT_EQ(f.call(doNothing), TRIGON_INVALID_ARGUMENT);
  EXPECT_THAT(f.error(), HasSubstr("version 99"));
}

TEST(Call, ReadsANewDescriptionAtAnOldAddress) {
  Harness f;
  std::string text = R"({"name": "f", "target": "cpu", "results": [],
                         "parameters": [{"name": "x", "type": "i32"}]})";
  TrigonUnit unit = doNothing;
  TrigonFunction function{TRIGON_ABI_VERSION, text.c_str(), &unit};
  int32_t number = 1;
  TrigonValue scalar = Argument{&number}.value();
  EXPECT_EQ(trigon_call(f.context.get(), &function, &scalar, nullptr),
            TRIGON_OK);
  text[text.find("i32")] = 'f';
  EXPECT_EQ(trigon_call(f.context.get(), &function, &scalar, nullptr),
            TRIGON_INVALID_ARGUMENT);
}

TEST(Call, MakesAnyLayoutContiguous) {
  for (const char *target : {"cpu", "cuda-sim"}) {
    Harness f;
    f.target = target;
    f.parameters = matrix;
    f.resultTypes = Harness::vector;
    std::vector<int32_t> data = sequence(12);
    auto seen = [&](Argument argument) {
      EXPECT_EQ(f.call(flatten, {argument.value()}), TRIGON_OK) << f.error();
      return f.result();
    };
    EXPECT_THAT(seen({data.data(), {2, 3}, {1, 2}}),
                ElementsAre(0, 2, 4, 1, 3, 5));
    EXPECT_THAT(seen({data.data(), {2, 3}, {6, 1}}),
                ElementsAre(0, 1, 2, 6, 7, 8));
    EXPECT_THAT(seen({&data[5], {2, 3}, {0, -2}}),
                ElementsAre(5, 3, 1, 5, 3, 1));
    EXPECT_THAT(seen({nullptr, {0, 3}}), ElementsAre());
  }
}

TEST(Call, BorrowsAnAlignedArrayAndCopiesAMisalignedOne) {
  Harness f;
  f.parameters = Harness::vector;
  std::vector<int32_t> data(4);
  char *odd = reinterpret_cast<char *>(data.data()) + 1;
  std::memcpy(odd, sequence(3).data(), 12);
  f.call(
      [&](TrigonContext *, int64_t *frame) {
        EXPECT_EQ(frame[0] % 4, 0);
        EXPECT_EQ(arrayAt(frame[0])[2], 2);
        return 0;
      },
      {Argument{odd, {3}}.value()});
  f.call(
      [&](TrigonContext *, int64_t *frame) {
        EXPECT_EQ(arrayAt(frame[0]), data.data());
        return 0;
      },
      {Argument{data.data(), {4}}.value()});
}

TEST(Call, ResultsShareMemoryWithNothing) {
  Harness f;
  f.parameters = Harness::vector;
  f.resultTypes = f.parameters + "," + f.parameters + "," + f.parameters +
                  R"(, {"type": "i32"})";
  std::vector<int32_t> data = sequence(2);
  int32_t *made = nullptr;
  ASSERT_EQ(f.call(
                [&](TrigonContext *context, int64_t *frame) {
                  made = allocate(context, 1);
                  *made = 7;
                  trigon_rt_retain(context, made);
                  trigon_rt_retain(context, arrayAt(frame[0]));
                  give(frame + 2, arrayAt(frame[0]), 2);
                  give(frame + 4, made, 1);
                  give(frame + 6, made, 1);
                  frame[8] = 42;
                  return 0;
                },
                {Argument{data.data(), {2}}.value()}),
            TRIGON_OK);
  EXPECT_NE(f.results[0].tensor.data, data.data());
  EXPECT_EQ(f.results[1].tensor.data, made);
  EXPECT_NE(f.results[2].tensor.data, made);
  EXPECT_EQ(f.result(0), data);
  EXPECT_THAT(f.result(2), ElementsAre(7));
  EXPECT_EQ(*static_cast<int32_t *>(f.results[3].tensor.data), 42);
}

TEST(Call, FormatsAFaultAndPrefersARecordedOne) {
  Harness f;
  EXPECT_EQ(f.call([](TrigonContext *context, int64_t *) {
    trigon_rt_fail(context, "a.tg:1:2: {{k}} = {}, {{}}, {{{}}}", -1, 2, 3);
    return 1;
  }),
            TRIGON_FAULT);
  EXPECT_EQ(f.error(), "a.tg:1:2: {k} = -1, {}, {2}");
  f.call([](TrigonContext *context, int64_t *) {
    const char *message = "index {}";
    *trigon_rt_record(context) = {std::bit_cast<int64_t>(message), {9}};
    trigon_rt_fail(context, "later", 0, 0, 0);
    return 1;
  });
  EXPECT_EQ(f.error(), "index 9");
}

/// Two sites of one family; only the first has `dense`.
struct Variants : testing::Test, Harness {
  Variants() {
    sites = R"({"family": "search", "location": "a.tg:3:4",
                "variants": [{"name": "plain", "unit": 1}, {"name": "dense", "unit": 2}],
                "declined": {"quantized": "the metric is no product"}},
               {"family": "search", "variants": [{"name": "plain", "unit": 3}]})";
    function.compiler = &compiled;
    function.compile = [](void *log, int64_t unit,
                          const char **) -> TrigonUnit {
      static_cast<std::vector<int64_t> *>(log)->push_back(unit);
      return doNothing;
    };
  }

  TrigonStatus run() {
    return call([](TrigonContext *context, int64_t *frame) {
      return trigon_rt_dispatch(context, 0, 0, frame) ||
             trigon_rt_dispatch(context, 1, 0, frame) ||
             trigon_rt_dispatch(context, 1, 0, frame);
    });
  }

  std::vector<int64_t> compiled;
};

TEST_F(Variants, AreCompiledOnFirstUse) {
  EXPECT_EQ(run(), TRIGON_OK);
  EXPECT_EQ(run(), TRIGON_OK);
  EXPECT_THAT(compiled, ElementsAre(1, 3));
  EXPECT_THAT(report(), HasSubstr(R"("choices":{"search":"plain"})"));
}

TEST_F(Variants, AreForcedWhereASiteHasThem) {
  trigon_context_force(context.get(), "search", "dense");
  EXPECT_EQ(run(), TRIGON_OK);
  EXPECT_THAT(compiled, ElementsAre(2, 3));
  EXPECT_THAT(report(), HasSubstr(R"("choices":{"search":"dense"})"));
  EXPECT_THAT(
      report(),
      HasSubstr(R"({"site":1,"variant":"plain","forced":false,"runs":2})"));
}

TEST_F(Variants, ThatNoSiteHasAreRefusedBeforeAnythingRuns) {
  trigon_context_force(context.get(), "search", "quantized");
  EXPECT_EQ(run(), TRIGON_VARIANT_ERROR);
  EXPECT_THAT(error(), HasSubstr("the metric is no product (at a.tg:3:4)"));
  trigon_context_force(context.get(), "search", "fast");
  EXPECT_EQ(run(), TRIGON_VARIANT_ERROR);
  EXPECT_THAT(error(), HasSubstr("are plain, dense"));
  trigon_context_force(context.get(), "search", nullptr);
  trigon_context_force(context.get(), "sort", "radix");
  EXPECT_EQ(run(), TRIGON_VARIANT_ERROR);
  EXPECT_THAT(error(), HasSubstr("makes no 'sort' choice"));
  EXPECT_THAT(compiled, ElementsAre());
}

TEST_F(Variants, PassOnTheCompilersError) {
  function.compile = [](void *, int64_t, const char **error) -> TrigonUnit {
    *error = "cannot select";
    return nullptr;
  };
  EXPECT_EQ(run(), TRIGON_COMPILE_ERROR);
  EXPECT_EQ(error(), "cannot select");
}

} // namespace
