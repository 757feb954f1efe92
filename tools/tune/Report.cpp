//===- Report.cpp - What tuning found -------------------------------------===//

#include "trigon/tools/tune/Tune.h"

#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace llvm;
using namespace trigon;
using namespace trigon::tune;

static SmallVector<std::pair<StringRef, Score>>
getRows(const Evaluation &table) {
  return {{"static oracle", table.staticOracle},
          {"dynamic oracle", table.dynamicOracle},
          {"cost model", table.model},
          {"one-level", table.oneLevel},
          {"two-level", table.twoLevel}};
}

static void printTree(raw_ostream &os, const Classifier &classifier,
                      const Tree &tree, indent depth) {
  if (tree.isLeaf()) {
    os << depth << classifier.landmarks[tree.landmark].describe() << '\n';
    return;
  }
  os << depth << "if " << tree.feature << " <= " << format("%g", tree.threshold)
     << ":\n";
  printTree(os, classifier, tree.branches[0], depth + 2);
  os << depth << "else:\n";
  printTree(os, classifier, tree.branches[1], depth + 2);
}

static void printTable(raw_ostream &os, const Evaluation &table) {
  if (table.isHeldOut)
    os << formatv("  On {0} inputs held out from the {1} of training",
                  table.testInputs, table.trainingInputs);
  else
    os << formatv("  On the {0} inputs of training, too few to hold any out",
                  table.trainingInputs);
  os << ", against " << table.staticChoice.describe() << ":\n";
  constexpr const char *kRow = "    {0,-16}{1,9}{2,17}{3,13}{4,10}{5,10}\n";
  os << formatv(kRow, "", "speedup", "with extraction", "of the best",
                "at worst", "accurate");
  double base = table.staticOracle.ratio;
  for (const auto &[name, row] : getRows(table))
    os << formatv(
        kRow, name, formatv("{0:f2}x", base / row.ratio),
        formatv("{0:f2}x", base / row.fullRatio), formatv("{0:P0}", row.speed),
        formatv("{0:P0}", row.worstSpeed), formatv("{0:P0}", row.accurate));
  os << "  Speedup by the number of landmarks:";
  for (double speedup : table.curve)
    os << formatv(" {0:f2}", speedup);
  os << formatv(
      "\n  {0:P0} of the inputs are best under another cluster's landmark.\n",
      table.relabelled);
}

std::string Tuned::describe() const {
  std::string text;
  raw_string_ostream os(text);
  for (const auto &[key, lesson] : lessons) {
    os << key << ": " << lesson.classifier.method << '\n';
    printTree(os, lesson.classifier, lesson.classifier.tree, indent(4));
    printTable(os, lesson.evaluation);
  }
  return text;
}

static json::Array listSamples(const Records &records) {
  json::Array samples;
  for (const Sample &sample : records.samples) {
    json::Object features, extractions, seconds;
    for (auto [feature, value] : zip_equal(records.features, sample.features)) {
      features[feature.name] = value;
      extractions[feature.name] = sample.extractions[feature.extraction];
    }
    for (auto [landmark, outcome] :
         zip_equal(records.landmarks, sample.outcomes))
      seconds[landmark.describe()] = outcome.seconds;
    samples.push_back(
        json::Object{{"features", std::move(features)},
                     {"extraction_seconds", std::move(extractions)},
                     {"seconds", std::move(seconds)}});
  }
  return samples;
}

std::string Tuned::toJson() const {
  json::Object decisions;
  for (const auto &[key, lesson] : lessons) {
    const Evaluation &table = lesson.evaluation;
    json::Object rows;
    for (const auto &[name, row] : getRows(table))
      rows[name] = json::Object{
          {"speedup", table.staticOracle.ratio / row.ratio},
          {"with_extraction", table.staticOracle.ratio / row.fullRatio},
          {"of_the_best", row.speed},
          {"at_worst", row.worstSpeed},
          {"accurate", row.accurate}};
    decisions[key] =
        json::Object{{"method", lesson.classifier.method},
                     {"training_inputs", table.trainingInputs},
                     {"test_inputs", table.testInputs},
                     {"held_out", table.isHeldOut},
                     {"static_choice", table.staticChoice.describe()},
                     {"rows", std::move(rows)},
                     {"relabelled", table.relabelled},
                     {"curve", table.curve},
                     {"inputs", listSamples(lesson.records)}};
  }
  return formatv(
      "{0}", json::Value(json::Object{{"profile", profile.toJson()},
                                      {"report", describe()},
                                      {"decisions", std::move(decisions)}}));
}
