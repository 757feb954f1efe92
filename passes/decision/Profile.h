//===- Profile.h - Trained classifiers, and their file ----------*- C++ -*-===//

#ifndef TRIGON_PASSES_DECISION_PROFILE_H
#define TRIGON_PASSES_DECISION_PROFILE_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <map>
#include <vector>

namespace trigon {

/// A variant and its parameters: what the paper calls a landmark.
struct Configuration {
  bool isModel() const { return variant.empty(); }
  /// As in "projected width=64".
  std::string describe() const;
  auto operator<=>(const Configuration &) const = default;

  /// Empty to leave the decision to the cost model.
  std::string variant;
  /// Those that are absent have their defaults.
  std::map<std::string, int64_t> parameters;
};

/// A decision tree. Every kind of classifier is stored as one.
struct Tree {
  static Tree leaf(size_t landmark) { return {"", 0, landmark, {}}; }
  bool isLeaf() const { return branches.empty(); }
  bool operator==(const Tree &) const = default;

  /// As `spellFeature` gives it.
  std::string feature;
  double threshold;
  /// Only of a leaf.
  size_t landmark;
  /// For a feature that is at most the threshold, and for any other.
  std::vector<Tree> branches;
};

/// "duplicates@2" for the second of several levels, and else the bare name.
std::string spellFeature(llvm::StringRef name, size_t level, size_t levels);

struct Classifier {
  /// How it was trained.
  std::string method;
  std::vector<Configuration> landmarks;
  Tree tree = Tree::leaf(0);
  /// By size: its least and greatest value. Beyond those the cost model
  /// decides.
  std::map<std::string, std::vector<double>> ranges = {};
};

/// An integer parameter of a function that its caller may leave to the profile.
struct Tunable {
  std::string name;
  /// The first stands in where there is no classifier.
  std::vector<int64_t> values;
};

/// The decision that sets a function's tunables, and its only variant.
constexpr llvm::StringLiteral kArgumentsDecision = "arguments";

struct Profile {
  static constexpr int64_t kVersion = 1;

  /// The errors name `origin`.
  static llvm::Expected<Profile> parse(llvm::StringRef json,
                                       llvm::StringRef origin);
  static llvm::Expected<Profile> read(llvm::StringRef path);
  std::string toJson() const;

  /// What the times were taken on: "avx512", "avx2", "cuda" and so on.
  std::string target;
  /// The digest of the program's source; empty if it serves any program.
  std::string program;
  /// The name of a standard program, whose text may change between releases.
  std::string standard;
  /// By "FUNCTION/DECISION", or by "DECISION" alone for every function.
  std::map<std::string, Classifier> classifiers;
  /// By function.
  std::map<std::string, std::vector<Tunable>> tunables;
};

} // namespace trigon

#endif // TRIGON_PASSES_DECISION_PROFILE_H
