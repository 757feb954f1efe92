//===- Xgboost.cpp - XGBoost's JSON and UBJSON ----------------------------===//

#include "trigon/runtime/formats/forest/Document.h"
#include "trigon/runtime/formats/forest/Model.h"

#include <cmath>

using namespace trigon;
using namespace trigon::formats;

/// Parameters are numbers in strings.
template <typename T>
static T getNumber(const Json &value) {
  T number = 0;
  if (!value.is_string())
    return value.is_boolean() ? T(value.get<bool>()) : value.get<T>();
  if (!parseWhole(value.get_ref<const std::string &>(), number))
    failAsCorrupt("expected a number, but found " + value.dump().substr(0, 40));
  return number;
}

static int64_t getParameter(const Json &parameters, const char *name,
                            int64_t absent) {
  return parameters.contains(name) ? getNumber<int64_t>(parameters[name])
                                   : absent;
}

namespace {
/// One of a tree's arrays, which may be absent.
class Column {
public:
  Column(const Json &tree, const char *name) : name(name) {
    if (auto found = tree.find(name); found != tree.end())
      values = found->get_ref<const Json::array_t &>();
  }

  template <typename T>
  T get(int64_t position) const {
    if (position < 0 || position >= size())
      failAsCorrupt(std::string("a tree's '") + name + "' is too short");
    return getNumber<T>(values[position]);
  }
  int32_t getIndex(int64_t position) const {
    return static_cast<int32_t>(
        std::clamp<int64_t>(get<int64_t>(position), -2, INT32_MAX));
  }
  int64_t size() const { return std::ssize(values); }

private:
  const char *name;
  std::span<const Json> values;
};
} // namespace

static void readCategories(const Json &tree, std::span<TrigonNode> nodes,
                           Model &model) {
  Column owners(tree, "categories_nodes"), starts(tree, "categories_segments");
  Column sizes(tree, "categories_sizes"), categories(tree, "categories");
  for (int64_t set = 0; set < owners.size(); ++set) {
    size_t owner = owners.getIndex(set), first = model.numbers.size();
    if (owner >= nodes.size())
      failAsCorrupt("a set of categories belongs to no node");
    int64_t start = starts.getIndex(set);
    for (int64_t member = 0, size = sizes.getIndex(set); member < size;
         ++member)
      model.numbers.push_back(categories.getIndex(start + member));
    if (nodes[owner].left >= 0)
      model.assignNumbers(nodes[owner], first);
  }
}

static void readTree(const Json &tree, double weight, int64_t width,
                     Model &model) {
  Column lefts(tree, "left_children"), rights(tree, "right_children");
  Column features(tree, "split_indices"), conditions(tree, "split_conditions");
  Column defaults(tree, "default_left"), kinds(tree, "split_type");
  Column covers(tree, "sum_hessian"), byLeaf(tree, "leaf_weights"),
      byNode(tree, "base_weights");
  if (std::max<int64_t>(
          getParameter(tree.at("tree_param"), "size_leaf_vector", 1), 1) !=
      width)
    failAsUnsupported("a mix of scalar and vector leaves");
  size_t root = model.nodes.size();
  for (int32_t id = 0; id < lefts.size(); ++id) {
    TrigonNode node{.left = lefts.getIndex(id),
                    .right = rights.getIndex(id),
                    .cover = id < covers.size() ? covers.get<float>(id) : 1,
                    .id = id};
    size_t first = model.numbers.size();
    if (node.left < -1)
      failAsCorrupt("a node has a negative child");
    if (node.left >= 0) {
      bool isCategorical = kinds.size() && kinds.get<int64_t>(id) == 1;
      node.feature = features.getIndex(id);
      node.flags = (defaults.get<int64_t>(id) ? TRIGON_MISSING_GOES_LEFT : 0) |
                   (isCategorical ? TRIGON_IS_CATEGORICAL : 0);
      // Its test is `<`.
      node.threshold = std::nextafter(conditions.get<float>(id), -INFINITY);
    } else if (width == 1) {
      model.numbers.push_back(weight * conditions.get<float>(id));
    } else {
      for (int64_t output = 0; output < width; ++output)
        model.numbers.push_back(
            weight * (byLeaf.size()
                          ? byLeaf.get<float>((node.right * width) + output)
                          : byNode.get<float>((id * width) + output)));
    }
    model.assignNumbers(node, first);
    model.nodes.push_back(node);
  }
  readCategories(tree, std::span(model.nodes).subspan(root), model);
}

/// One number, or a list of them in brackets.
static std::vector<double> readBaseScores(std::string text, int64_t outputs) {
  std::erase_if(text, [](char c) { return c == '[' || c == ']' || c == ' '; });
  std::vector<double> scores;
  for (size_t first = 0, end = 0; first <= text.size(); first = end + 1) {
    end = std::min(text.find(',', first), text.size());
    scores.push_back(getNumber<float>(text.substr(first, end - first)));
  }
  if (scores.size() != 1 && std::ssize(scores) != outputs)
    failAsCorrupt("it has " + std::to_string(scores.size()) +
                  " base scores for " + std::to_string(outputs) + " outputs");
  scores.resize(outputs, double{scores.front()});
  return scores;
}

