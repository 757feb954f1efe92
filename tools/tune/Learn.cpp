//===- Learn.cpp - Level two: the cheapest classifier ---------------------===//

#include "trigon/tools/tune/Learn.h"
#include "trigon/tools/tune/Classifiers.h"

#include "llvm/ADT/Sequence.h"
#include "llvm/ADT/SmallVectorExtras.h"
#include "llvm/ADT/StringExtras.h"

using namespace llvm;
using namespace trigon;
using namespace trigon::tune;
using Numbers = std::vector<size_t>;

/// From this many inputs, one in so many is kept for the report.
constexpr size_t kLeastToHoldOut = 8, kInputsPerTest = 4;
constexpr size_t kFolds = 10;
/// Subsets are exhaustive up to this many, which four extractors make.
constexpr size_t kMostSubsets = 256;
constexpr size_t kExaminedFeatures = 4, kCurveDraws = 64;
/// A classifier is trusted with sizes this many times beyond those it has seen.
constexpr double kReach = 2;
/// Among many recipes some win by luck. So each test of a tree must save this
/// share of one input's time, and any recipe this share of the cost model's.
constexpr double kCostPerTest = 0.05, kLeastGain = 0.005;

Partition::Partition(size_t inputs)
    : training(shuffle(inputs, 1)), test(training) {
  if (inputs < kLeastToHoldOut)
    return;
  test.resize(inputs / kInputsPerTest);
  training.erase(training.begin(), training.begin() + std::ssize(test));
}

//===----------------------------------------------------------------------===//
// The zoo
//===----------------------------------------------------------------------===//

namespace {
struct Recipe {
  std::string method;
  std::function<Tree(Inputs)> train;
};
} // namespace

/// Each extractor that costs something is absent, or present at one level.
static std::vector<Numbers> listSubsets(const Records &records) {
  std::vector<Numbers> subsets(1);
  size_t withoutThis = 0;
  for (auto [number, extraction] : enumerate(records.extractions)) {
    if (extraction.isFree)
      continue;
    if (number == 0 ||
        records.extractions[number - 1].extractor != extraction.extractor)
      withoutThis = subsets.size();
    for (size_t old = 0; old < withoutThis && subsets.size() < kMostSubsets;
         ++old) {
      subsets.push_back(subsets[old]);
      subsets.back().push_back(number);
    }
  }
  return subsets;
}

static Numbers getFeatures(const Records &records, const Numbers &extractions) {
  Numbers features;
  for (auto [number, feature] : enumerate(records.features))
    if (records.extractions[feature.extraction].isFree ||
        is_contained(extractions, feature.extraction))
      features.push_back(number);
  return features;
}

static Score scoreTree(const Records &records, Inputs inputs,
                       const Tree &tree) {
  return score(records, inputs, map_to_vector(inputs, [&](size_t input) {
                 return classify(records, tree, input);
               }));
}

/// The features that tell the most by themselves for their price, best first.
static Numbers rankFeatures(const Records &records, Inputs inputs) {
  auto ranked = to_vector(seq(records.features.size()));
  auto ratios = map_to_vector(ranked, [&](size_t feature) {
    Tree alone = examineIncrementally(records, inputs, feature, 4, 1);
    return scoreTree(records, inputs, alone).fullRatio;
  });
  std::ranges::sort(ranked, {}, [&](size_t feature) {
    return std::pair(ratios[feature], feature);
  });
  return ArrayRef(ranked).take_front(kExaminedFeatures).vec();
}

static std::vector<Recipe> listRecipes(const Records &records) {
  std::vector<Recipe> recipes;
  for (size_t landmark = 0; landmark < records.landmarks.size(); ++landmark)
    recipes.push_back(
        {"one landmark", [=](Inputs) { return Tree::leaf(landmark); }});
  recipes.insert(recipes.begin() + 1,
                 {"the commonest label", [&](Inputs inputs) {
                    return findCommonest(records, inputs);
                  }});

  bool canMiss = any_of(records.samples, [&](const Sample &sample) {
    return !all_of(sample.outcomes, [&](const Outcome &outcome) {
      return records.requirement.isMet(outcome);
    });
  });
  std::vector<std::shared_ptr<Costs>> ownCosts;
  static constexpr double kMissWeights[] = {1, 10};
  for (double missWeight : ArrayRef(kMissWeights).take_front(canMiss ? 2 : 1))
    ownCosts.push_back(
        std::make_shared<Costs>(getOwnCosts(records, missWeight)));
  for (const Numbers &subset : listSubsets(records))
    for (double penalty : {1.0, 0.3, 0.1}) {
      Numbers features = getFeatures(records, subset);
      recipes.push_back(
          {"a tree on the cost matrix", [=, &records](Inputs inputs) {
             return growTree(records, inputs, getLabelCosts(records, inputs),
                             features, penalty);
           }});
      for (const std::shared_ptr<Costs> &costs : ownCosts)
        recipes.push_back(
            {"a tree on each input's costs", [=, &records](Inputs inputs) {
               return growTree(records, inputs, *costs, features, penalty);
             }});
    }

  for (size_t bins : {2, 3})
    for (double confidence : {0.6, 0.8, 0.95})
      recipes.push_back(
          {"incremental examination", [=, &records](Inputs inputs) {
             return examineIncrementally(records, inputs,
                                         rankFeatures(records, inputs), bins,
                                         confidence);
           }});
  return recipes;
}

