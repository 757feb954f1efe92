//===- Tensors.cpp - Which of the host's ops on tensors are raised --------===//
//
// A selection is raised with the ops that compute its scores, down to the rows.
// So is a distance that is written as a difference. A loop around either is
// raised whole, if it can be, since only then can it carry bounds.
//
//===----------------------------------------------------------------------===//

#include "trigon/passes/raising/Reader.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::raising;

/// No search from one op goes further, which keeps the pass linear.
constexpr size_t kMostNeighbors = 64;

static bool isKind(Operation *op, std::initializer_list<Producer::Kind> kinds) {
  std::optional<Producer> producer = findProducer(op);
  return producer && llvm::is_contained(kinds, producer->kind);
}

static bool isTransparent(Operation *op) {
  return isKind(op, {Producer::View, Producer::Light, Producer::Elementwise});
}

static bool sumsPairs(Operation *op) {
  return isKind(op, {Producer::Sum}) && countAxes(op->getResult(0)) >= 2;
}

static bool contains(Operation *op, std::initializer_list<StringRef> names) {
  return op
      ->walk([&](Operation *inner) {
        return WalkResult(
            failure(llvm::is_contained(names, getForeignName(inner))));
      })
      .wasInterrupted();
}

static bool maySelect(Operation *op) {
  return isOrdering(op) ||
         (isKind(op, {Producer::Fold}) &&
          contains(op, {"arith.cmpf", "arith.cmpi", "arith.maximumf",
                        "arith.maxnumf", "arith.minimumf", "arith.minnumf",
                        "stablehlo.compare", "stablehlo.maximum",
                        "stablehlo.minimum"}));
}

/// `op`, and the ops of its block that it reads through elementwise ones.
static llvm::SetVector<Operation *> findCone(Operation *op) {
  llvm::SetVector<Operation *> cone;
  cone.insert(op);
  for (size_t next = 0; next < cone.size() && next < kMostNeighbors; ++next)
    if (next == 0 || isTransparent(cone[next]))
      for (Value operand : cone[next]->getOperands())
        if (Operation *source = operand.getDefiningOp();
            source && source->getBlock() == op->getBlock())
          cone.insert(source);
  return cone;
}

/// The first op that needs what `sum` gives for anything but a selection, or
/// null.
static Operation *findOtherUser(Operation *sum, bool &isSelected) {
  llvm::SetVector<Operation *> reached;
  reached.insert(sum);
  Operation *other = nullptr;
  for (size_t next = 0; next < reached.size() && next < kMostNeighbors; ++next)
    for (Operation *user :
         llvm::make_filter_range(reached[next]->getUsers(),
                                 std::not_fn(llvm::IsaPred<tensor::DimOp>))) {
      if (maySelect(user))
        isSelected = true;
      else if (isTransparent(user))
        reached.insert(user);
      else if (!other)
        other = user;
    }
  return other;
}

namespace {
class TensorRaiser {
public:
  explicit TensorRaiser(const RaisePassOptions &options) : options(options) {}

  /// Raises the selections and the distances, and then the loops around them.
  void raiseChosen(Operation *root);
  /// Raises every op that Trigon cannot compile as it is.
  LogicalResult raiseAll(Operation *root, Attempt *trial);

  bool hasRaised = false;

private:
  LogicalResult raise(Operation *op, bool opens, Attempt &attempt,
                      Values &replaced, Values &arrays);
  void replace(Attempt &attempt, ValueRange replaced, ValueRange arrays);
  bool tryRaising(Operation *op);
  Operation *tryLoop(Operation *loop);

  const RaisePassOptions &options;
  llvm::DenseSet<Operation *> erased;
};
} // namespace

/// The host's ops under `root`, from the last, but for those in scalar code.
static SmallVector<Operation *> listHostOps(Operation *root) {
  SmallVector<Operation *> ops;
  root->walk<WalkOrder::PreOrder>([&](Operation *op) {
    if (op != root)
      ops.push_back(op);
    return op == root || holdsHostCode(op) ? WalkResult::advance()
                                           : WalkResult::skip();
  });
  std::ranges::reverse(ops);
  return ops;
}

LogicalResult TensorRaiser::raise(Operation *op, bool opens, Attempt &attempt,
                                  Values &replaced, Values &arrays) {
  Reader reader(attempt, op->getBlock(), opens);
  if (isOrdering(op))
    return raiseOrdering(reader, op, replaced, arrays);
  if (Value sums = raiseScatter(reader, op)) {
    std::tie(replaced, arrays) =
        std::pair(Values{op->getResult(0)}, Values{sums});
    return success();
  }
  std::optional<Producer> producer = findProducer(op);
  if (!producer)
    return attempt.miss("Trigon does not know '" +
                        op->getName().getStringRef() + "' in this form");
  for (OpResult result : op->getResults()) {
    if (result.use_empty())
      continue;
    replaced.push_back(result);
    arrays.push_back(reader.tabulate(result, [&](ValueRange at) {
      return producer->element(reader, at)[result.getResultNumber()];
    }));
  }
  return success();
}

