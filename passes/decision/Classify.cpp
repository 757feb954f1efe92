//===- Classify.cpp - Each decision gets its classifier -------------------===//

#include "trigon/passes/decision/Decision.h"
#include "trigon/passes/decision/Lowering.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

static const Classifier *findClassifier(const Profile *profile,
                                        ArrayRef<std::string> keys) {
  if (!profile)
    return nullptr;
  for (const std::string &key : keys)
    if (auto found = profile->classifiers.find(key);
        found != profile->classifiers.end())
      return &found->second;
  return nullptr;
}

static Values lower(DecideOp op, StringRef function, const std::string &key,
                    const Tuning &tuning) {
  DecisionLowering lowering(op, key);
  if (key == tuning.probe)
    return lowering.buildProbe();
  std::string keys[] = {(function + "/" + key).str(), op.getName().str()};
  if (const Classifier *own = findClassifier(tuning.own.get(), keys))
    return lowering.buildClassifier(*own, "the profile");
  if (const Classifier *usual = findClassifier(tuning.defaults.get(), keys))
    return lowering.buildClassifier(*usual, "the default profile for " +
                                                tuning.defaults->target);
  return lowering.buildModel();
}

/// Leaves only the variant that a constant prefers.
static void foldChoice(ChoiceOp choice) {
  std::optional<int64_t> preferred = getConstantIntValue(choice.getPreferred());
  if (!preferred)
    return;
  Block &variant = choice.getVariants()[*preferred].front();
  Operation *yield = variant.getTerminator();
  choice.replaceAllUsesWith(yield->getOperands());
  IRRewriter(choice).inlineBlockBefore(&variant, choice);
  yield->erase();
  choice.erase();
}

namespace trigon {
#define GEN_PASS_DEF_CLASSIFYPASS
#include "trigon/passes/Passes.h.inc"
} // namespace trigon

namespace {
struct Classify : trigon::impl::ClassifyPassBase<Classify> {
  using ClassifyPassBase::ClassifyPassBase;

  void runOnOperation() final;
  void classify(func::FuncOp function) const;

  Tuning tuning;
};
} // namespace

void Classify::classify(func::FuncOp function) const {
  SmallVector<DecideOp> decisions = collect<DecideOp>(function);
  if (decisions.empty())
    return;
  llvm::StringMap<int64_t> counts;
  DenseMap<Attribute, std::string> keys;
  for (DecideOp op : decisions) {
    Attribute group = op->getDiscardableAttr(kGroupAttrName);
    std::string key = keys.lookup(group);
    if (key.empty()) {
      int64_t count = ++counts[op.getName()];
      key =
          (op.getName() + (count > 1 ? "." + std::to_string(count) : "")).str();
      if (tuning.onDecision)
        tuning.onDecision(DecisionLowering(op, key).getInfo());
    }
    if (group)
      keys[group] = key;
    auto choices = llvm::filter_to_vector(op.getVariant().getUsers(),
                                          llvm::IsaPred<ChoiceOp>);
    op->replaceAllUsesWith(lower(op, function.getName(), key, tuning));
    op.erase();
    if (isFinal)
      for (Operation *choice : choices)
        foldChoice(cast<ChoiceOp>(choice));
  }
  simplify(function);
}

void Classify::runOnOperation() {
  if (!probe.empty())
    tuning.probe = probe;
  if (!profile.empty()) {
    llvm::Expected<Profile> read = Profile::read(profile);
    if (!read) {
      emitError(getOperation().getLoc(), toString(read.takeError()));
      return signalPassFailure();
    }
    tuning.own = std::make_shared<Profile>(std::move(*read));
  }
  for (auto function : getOperation().getOps<func::FuncOp>())
    classify(function);
}

std::unique_ptr<Pass>
trigon::createClassifyPass(const std::shared_ptr<const Tuning> &tuning) {
  auto pass = std::make_unique<Classify>();
  if (tuning)
    pass->tuning = *tuning;
  return pass;
}
