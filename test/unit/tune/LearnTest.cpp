//===- LearnTest.cpp - The learner, on timings whose answer is known ------===//

#include "trigon/tools/tune/Learn.h"
#include "trigon/tools/tune/Classifiers.h"
#include "trigon/tools/tune/Landmark.h"

#include "gmock/gmock.h"

#include <numeric>

using namespace llvm;
using namespace trigon;
using namespace trigon::tune;
using testing::DoubleNear;
using testing::ElementsAre;

constexpr size_t kModel = 0, kA = 1, kB = 2;

/// Inputs of rising `size`, which alternate in `order`. That has a cheap level,
/// which says nothing, and one that takes `price`.
static Records
record(size_t count, double price,
       function_ref<std::vector<Outcome>(double size, bool isOrdered)> time) {
  Records records{{{"size", 0}, {"order@1", 1}, {"order@2", 2}},
                  {{0, true}, {1, false}, {1, false}},
                  {{}, {"a", {}}, {"b", {}}},
                  {},
                  {}};
  for (size_t number = 0; number < count; ++number) {
    auto size = static_cast<double>(number + 1);
    bool isOrdered = number % 2;
    records.samples.push_back({{size, 0.5, isOrdered ? 1.0 : 0.0},
                               {0, price / 10, price},
                               time(size, isOrdered)});
  }
  return records;
}

static std::vector<size_t> listAll(const Records &records) {
  std::vector<size_t> inputs(records.samples.size());
  std::iota(inputs.begin(), inputs.end(), 0);
  return inputs;
}

static Lesson learnFrom(const Records &records) {
  Partition partition(records.samples.size());
  Clusters clusters(records, partition.training, 4);
  std::vector<size_t> tuned;
  tuned.reserve(clusters.size());
  for (size_t cluster = 0; cluster < clusters.size(); ++cluster)
    tuned.push_back(records.getLabel(clusters.getRepresentative(cluster)));
  return learn(records, partition, clusters, tuned);
}

static std::string pick(const Classifier &classifier, const Tree &leaf) {
  return leaf.isLeaf() ? classifier.landmarks[leaf.landmark].describe()
                       : "a test";
}

static std::vector<Outcome> byOrder(double, bool isOrdered) {
  return {{5}, {isOrdered ? 1.0 : 3.0}, {isOrdered ? 4.0 : 1.0}};
}

TEST(Learn, FindsAThresholdOnASize) {
  Lesson lesson =
      learnFrom(record(80, 0.01, [](double size, bool) -> std::vector<Outcome> {
        return {{5}, {size <= 30 ? 1.0 : 3.0}, {size <= 30 ? 3.0 : 1.0}};
      }));
  const Classifier &classifier = lesson.classifier;
  ASSERT_EQ(classifier.tree.feature, "size");
  EXPECT_EQ(classifier.tree.threshold, 30);
  EXPECT_EQ(pick(classifier, classifier.tree.branches[0]), "a");
  EXPECT_EQ(pick(classifier, classifier.tree.branches[1]), "b");
  EXPECT_THAT(classifier.ranges.at("size"), ElementsAre(0.5, 160));
  EXPECT_EQ(lesson.evaluation.testInputs, 20U);
}

TEST(Learn, BuysTheLevelThatTells) {
  Lesson lesson = learnFrom(record(80, 0.1, byOrder));
  EXPECT_EQ(lesson.classifier.tree.feature, "order@2");
  const Evaluation &table = lesson.evaluation;
  EXPECT_DOUBLE_EQ(table.twoLevel.ratio, 1);
  EXPECT_DOUBLE_EQ(table.twoLevel.fullRatio, 1.1);
  EXPECT_DOUBLE_EQ(table.dynamicOracle.ratio, 1);
  EXPECT_NEAR(table.oneLevel.fullRatio - table.oneLevel.ratio, 0.11, 1e-9);
  EXPECT_THAT(table.curve.back(), DoubleNear(table.staticOracle.ratio, 1e-9));
  EXPECT_LE(table.curve.front(), 1);
}

TEST(Learn, LeavesAFeatureThatCostsMoreThanItSaves) {
  Classifier classifier = learnFrom(record(80, 2, byOrder)).classifier;
  EXPECT_EQ(pick(classifier, classifier.tree), "a");
}

