//===- LightGbm.cpp - LightGBM's text -------------------------------------===//

#include "trigon/runtime/formats/forest/Model.h"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>

using namespace trigon;
using namespace trigon::formats;

/// Cuts off the text up to the next of `separators`, after any that lead.
static std::string_view takeUntil(std::string_view &text,
                                  std::string_view separators) {
  text.remove_prefix(std::min(text.find_first_not_of(separators), text.size()));
  std::string_view taken = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(taken.size());
  return taken;
}

namespace {
/// The lines `key=values` of the header, or of a tree.
struct Section {
  std::string_view getText(std::string_view key) const {
    auto found = entries.find(key);
    if (found == entries.end())
      fail("has no '" + std::string(key) + "'");
    return found->second;
  }
  /// There must be `count`, unless that is negative.
  template <typename T>
  std::vector<T> getAll(std::string_view key, int64_t count) const {
    std::vector<T> values;
    std::string_view text = count ? getText(key) : "";
    for (std::string_view word; !(word = takeUntil(text, " \t")).empty();)
      if (!parseWhole(word, values.emplace_back()))
        fail("has '" + std::string(word.substr(0, 40)) + "' in its '" +
             std::string(key) + "'");
    if (count >= 0 && std::ssize(values) != count)
      fail("has " + std::to_string(values.size()) + " values in its '" +
           std::string(key) + "', not " + std::to_string(count));
    return values;
  }
  int32_t get(std::string_view key) const {
    return getAll<int32_t>(key, 1).front();
  }
  /// The same, or zeros if it is absent.
  template <typename T>
  std::vector<T> getOptional(std::string_view key, int64_t count) const {
    return entries.contains(key) && !getText(key).empty()
               ? getAll<T>(key, count)
               : std::vector<T>(count);
  }
  [[noreturn]] void fail(const std::string &problem) const {
    failAsCorrupt(name + " " + problem);
  }

  std::string name;
  std::map<std::string_view, std::string_view> entries;
};
} // namespace

static std::vector<Section> splitSections(std::string_view file) {
  std::vector<Section> sections = {{"its header"}};
  while (!file.empty()) {
    std::string_view line = takeUntil(file, "\r\n");
    line = line.substr(0, line.find_last_not_of(" \t") + 1);
    // The oldest files have only the second.
    if (line == "end of trees" || line == "feature importances:")
      return sections;
    if (line.starts_with("Tree="))
      sections.push_back({"tree " + std::to_string(sections.size() - 1)});
    std::string_view key = takeUntil(line, "=");
    sections.back().entries[key] = line.substr(!line.empty());
  }
  throw FormatError("the file is cut short: there is no line 'end of trees'");
}

/// LightGBM takes a tiny value for zero, so a threshold among those moves to
/// their edge.
static double allowForZeros(double threshold) {
  constexpr double kLargestZero = 1e-35F;
  if (threshold < -kLargestZero || !(threshold <= kLargestZero))
    return threshold;
  return threshold >= 0 ? kLargestZero : std::nextafter(-kLargestZero, -1);
}

static void readSplits(const Section &tree, int32_t splits, Model &model) {
  enum : uint8_t { kCategorical = 1, kDefaultLeft = 2, kZero = 4, kNaN = 8 };
  auto features = tree.getAll<int32_t>("split_feature", splits);
  auto thresholds = tree.getAll<double>("threshold", splits);
  auto decisions = tree.getAll<int32_t>("decision_type", splits);
  auto lefts = tree.getAll<int32_t>("left_child", splits);
  auto rights = tree.getAll<int32_t>("right_child", splits);
  auto covers = tree.getOptional<double>("internal_count", splits);
  int64_t sets = std::max(tree.getOptional<int32_t>("num_cat", 1).front(), 0);
  auto bounds = tree.getAll<uint32_t>("cat_boundaries", sets ? sets + 1 : 0);
  auto words = tree.getAll<uint32_t>("cat_threshold", sets ? bounds.back() : 0);
  // The leaves follow the splits.
  auto locate = [&](int32_t child) {
    if (child >= splits || ~child > splits)
      tree.fail("has a child " + std::to_string(child) +
                ", which is out of range");
    return child < 0 ? splits + ~child : child;
  };
  for (int32_t split = 0; split < splits; ++split) {
    int32_t decision = decisions[split];
    double threshold = thresholds[split];
    TrigonNode node{locate(lefts[split]),     locate(rights[split]),
                    features[split],          0,
                    allowForZeros(threshold), covers[split]};
    size_t first = model.numbers.size();
    if (decision & kCategorical) {
      if (!(threshold >= 0 && threshold < static_cast<double>(sets)) ||
          !std::ranges::is_sorted(bounds))
        tree.fail("has a set of categories that is out of range");
      auto set = static_cast<size_t>(threshold);
      for (size_t bit = 0; bit < size_t{32} * (bounds[set + 1] - bounds[set]);
           ++bit)
        if (words[bounds[set] + (bit / 32)] >> (bit % 32) & 1)
          model.numbers.push_back(static_cast<double>(bit));
      // Its categories go left.
      std::swap(node.left, node.right);
      node.flags = TRIGON_IS_CATEGORICAL | TRIGON_MISSING_GOES_LEFT;
    } else {
      // Where nothing was missing in training, NaN stands for zero.
      bool goesLeft = decision & (kZero | kNaN) ? (decision & kDefaultLeft) != 0
                                                : threshold >= 0;
      node.flags = (goesLeft ? TRIGON_MISSING_GOES_LEFT : 0) |
                   (decision & kZero ? TRIGON_ZERO_IS_MISSING : 0);
    }
    model.assignNumbers(node, first);
    model.nodes.push_back(node);
  }
}