/// Sets the link, and undoes it on the base scores where XGBoost does.
static void readObjective(const Json &document, Model &model) {
  static const std::map<std::string, TrigonLink> kLinks = {
      {"binary:hinge", TRIGON_STEP},
      {"binary:logistic", TRIGON_SIGMOID},
      {"binary:logitraw", TRIGON_IDENTITY},
      {"count:poisson", TRIGON_EXP},
      {"multi:softmax", TRIGON_ARGMAX},
      {"multi:softprob", TRIGON_SOFTMAX},
      {"rank:map", TRIGON_IDENTITY},
      {"rank:ndcg", TRIGON_IDENTITY},
      {"rank:pairwise", TRIGON_IDENTITY},
      {"reg:absoluteerror", TRIGON_IDENTITY},
      {"reg:gamma", TRIGON_EXP},
      {"reg:linear", TRIGON_IDENTITY},
      {"reg:logistic", TRIGON_SIGMOID},
      {"reg:pseudohubererror", TRIGON_IDENTITY},
      {"reg:quantileerror", TRIGON_IDENTITY},
      {"reg:squarederror", TRIGON_IDENTITY},
      {"reg:squaredlogerror", TRIGON_IDENTITY},
      {"reg:tweedie", TRIGON_EXP},
      {"survival:aft", TRIGON_EXP},
      {"survival:cox", TRIGON_EXP}};
  std::string name = document.at("learner").at("objective").at("name");
  if (!kLinks.contains(name))
    failAsUnsupported("the objective '" + name + "'");
  if (name == "reg:quantileerror" && model.bases.size() > 1 &&
      document.at("version").get<std::vector<int64_t>>() >=
          std::vector<int64_t>{3, 5})
    failAsUnsupported("'reg:quantileerror' with several quantiles, which "
                      "XGBoost sorts from 3.5,");
  model.link = kLinks.at(name);
  for (double &base : model.bases)
    base = model.link == TRIGON_SIGMOID ? std::log(base / (1 - base))
           : model.link == TRIGON_EXP   ? std::log(base)
                                        : base;
}

static Model readDocument(const Json &document) {
  if (document.contains("tree_info"))
    throw FormatError("this is a dump of LightGBM's; use its save_model");
  const Json &learner = document.at("learner");
  const Json &parameters = learner.at("learner_model_param"),
             &outer = learner.at("gradient_booster");
  if (std::string name = outer.at("name"); name != "gbtree" && name != "dart")
    failAsUnsupported("the booster '" + name + "'");
  const Json &booster =
      (outer.contains("gbtree") ? outer["gbtree"] : outer).at("model");
  int64_t outputs =
      std::max({getParameter(parameters, "num_class", 1),
                getParameter(parameters, "num_target", 1), int64_t{1}});
  if (outputs > kMostOutputs)
    failAsCorrupt("it has " + std::to_string(outputs) + " outputs");
  Model model{.features = getNumber<int64_t>(parameters.at("num_feature")),
              .bases = readBaseScores(parameters.at("base_score"), outputs),
              .flags = TRIGON_ROUNDS_ROWS};
  readObjective(document, model);
  if (learner.contains("feature_names"))
    learner["feature_names"].get_to(model.names);
  if (booster.contains("cats"))
    model.categories = booster["cats"].dump();

  const Json &trees = booster.at("trees");
  bool hasVectors = !trees.empty() && getParameter(trees.at(0).at("tree_param"),
                                                   "size_leaf_vector", 1) > 1;
  model.flags |= hasVectors ? TRIGON_HAS_VECTOR_LEAVES : 0;
  Column groups(booster, "tree_info");
  Column weights(outer.contains("weight_drop") ? outer : booster,
                 "weight_drop");
  for (int64_t number = 0; const Json &tree : trees) {
    readTree(tree, weights.size() ? weights.get<float>(number) : 1,
             hasVectors ? outputs : 1, model);
    model.endTree(groups.get<int64_t>(number++));
  }
  const Json &counts = booster.at("gbtree_model_param");
  if (getParameter(counts, "num_trees", std::ssize(trees)) != std::ssize(trees))
    failAsCorrupt("its 'num_trees' is not the number of its trees");
  if (booster.contains("iteration_indptr"))
    booster["iteration_indptr"].get_to(model.roundOffsets);
  else
    model.makeRounds(
        outputs *
        std::min(getParameter(counts, "num_parallel_tree", 1), kMostOutputs));
  return model;
}

Model formats::parseXgboost(std::string_view file) {
  try {
    return readDocument(parseDocument(file));
  } catch (const Json::exception &failure) {
    std::string_view cause = failure.what();
    throw FormatError("the file is cut short, or is no model of XGBoost's: " +
                      std::string(cause.substr(cause.find(' ') + 1, 160)));
  }
}
