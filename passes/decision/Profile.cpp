//===- Profile.cpp - Trained classifiers, and their file ------------------===//

#include "trigon/passes/decision/Profile.h"
#include "trigon/passes/Input.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <charconv>

using namespace llvm;
using namespace trigon;

constexpr StringLiteral kFormat = "trigon-profile";
/// The parser recurses, and a tree becomes code.
constexpr size_t kMostBytes = 1 << 20;
constexpr int64_t kMostNesting = 64;

std::string Configuration::describe() const {
  std::string text = isModel() ? "the cost model" : variant;
  for (const auto &[name, value] : parameters)
    text += formatv(" {0}={1}", name, value).str();
  return text;
}

std::string trigon::spellFeature(StringRef name, size_t level, size_t levels) {
  return levels == 1 ? name.str() : formatv("{0}@{1}", name, level + 1).str();
}

//===----------------------------------------------------------------------===//
// Reading
//===----------------------------------------------------------------------===//

namespace trigon {
// These are found by argument-dependent lookup, and so cannot be static.
// NOLINTBEGIN(misc-use-internal-linkage)
bool fromJSON(const json::Value &value, Configuration &landmark,
              json::Path path) {
  json::ObjectMapper fields(value, path);
  return fields && fields.mapOptional("variant", landmark.variant) &&
         fields.mapOptional("parameters", landmark.parameters);
}

bool fromJSON(const json::Value &value, Tree &tree, json::Path path) {
  tree = Tree::leaf(0);
  if (value.getAsInteger()) {
    uint64_t landmark = 0;
    bool isValid = json::fromJSON(value, landmark, path);
    tree.landmark = landmark;
    return isValid;
  }
  json::ObjectMapper fields(value, path);
  tree.branches.resize(2);
  return fields && fields.map("if", tree.feature) &&
         fields.map("at_most", tree.threshold) &&
         fields.map("then", tree.branches[0]) &&
         fields.map("else", tree.branches[1]);
}

static bool picksWithin(const Tree &tree, size_t landmarks) {
  if (tree.isLeaf())
    return tree.landmark < landmarks;
  return all_of(tree.branches, [&](const Tree &branch) {
    return picksWithin(branch, landmarks);
  });
}

bool fromJSON(const json::Value &value, Classifier &classifier,
              json::Path path) {
  json::ObjectMapper fields(value, path);
  if (!fields || !fields.mapOptional("method", classifier.method) ||
      !fields.map("landmarks", classifier.landmarks) ||
      !fields.mapOptional("ranges", classifier.ranges) ||
      !fields.map("tree", classifier.tree))
    return false;
  for (const auto &[name, range] : classifier.ranges)
    if (range.size() != 2) {
      path.field("ranges").report("expected two numbers for each");
      return false;
    }
  if (picksWithin(classifier.tree, classifier.landmarks.size()))
    return true;
  path.field("tree").report("a leaf names no landmark");
  return false;
}

bool fromJSON(const json::Value &value, Tunable &tunable, json::Path path) {
  json::ObjectMapper fields(value, path);
  if (!fields || !fields.map("name", tunable.name) ||
      !fields.map("values", tunable.values))
    return false;
  if (tunable.values.empty())
    path.field("values").report("expected a value");
  return !tunable.values.empty();
}
// NOLINTEND(misc-use-internal-linkage)
} // namespace trigon

Expected<Profile> Profile::parse(StringRef text, StringRef origin) {
  auto refuse = [&](const Twine &reason) {
    return createStringError(origin + ": " + reason);
  };
  if (text.size() > kMostBytes)
    return refuse("a profile has at most 1 MiB");
  if (measureNesting(text) > kMostNesting)
    return refuse("a profile nests at most " + Twine(kMostNesting) + " deep");
  text.consume_front("\xEF\xBB\xBF");
  Expected<json::Value> value = json::parse(text);
  if (!value)
    return refuse("the profile is damaged, or is not JSON in UTF-8: " +
                  toString(value.takeError()));
  const json::Object *object = value->getAsObject();
  if (!object || object->getString("format") != kFormat)
    return refuse("this is not a profile that 'trigon tune' wrote");
  int64_t version = object->getInteger("version").value_or(0);
  if (version > kVersion)
    return refuse("the profile has version " + Twine(version) +
                  ", which needs a newer Trigon");
  if (version < 1)
    return refuse("the profile is damaged: it has no version");

  Profile profile;
  json::Path::Root root("profile");
  json::ObjectMapper fields(*value, root);
  if (!fields.map("target", profile.target) ||
      !fields.map("program", profile.program) ||
      !fields.mapOptional("standard", profile.standard) ||
      !fields.map("classifiers", profile.classifiers) ||
      !fields.mapOptional("tunables", profile.tunables))
    return refuse("the profile is damaged: " + toString(root.getError()));
  return profile;
}

Expected<Profile> Profile::read(StringRef path) {
  Expected<std::string> text = readAtMost(path, kMostBytes >> 20, "a profile");
  if (!text)
    return text.takeError();
  return parse(*text, path);
}

//===----------------------------------------------------------------------===//
// Writing
//===----------------------------------------------------------------------===//

/// In the fewest digits that give the same number.
static std::string spell(double number) {
  std::array<char, 32> digits;
  return {digits.begin(),
          std::to_chars(digits.begin(), digits.end(), number).ptr};
}

static void write(json::OStream &out, const Tree &tree) {
  if (tree.isLeaf())
    return out.value(tree.landmark);
  out.object([&] {
    out.attribute("if", tree.feature);
    out.attributeBegin("at_most");
    out.rawValue(spell(tree.threshold));
    out.attributeEnd();
    for (auto [name, branch] : zip(std::array{"then", "else"}, tree.branches)) {
      out.attributeBegin(name);
      write(out, branch);
      out.attributeEnd();
    }
  });
}

static void write(json::OStream &out, const Classifier &classifier) {
  out.attribute("method", classifier.method);
  out.attributeArray("landmarks", [&] {
    for (const Configuration &landmark : classifier.landmarks)
      out.object([&] {
        if (!landmark.isModel())
          out.attribute("variant", landmark.variant);
        if (!landmark.parameters.empty())
          out.attributeObject("parameters", [&] {
            for (const auto &[name, value] : landmark.parameters)
              out.attribute(name, value);
          });
      });
  });
  out.attributeObject("ranges", [&] {
    for (const auto &[name, range] : classifier.ranges) {
      out.attributeBegin(name);
      out.rawValue("[" + spell(range[0]) + ", " + spell(range[1]) + "]");
      out.attributeEnd();
    }
  });
  out.attributeBegin("tree");
  write(out, classifier.tree);
  out.attributeEnd();
}

std::string Profile::toJson() const {
  std::string text;
  raw_string_ostream stream(text);
  json::OStream out(stream, /*IndentSize=*/1);
  out.object([&] {
    out.attribute("format", kFormat);
    out.attribute("version", kVersion);
    out.attribute("target", target);
    out.attribute("program", program);
    if (!standard.empty())
      out.attribute("standard", standard);
    out.attributeObject("classifiers", [&] {
      for (const auto &[key, classifier] : classifiers)
        out.attributeObject(key, [&] { write(out, classifier); });
    });
    out.attributeObject("tunables", [&] {
      for (const auto &[function, own] : tunables)
        out.attributeArray(function, [&] {
          for (const auto &[name, values] : own)
            out.value(json::Object{{"name", name}, {"values", values}});
        });
    });
  });
  return text + "\n";
}
