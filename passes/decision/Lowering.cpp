//===- Lowering.cpp - One decision as ordinary IR -------------------------===//

#include "trigon/passes/decision/Lowering.h"
#include "trigon/passes/search/Stages.h"
#include "trigon/passes/search/Table.h"
#include "trigon/runtime/Runtime.h"

#include "llvm/Support/Format.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

/// In place of a variant.
constexpr int64_t kLeftToModel = -1;

DecisionLowering::DecisionLowering(DecideOp op, std::string key)
    : op(op), b(op), extractors(op.getExtractors()) {
  info.key = std::move(key);
  info.family = op.getFamily();
  for (StringRef variant : op.getVariants().getAsValueRange<StringAttr>())
    info.variants.push_back(variant.str());
  llvm::append_range(info.parameters, op.readParameters());
  for (auto [number, extractor] : llvm::enumerate(extractors))
    for (auto [level, cost] : llvm::enumerate(extractor.getCosts())) {
      info.extractions.push_back({{}, number, cost == 0});
      for (StringRef name : extractor.getNames().getAsValueRange<StringAttr>())
        info.extractions.back().features.push_back(
            spellFeature(name, level, extractor.getCosts().size()));
      costs.push_back(cost);
    }
}

Values DecisionLowering::inlineRegion(Region &region, ValueRange arguments) {
  IRMapping mapping;
  mapping.map(region.getArguments(), arguments);
  for (Operation &step : region.front().without_terminator())
    b.clone(step, mapping);
  return llvm::map_to_vector<6>(
      region.front().getTerminator()->getOperands(),
      [&](Value result) { return mapping.lookupOrDefault(result); });
}

Values DecisionLowering::buildIf(Value condition, function_ref<Values()> onTrue,
                                 function_ref<Values()> onFalse) {
  if (std::optional<int64_t> known = getConstantIntValue(condition))
    return *known ? onTrue() : onFalse();
  return trigon::buildIf(b, condition, onTrue, onFalse);
}

//===----------------------------------------------------------------------===//
// Features
//===----------------------------------------------------------------------===//

void DecisionLowering::extract(size_t number, Path &path) {
  const DecisionInfo::Extraction &extraction = info.extractions[number];
  auto build = [&](size_t) {
    return inlineRegion(extractors[extraction.extractor].getExtractor(),
                        b.real(b.getF64Type(), costs[number]));
  };
  Values values = extraction.isFree ? build(0)
                                    : buildChoice(b, "_features", {"sampled"},
                                                  b.index(0), build)
                                          .getResults();
  for (auto [name, value] : llvm::zip_equal(extraction.features, values))
    path.features.emplace_back(name, value);
}

DecisionLowering::Path DecisionLowering::extractFree() {
  Path path;
  for (auto [number, extraction] : llvm::enumerate(info.extractions))
    if (extraction.isFree)
      extract(number, path);
  return path;
}

Value DecisionLowering::acquire(StringRef feature, Path &path) {
  for (const auto &[name, value] : path.features)
    if (name == feature)
      return value;
  for (auto [number, extraction] : llvm::enumerate(info.extractions))
    if (llvm::is_contained(extraction.features, feature)) {
      extract(number, path);
      return acquire(feature, path);
    }
  return nullptr;
}

Value DecisionLowering::observe(Value variant, StringRef reason,
                                const Path &path) {
  auto names =
      llvm::to_vector_of<StringRef>(llvm::make_first_range(path.features));
  auto values = llvm::to_vector(llvm::make_second_range(path.features));
  return ObserveOp::create(b, b.getIndexType(), info.key, reason,
                           b.getStrArrayAttr(names), variant, values);
}

//===----------------------------------------------------------------------===//
// Configurations
//===----------------------------------------------------------------------===//

Value DecisionLowering::unlessRefused(Value variant) {
  Scalar wanted(b, variant), granted = wanted;
  for (auto [position, isAdmitted] : llvm::enumerate(op.getAdmitted()))
    granted = select((wanted == position) & !Scalar(b, isAdmitted),
                     kLeftToModel, granted);
  return granted;
}

Values DecisionLowering::orElseModel(const Values &configuration) {
  return buildIf(
      Scalar(b, configuration.front()) == kLeftToModel,
      [&] { return inlineRegion(op.getModel(), {}); },
      [&] { return configuration; });
}

void DecisionLowering::remarkSettled(Value variant, StringRef reason) {
  remarkPassed(op, "Settled",
               "the shapes settle '" + op.getFamily() + "' as '" +
                   info.variants[*getConstantIntValue(variant)] + "', by " +
                   reason);
}

Values DecisionLowering::buildModel() {
  StringRef reason = "the cost model";
  Values values = inlineRegion(op.getModel(), {});
  Path sizes = extractFree();
  if (getConstantIntValue(values.front()) && info.variants.size() > 1 &&
      llvm::all_of(sizes.features, [](const auto &feature) {
        return matchPattern(feature.second, m_Constant());
      }))
    remarkSettled(values.front(), reason);
  else
    values.front() = observe(values.front(), reason, sizes);
  return values;
}