TEST(Learn, ExtractsOnlyWhereItPays) {
  Classifier classifier =
      learnFrom(record(160, 0.2, [](double size, bool isOrdered) {
        return size <= 80 ? std::vector<Outcome>{{5}, {1}, {3}}
                          : byOrder(size, isOrdered);
      })).classifier;
  ASSERT_EQ(classifier.tree.feature, "size");
  EXPECT_EQ(pick(classifier, classifier.tree.branches[0]), "a");
  EXPECT_EQ(classifier.tree.branches[1].feature, "order@2");
}

TEST(Learn, KeepsTheCostModelAgainstNoise) {
  Classifier classifier =
      learnFrom(record(40, 0.01, [](double size, bool) -> std::vector<Outcome> {
        return {{1}, {1 + (0.01 * std::sin(size * size))}, {2}};
      })).classifier;
  EXPECT_EQ(pick(classifier, classifier.tree), "the cost model");
}

TEST(Learn, MeetsTheRequiredShare) {
  // "a" is fast, and inaccurate on one input in ten, which no feature tells.
  Records records =
      record(200, 1, [](double size, bool) -> std::vector<Outcome> {
        return {{4, 1},
                {1, std::fmod(std::floor(size / 2), 10) == 0 ? 0.0 : 1.0},
                {2, 1}};
      });
  records.requirement = {1, 0.95};
  Classifier strict = learnFrom(records).classifier;
  EXPECT_EQ(pick(strict, strict.tree), "b");
  records.requirement.share = 0.8;
  Classifier lax = learnFrom(records).classifier;
  EXPECT_EQ(pick(lax, lax.tree), "a");
}

TEST(Learn, LabelsByTimeAndElseByAccuracy) {
  Records records = record(1, 0, [](double, bool) -> std::vector<Outcome> {
    return {{4, 0.9}, {1, 0.5}, {2, 0.8}};
  });
  for (auto [threshold, label] :
       {std::pair{0.4, kA}, {0.8, kB}, {0.99, kModel}}) {
    records.requirement.threshold = threshold;
    EXPECT_EQ(records.getLabel(0), label);
  }
}

TEST(Learn, BuildsThePapersCostMatrix) {
  // Both inputs are labelled "b", and one of them misses under "a".
  Records records =
      record(2, 0, [](double, bool isOrdered) -> std::vector<Outcome> {
        return {{5, 1}, {isOrdered ? 0.5 : 3, isOrdered ? 0.0 : 1}, {1, 1}};
      });
  records.requirement.threshold = 1;
  EXPECT_THAT(buildCostMatrix(records, {0, 1})[kB],
              ElementsAre(4, (0.5 * 0.5 * 4) + 1, 0));
  EXPECT_EQ(findCommonest(records, {0, 1}), Tree::leaf(kB));
}

TEST(Learn, StopsExaminingOnceItIsSure) {
  Records records = record(40, 0.1, byOrder);
  Tree tree = examineIncrementally(records, listAll(records), {2, 0}, 2, 0.9);
  EXPECT_EQ(tree.feature, "order@2");
  EXPECT_THAT(tree.branches, ElementsAre(Tree::leaf(kB), Tree::leaf(kA)));
  EXPECT_TRUE(
      examineIncrementally(records, listAll(records), {2, 0}, 2, 0.4).isLeaf());
}

TEST(Clusters, AreRepresentedByTheirOwnInputs) {
  Records records = record(20, 0, byOrder);
  for (Sample &sample : records.samples)
    sample.features[0] = 7;
  Clusters clusters(records, listAll(records), 5);
  ASSERT_EQ(clusters.size(), 2U);
  for (size_t cluster : {0, 1})
    EXPECT_EQ(clusters.findNearest(
                  records.samples[clusters.getRepresentative(cluster)]),
              cluster);
}

TEST(Landmark, SearchesTheVariantsAndThenTheirParameters) {
  DecisionInfo decision{
      "d",
      "f",
      {"slow", "tiled", "flat"},
      {{"tile", {0, 8, 16, 32}, {"tiled"}}, {"unused", {0, 1}, {"slow"}}},
      {}};
  std::map<std::string, double> times = {
      {"slow", 9},           {"flat", 2},          {"tiled", 3},
      {"tiled tile=8", 2.5}, {"tiled tile=16", 1}, {"tiled tile=32", 0.99}};
  auto search = [&](bool hasTime) {
    auto trial = [&](const Configuration &tried, double) -> Expected<Outcome> {
      return Outcome{times.at(tried.describe())};
    };
    return cantFail(searchLandmark(decision, {}, {2}, trial,
                                   [&] { return hasTime; }))
        .describe();
  };
  EXPECT_EQ(search(true), "tiled tile=16");
  EXPECT_EQ(search(false), "flat");
}