static bool isLinear(const Section &tree) {
  return tree.getOptional<int32_t>("is_linear", 1).front() != 0;
}

static void readTree(const Section &tree, Model &model) {
  int32_t leaves = tree.get("num_leaves");
  if (leaves < 1)
    tree.fail("has no leaves");
  auto values = tree.getAll<double>("leaf_value", leaves);
  auto covers = tree.getOptional<double>("leaf_count", leaves);
  readSplits(tree, leaves - 1, model);

  std::vector<double> constants = values, features, coefficients;
  std::vector<uint32_t> counts(leaves);
  if (isLinear(tree)) {
    constants = tree.getAll<double>("leaf_const", leaves);
    counts = tree.getAll<uint32_t>("num_features", leaves);
    int64_t terms = std::accumulate(counts.begin(), counts.end(), int64_t{0});
    features = tree.getAll<double>("leaf_features", terms);
    coefficients = tree.getAll<double>("leaf_coeff", terms);
  }
  size_t term = 0;
  for (int32_t leaf = 0; leaf < leaves; ++leaf) {
    size_t first = model.numbers.size();
    model.numbers.push_back(values[leaf]);
    if (model.flags & TRIGON_HAS_LINEAR_LEAVES)
      model.numbers.push_back(constants[leaf]);
    for (size_t end = term + counts[leaf]; term < end; ++term)
      model.numbers.insert(model.numbers.end(),
                           {features[term], coefficients[term]});
    TrigonNode node{.left = -1, .cover = covers[leaf], .id = leaf};
    model.assignNumbers(node, first);
    model.nodes.push_back(node);
  }
}

static void readObjective(std::string_view words, Model &model) {
  static const std::map<std::string_view, TrigonLink> kLinks = {
      {"binary", TRIGON_SIGMOID},
      {"cross_entropy", TRIGON_SIGMOID},
      {"cross_entropy_lambda", TRIGON_SOFTPLUS},
      {"custom", TRIGON_IDENTITY},
      {"fair", TRIGON_IDENTITY},
      {"gamma", TRIGON_EXP},
      {"huber", TRIGON_IDENTITY},
      {"lambdarank", TRIGON_IDENTITY},
      {"mape", TRIGON_IDENTITY},
      {"multiclass", TRIGON_SOFTMAX},
      {"multiclassova", TRIGON_SIGMOID},
      {"poisson", TRIGON_EXP},
      {"quantile", TRIGON_IDENTITY},
      {"rank_xendcg", TRIGON_IDENTITY},
      {"regression", TRIGON_IDENTITY},
      {"regression_l1", TRIGON_IDENTITY},
      {"tweedie", TRIGON_EXP}};
  std::string_view name = takeUntil(words, " ");
  if (!kLinks.contains(name))
    failAsUnsupported("the objective '" + std::string(name) + "'");
  model.link = kLinks.at(name);
  for (std::string_view word; !(word = takeUntil(words, " ")).empty();) {
    if (word == "sqrt" && model.link == TRIGON_IDENTITY)
      model.link = TRIGON_SIGNED_SQUARE;
    if (word.starts_with("sigmoid:") &&
        !parseWhole(word.substr(8), model.scale))
      failAsCorrupt("its objective has '" + std::string(word) + "'");
  }
}

static void readColumns(const Section &header, std::string_view file,
                        Model &model) {
  std::string_view names = header.entries.contains("feature_names")
                               ? header.getText("feature_names")
                               : "";
  for (std::string_view name; !(name = takeUntil(names, " ")).empty();)
    model.names.emplace_back(name);
  // It makes these up for the columns of an array.
  if (!model.names.empty() && model.names.front() == "Column_0")
    model.names.clear();
  constexpr std::string_view kLabel = "pandas_categorical:";
  if (size_t at = file.rfind(kLabel); at != std::string_view::npos) {
    file.remove_prefix(at + kLabel.size());
    model.categories = takeUntil(file, "\r\n");
  }
}

Model formats::parseLightGbm(std::string_view file) {
  std::vector<Section> sections = splitSections(file);
  const Section &header = sections.front();
  auto trees = std::span(sections).subspan(1);
  int32_t outputs = header.get("num_tree_per_iteration");
  if (outputs < 1 || outputs > kMostOutputs)
    header.fail("has " + std::to_string(outputs) + " trees in a round");
  if (header.entries.contains("tree_sizes"))
    if (size_t listed = header.getAll<int64_t>("tree_sizes", -1).size();
        listed != trees.size())
      header.fail("lists " + std::to_string(listed) + " trees, but there are " +
                  std::to_string(trees.size()));
  Model model{.features = int64_t{header.get("max_feature_idx")} + 1,
              .bases = std::vector<double>(outputs),
              .flags = TRIGON_TRUNCATES_FIRST};
  model.flags |=
      header.entries.contains("average_output") ? TRIGON_AVERAGES : 0;
  model.flags |=
      std::ranges::any_of(trees, isLinear) ? TRIGON_HAS_LINEAR_LEAVES : 0;
  if (header.entries.contains("objective"))
    readObjective(header.getText("objective"), model);
  readColumns(header, file, model);
  for (const Section &tree : trees) {
    readTree(tree, model);
    model.endTree(std::ssize(model.treeOutputs) % outputs);
  }
  model.makeRounds(outputs);
  return model;
}