void TensorRaiser::replace(Attempt &attempt, ValueRange replaced,
                           ValueRange arrays) {
  hasRaised = true;
  llvm::SetVector<Operation *> unused;
  for (auto [old, array] : llvm::zip_equal(replaced, attempt.commit(arrays))) {
    Value(old).replaceAllUsesWith(array);
    unused.insert(old.getDefiningOp());
  }
  // Only what has lost a user goes.
  while (!unused.empty()) {
    Operation *op = unused.pop_back_val();
    if (!isOrdering(op) && getForeignName(op) != "stablehlo.scatter" &&
        !findProducer(op) && !isa<tensor::DimOp>(op))
      continue;
    auto isShapeQuery = [](Operation *user) {
      auto dim = dyn_cast<tensor::DimOp>(user);
      return dim && dim.getConstantIndex() &&
             static_cast<uint64_t>(*dim.getConstantIndex()) <
                 cast<ShapedType>(dim.getSource().getType()).getShape().size();
    };
    if (!llvm::all_of(op->getUsers(), isShapeQuery))
      continue;
    for (Operation *user : llvm::to_vector(op->getUsers())) {
      auto dim = cast<tensor::DimOp>(user);
      ArrayBuilder b(dim);
      dim.replaceAllUsesWith(
          resolveExtent(b, dim.getSource(), *dim.getConstantIndex()));
      erased.insert(dim);
      unused.remove(dim);
      dim.erase();
    }
    if (!op->use_empty())
      continue;
    for (Value operand : op->getOperands())
      if (Operation *source = operand.getDefiningOp())
        unused.insert(source);
    erased.insert(op);
    op->erase();
  }
}

/// Whether it has raised a distance.
bool TensorRaiser::tryRaising(Operation *op) {
  bool selects = maySelect(op), isSelected = false, opens = false;
  if (!selects && !sumsPairs(op))
    return false;
  llvm::SetVector<Operation *> cone = findCone(op);
  if (selects) {
    for (Operation *sum : llvm::make_filter_range(cone, sumsPairs)) {
      opens = true;
      if (Operation *user = findOtherUser(sum, isSelected)) {
        if (op->getNumResults() > 1 || isOrdering(op))
          remarkMissed(
              op, "Raised",
              "this is left as it is: the distances have another user, '" +
                  user->getName().getStringRef() + "'");
        return false;
      }
    }
    if (!opens && !isOrdering(op) && op->getNumResults() < 2)
      return false;
  } else {
    // A product is the host's own work, unless a selection takes it.
    findOtherUser(op, isSelected);
    if (isSelected || llvm::none_of(cone, [](Operation *each) {
          return contains(each, {"arith.subf", "stablehlo.subtract"});
        }))
      return false;
  }

  Attempt attempt(op, options);
  Values replaced, arrays;
  bool isWorthIt =
      succeeded(raise(op, opens, attempt, replaced, arrays)) &&
      attempt.missed.empty() &&
      (selects ? attempt.selections > 0 && (!opens || attempt.distances > 0)
               : attempt.distances > attempt.products);
  if (!isWorthIt) {
    attempt.reportMiss();
    return false;
  }
  replace(attempt, replaced, arrays);
  return attempt.distances > 0;
}

LogicalResult TensorRaiser::raiseAll(Operation *root, Attempt *trial) {
  auto refuse = [&](Operation *op, const Twine &why) {
    return trial ? trial->miss(why)
                 : LogicalResult(op->emitError()
                                 << "cannot compile '" << op->getName()
                                 << "': " << why);
  };
  for (Operation *op : listHostOps(root))
    if (getForeignName(op) == "stablehlo.while" && failed(convertWhile(op)))
      return refuse(op, "the loop is malformed");
  // A sort's slices go with it, so it comes before them.
  for (bool orderings : {true, false}) {
    erased.clear();
    for (Operation *op : listHostOps(root)) {
      if (erased.contains(op) || isOrdering(op) != orderings ||
          isCompilable(op))
        continue;
      if (!orderings && op->use_empty() && findProducer(op)) {
        op->erase();
        continue;
      }
      Attempt attempt(op, options);
      Values replaced, arrays;
      if (failed(raise(op,
                       llvm::any_of(findCone(op), sumsPairs) &&
                           !isKind(op, {Producer::Sum}),
                       attempt, replaced, arrays)))
        return refuse(op, attempt.missed);
      if (trial && (attempt.distances > 0 || !attempt.missed.empty()))
        return refuse(
            op,
            "it has another sum over pairs, which is the host's kind of work");
      if (trial)
        attempt.handFindingsTo(*trial);
      replace(attempt, replaced, arrays);
    }
  }
  return success();
}

/// Gives the loop's parent if all of the loop is raised.
Operation *TensorRaiser::tryLoop(Operation *loop) {
  Attempt attempt(loop, options);
  ArrayBuilder b = attempt.append();
  scf::YieldOp::create(b, b.clone(*loop)->getResults());
  if (failed(raiseAll(attempt.getHolder(), &attempt))) {
    remarkMissed(loop, "Raised",
                 "this loop stays the host's, so it carries no bounds: " +
                     attempt.missed);
    return nullptr;
  }
  attempt.found(loop->getLoc(),
                "all of this loop is raised, so it can carry bounds");
  loop->replaceAllUsesWith(attempt.commit());
  Operation *parent = loop->getParentOp();
  loop->erase();
  return parent;
}

void TensorRaiser::raiseChosen(Operation *root) {
  auto findLoop = [&](Operation *op) {
    while (op != root && !isa<scf::ForOp, scf::WhileOp>(op) &&
           getForeignName(op) != "stablehlo.while")
      op = op->getParentOp();
    return op;
  };
  llvm::DenseSet<Operation *> loops;
  for (Operation *op : listHostOps(root))
    if (Operation *parent = erased.contains(op) ? nullptr : op->getParentOp();
        parent && tryRaising(op))
      loops.insert(findLoop(parent));
  // From the inside out.
  for (Operation *op : listHostOps(root))
    if (loops.erase(op))
      if (Operation *parent = tryLoop(op))
        loops.insert(findLoop(parent));
}

FailureOr<bool> raising::raiseTensors(func::FuncOp function,
                                      const RaisePassOptions &options) {
  TensorRaiser raiser(options);
  if (!options.whole)
    raiser.raiseChosen(function);
  else if (failed(raiser.raiseAll(function, nullptr)))
    return failure();
  return raiser.hasRaised;
}
