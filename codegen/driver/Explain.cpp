//===- Explain.cpp - What the compiler decided, for a reader --------------===//

#include "trigon/codegen/driver/Explain.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

#include <map>

using namespace llvm;
using namespace trigon;

/// Such as "dense (forced) 3 times", for each variant of the site that ran.
static SmallVector<std::string> describeRuns(int64_t site,
                                             const json::Array &records) {
  SmallVector<std::string> texts;
  for (const json::Value &value : records) {
    const json::Object *record = value.getAsObject();
    if (!record || record->getInteger("site") != site)
      continue;
    std::string &text =
        texts.emplace_back(record->getString("variant").value_or(""));
    if (record->getBoolean("forced").value_or(false))
      text += " (forced)";
    if (int64_t runs = record->getInteger("runs").value_or(1); runs != 1)
      text += formatv(" {0} times", runs);
  }
  return texts;
}

/// Such as "search: ran dense (forced); variants: plain, dense". What the user
/// cannot choose is told only if it ran.
static SmallVector<std::string> describeSite(const Site &site,
                                             ArrayRef<std::string> runs) {
  std::string ran = join(runs, " and ");
  if (site.prepares || isInternal(site.family)) {
    if (runs.empty())
      return {};
    std::string step = join(split(StringRef(site.family).ltrim('_'), '_'), " ");
    return {step + (site.prepares ? ": prepared " : ": ran ") + ran};
  }
  auto getName = [](const Site::Variant &variant) { return variant.name; };
  SmallVector<std::string> lines{
      site.family + ": " + (runs.empty() ? "" : "ran " + ran + "; ") +
      "variants: " + join(map_range(site.variants, getName), ", ")};
  for (const auto &[name, reason] : site.declined)
    lines.push_back(
        formatv("{0}: declined {1}: {2}", site.family, name, reason));
  return lines;
}

/// Prints the notes in the source's order, each line of it before its own.
static void printNotes(raw_ostream &os, const Source &source,
                       ArrayRef<trigon::Remark> notes) {
  SmallVector<StringRef> lines;
  StringRef(source.text).split(lines, '\n');
  std::map<std::pair<StringRef, unsigned>, std::vector<StringRef>> byLine;
  for (const trigon::Remark &note : notes)
    byLine[{note.position.file, note.position.line}].push_back(note.text);
  for (const auto &[place, texts] : byLine) {
    if (auto [file, line] = place; line) {
      os << file << ':' << line << ':';
      if (file == source.name && line <= lines.size())
        os << ' ' << lines[line - 1].trim();
      os << '\n';
    }
    for (StringRef text : texts)
      os << "  " << text << '\n';
  }
}

/// Such as "sort: decided by the cost model", and a line of the features seen.
static void printDecision(raw_ostream &os, const json::Object &decision) {
  StringRef reason = decision.getString("reason").value_or("");
  os << decision.getString("name").value_or("") << ": decided by " << reason;
  if (decision.getBoolean("left_to_model") == true &&
      !reason.contains("the cost model"))
    os << "; that cannot take this input, so the cost model decides";
  std::map<StringRef, double> features;
  if (const json::Object *seen = decision.getObject("features"))
    for (const auto &[name, value] : *seen)
      features[name] = value.getAsNumber().value_or(NAN);
  ListSeparator separator;
  os << "\n  features: ";
  for (auto [name, value] : features)
    os << separator << name << " = " << format("%.6g", value);
  os << '\n';
}

static void printCounters(raw_ostream &os, const json::Object &report) {
  if (int64_t pairs = report.getInteger("pairs").value_or(0)) {
    auto share = [&](StringRef key) {
      int64_t count = report.getInteger(key).value_or(0);
      return formatv("{0:N} ({1:P2})", count, double(count) / double(pairs))
          .str();
    };
    os << formatv("pairs: {0:N}; visited: {1}; scored exactly: {2}\n", pairs,
                  share("pairs_visited"), share("pairs_scored"));
  }
  if (std::optional<StringRef> verdict = report.getString("tensor_self_test"))
    os << "the tensor cores " << *verdict << " their self-test\n";
  std::map<std::string, int64_t> others;
  for (const auto &[key, value] : report)
    if (std::optional<int64_t> count = value.getAsInteger();
        count && !StringRef(key).starts_with("pairs"))
      others[key.str()] = *count;
  ListSeparator separator("; ");
  for (const auto &[key, count] : others)
    os << separator << join(split(key, '_'), " ") << formatv(": {0:N}", count);
  if (!others.empty())
    os << '\n';
}

std::string trigon::explain(const Program &program, const Plan &plan,
                            StringRef report) {
  json::Object record;
  if (Expected<json::Value> parsed = json::parse(report); !parsed)
    consumeError(parsed.takeError());
  else if (json::Object *object = parsed->getAsObject())
    record = std::move(*object);

  std::string text;
  raw_string_ostream os(text);
  std::vector<Remark> notes = plan.remarks;
  for (const PlannedFunction &function : plan.functions) {
    os << formatSignature(function.info) << " on "
       << getTargetName(program.getTarget().kind) << '\n';
    const json::Array *records = record.getArray("sites");
    for (auto [number, site] : enumerate(function.sites)) {
      if (site.variants.empty())
        continue;
      SmallVector<std::string> runs;
      if (records && &function == &plan.functions.front())
        runs = describeRuns(int64_t(number), *records);
      for (const std::string &line : describeSite(site, runs))
        if (Remark note{site.position, line}; !is_contained(notes, note))
          notes.push_back(note);
    }
  }
  printNotes(os, program.getSource(), notes);
  if (const json::Array *decisions = record.getArray("decisions"))
    for (const json::Value &value : *decisions)
      if (const json::Object *decision = value.getAsObject())
        printDecision(os, *decision);
  printCounters(os, record);
  return text;
}