Values DecisionLowering::buildLeaf(const Configuration &landmark,
                                   const Path &path, StringRef origin) {
  auto found = llvm::find(info.variants, landmark.variant);
  Values values{found == info.variants.end()
                    ? b.index(kLeftToModel)
                    : unlessRefused(b.index(found - info.variants.begin()))};
  Configuration taken{landmark.variant, {}};
  for (const Parameter &parameter : info.parameters) {
    auto given = landmark.parameters.find(parameter.name);
    bool isValid = given != landmark.parameters.end() &&
                   llvm::is_contained(parameter.values, given->second);
    if (isValid)
      taken.parameters.insert(*given);
    values.push_back(
        b.index(isValid ? given->second : parameter.values.front()));
  }

  std::string reason = (origin + ", which gives " + taken.describe()).str();
  if (!path.tests.empty())
    reason += " where " + llvm::join(path.tests, " and ");
  if (path.isSettled && !path.tests.empty() &&
      getConstantIntValue(values.front()) > kLeftToModel)
    remarkSettled(values.front(), reason);
  else
    values.front() = observe(values.front(), reason, path);
  return values;
}

Values DecisionLowering::buildTree(const Classifier &classifier,
                                   const Tree &tree, Path path,
                                   StringRef origin) {
  if (tree.isLeaf())
    return buildLeaf(classifier.landmarks[tree.landmark], path, origin);
  Value feature = acquire(tree.feature, path);
  if (!feature)
    return buildLeaf({}, path, origin);
  Value isLow = Scalar(b, feature) <= tree.threshold;
  path.isSettled &= getConstantIntValue(isLow).has_value();
  auto follow = [&](size_t branch) {
    Path longer = path;
    llvm::raw_string_ostream(longer.tests.emplace_back())
        << tree.feature << (branch == 0 ? " <= " : " > ")
        << llvm::format("%g", tree.threshold);
    return buildTree(classifier, tree.branches[branch], longer, origin);
  };
  return buildIf(isLow, [&] { return follow(0); }, [&] { return follow(1); });
}

Values DecisionLowering::buildClassifier(const Classifier &classifier,
                                         StringRef origin) {
  Path start = extractFree();
  // The tree is built first, to see whether it is a constant.
  auto guarded =
      scf::IfOp::create(b, op.getResultTypes(),
                        ForcedOp::create(b, b.getI1Type(), op.getFamily()),
                        /*withElseRegion=*/true);
  b.setInsertionPointToStart(guarded.elseBlock());
  Scalar isFamiliar(b, b.constant(b.getBoolAttr(true)));
  for (const auto &[name, value] : start.features)
    if (auto range = classifier.ranges.find(name);
        range != classifier.ranges.end()) {
      isFamiliar = isFamiliar & (Scalar(b, value) >= range->second[0]);
      isFamiliar = isFamiliar & (Scalar(b, value) <= range->second[1]);
    }
  start.isSettled = getConstantIntValue(Value(isFamiliar)).has_value();
  Values found = buildIf(
      isFamiliar,
      [&] { return buildTree(classifier, classifier.tree, start, origin); },
      [&] {
        return buildLeaf(
            {}, {start.features, {"the sizes are unlike those of training"}},
            origin);
      });
  if (getConstantIntValue(found.front())) {
    b.setInsertionPoint(op);
    for (Value &value : found)
      value = b.index(*getConstantIntValue(value));
    guarded.erase();
    return found;
  }
  scf::YieldOp::create(b, found);

  // A forced variant needs no features, and takes the model's parameters.
  b.setInsertionPointToStart(guarded.thenBlock());
  scf::YieldOp::create(b, Values(found.size(), b.index(kLeftToModel)));
  b.setInsertionPoint(op);
  return orElseModel(guarded.getResults());
}

Values DecisionLowering::buildProbe() {
  auto read = [&](int64_t setting) -> Scalar {
    return {b, SettingOp::create(b, b.getIndexType(), setting)};
  };
  Values values{unlessRefused(read(TRIGON_SETTING_VARIANT))};
  for (size_t number = 0; number < info.parameters.size(); ++number)
    values.push_back(
        read(TRIGON_SETTING_PARAMETERS + static_cast<int64_t>(number)));

  // The runtime times an extraction from this setting to its observation.
  Scalar wanted = read(TRIGON_SETTING_EXTRACTION);
  StringRef reason = TRIGON_PROBE_REASON;
  for (size_t number = 0; number < info.extractions.size(); ++number) {
    auto extractOne = [&]() -> Values {
      Path path;
      extract(number, path);
      return {observe(values.front(), reason, path)};
    };
    values.front() = buildIf(wanted == number, extractOne, [&]() -> Values {
                       return {values.front()};
                     }).front();
  }
  values.front() = observe(values.front(), reason, {});
  return orElseModel(values);
}