/// Each input is classified by a tree that was trained without it.
static Score crossValidate(const Records &records, Inputs inputs,
                           const Recipe &recipe) {
  if (inputs.size() == 1)
    return scoreTree(records, inputs, recipe.train(inputs));
  size_t folds = std::min(kFolds, inputs.size());
  std::vector<Verdict> verdicts(inputs.size());
  for (size_t fold = 0; fold < folds; ++fold) {
    Numbers others;
    for (auto [position, input] : enumerate(inputs))
      if (position % folds != fold)
        others.push_back(input);
    Tree tree = recipe.train(others);
    for (size_t position = fold; position < inputs.size(); position += folds)
      verdicts[position] = classify(records, tree, inputs[position]);
  }
  return score(records, inputs, verdicts);
}

static double countTests(const Tree &tree) {
  return tree.isLeaf()
             ? 0
             : 1 + countTests(tree.branches[0]) + countTests(tree.branches[1]);
}

static Recipe chooseRecipe(const Records &records, Inputs inputs) {
  Recipe best;
  Score toBeat{.accurate = -1};
  for (Recipe &recipe : listRecipes(records)) {
    Tree tree = recipe.train(inputs);
    Score own = crossValidate(records, inputs, recipe);
    own.fullRatio +=
        kCostPerTest * countTests(tree) / static_cast<double>(inputs.size());
    own.fullRatio += tree == Tree::leaf(0) ? 0 : kLeastGain;
    if (isBetter(own, toBeat, records.requirement)) {
      best = std::move(recipe);
      toBeat = own;
    }
  }
  return best;
}

static void setRanges(const Records &records, Classifier &classifier) {
  for (auto [number, feature] : enumerate(records.features)) {
    if (!records.extractions[feature.extraction].isFree)
      continue;
    auto [low, high] = std::ranges::minmax(
        map_to_vector(records.samples, [&](const Sample &sample) {
          return sample.features[number];
        }));
    classifier.ranges[feature.name] = {std::min(low / kReach, low * kReach),
                                       std::max(high / kReach, high * kReach)};
  }
}

/// Moves the landmarks that `tree` picks into `kept`.
static void renumber(Tree &tree, ArrayRef<Configuration> landmarks,
                     std::vector<Configuration> &kept) {
  for (Tree &branch : tree.branches)
    renumber(branch, landmarks, kept);
  if (!tree.isLeaf())
    return;
  const Configuration &landmark = landmarks[tree.landmark];
  tree.landmark = find(kept, landmark) - kept.begin();
  if (tree.landmark == kept.size())
    kept.push_back(landmark);
}

//===----------------------------------------------------------------------===//
// The table
//===----------------------------------------------------------------------===//

/// Each input gets the best of `landmarks` for nothing.
static Score scoreOracle(const Records &records, Inputs inputs,
                         ArrayRef<size_t> landmarks) {
  return score(
      records, inputs, map_to_vector(inputs, [&](size_t input) {
        const std::vector<Outcome> &outcomes = records.samples[input].outcomes;
        return Verdict{*min_element(landmarks, [&](size_t one, size_t other) {
          return records.requirement.prefers(outcomes[one], outcomes[other]);
        })};
      }));
}

static std::vector<double> drawCurve(const Records &records, Inputs inputs,
                                     double staticRatio) {
  std::vector<double> curve(records.landmarks.size() - 1);
  for (uint64_t draw = 0; draw < kCurveDraws; ++draw) {
    Numbers drawn;
    for (auto [point, landmark] :
         zip_equal(curve, shuffle(curve.size(), draw))) {
      drawn.push_back(landmark + 1);
      point +=
          staticRatio / scoreOracle(records, inputs, drawn).ratio / kCurveDraws;
    }
  }
  return curve;
}

static Evaluation evaluate(const Records &records, const Partition &partition,
                           const Clusters &clusters, ArrayRef<size_t> tuned,
                           const Tree &tree) {
  Inputs test = partition.test;
  Evaluation table{partition.training.size(), test.size(),
                   partition.test != partition.training};
  table.staticOracle.accurate = -1;
  for (size_t landmark = 1; landmark < records.landmarks.size(); ++landmark)
    if (Score alone = scoreOracle(records, test, landmark);
        isBetter(alone, table.staticOracle, records.requirement)) {
      table.staticOracle = alone;
      table.staticChoice = records.landmarks[landmark];
    }
  table.dynamicOracle =
      scoreOracle(records, test, to_vector(seq(records.landmarks.size())));
  table.model = scoreTree(records, test, Tree::leaf(0));
  table.twoLevel = scoreTree(records, test, tree);
  table.curve = drawCurve(records, test, table.staticOracle.ratio);

  // The nearest cluster takes every feature to find.
  auto byCluster = [&](size_t input) {
    const Sample &sample = records.samples[input];
    return Verdict{tuned[clusters.findNearest(sample)],
                   sum_of(sample.extractions)};
  };
  table.oneLevel = score(records, test, map_to_vector(test, byCluster));
  auto moved = count_if(partition.training, [&](size_t input) {
    return byCluster(input).landmark != records.getLabel(input);
  });
  table.relabelled =
      static_cast<double>(moved) / static_cast<double>(table.trainingInputs);
  return table;
}

Lesson tune::learn(const Records &records, const Partition &partition,
                   const Clusters &clusters, ArrayRef<size_t> tuned) {
  Recipe recipe = chooseRecipe(records, partition.training);
  Classifier classifier{
      recipe.method, {}, recipe.train(to_vector(seq(records.samples.size())))};
  renumber(classifier.tree, records.landmarks, classifier.landmarks);
  setRanges(records, classifier);
  return {std::move(classifier),
          evaluate(records, partition, clusters, tuned,
                   recipe.train(partition.training)),
          records};
}
