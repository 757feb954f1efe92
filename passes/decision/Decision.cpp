//===- Decision.cpp - What a planner leaves to a classifier ---------------===//

#include "trigon/passes/decision/Decision.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

/// A region that has no op yet is one that a pass is building.
static bool isUsersCode(Block *block) {
  Operation *owner = block->getParentOp();
  while (owner && !isa<ChoiceOp, func::FuncOp>(owner))
    owner = owner->getParentOp();
  return isa_and_present<func::FuncOp>(owner);
}

DecisionBuilder::DecisionBuilder(ArrayBuilder &b, StringRef name,
                                 StringRef family, ArrayRef<StringRef> variants,
                                 ArrayRef<Parameter> parameters)
    : b(b), name(name), family(family), variants(variants),
      parameters(parameters) {
  bool hasOptions = variants.size() > 1 ||
                    llvm::any_of(parameters, [&](const Parameter &parameter) {
                      return isOpen(parameter);
                    });
  isNeeded = hasOptions && isUsersCode(b.getInsertionBlock());
}

bool DecisionBuilder::isOpen(const Parameter &parameter) const {
  return llvm::any_of(parameter.variants, [&](StringRef reader) {
    return llvm::is_contained(variants, reader);
  });
}

void DecisionBuilder::addSizes(ArrayRef<Size> sizes) {
  addSampled(llvm::map_to_vector(sizes, [](Size size) { return size.name; }),
             {0.0}, [&](Scalar) {
               return llvm::map_to_vector<6>(sizes, [&](Size size) -> Value {
                 return size.value.to(b.getF64Type());
               });
             });
}

void DecisionBuilder::addSampled(ArrayRef<StringRef> names,
                                 ArrayRef<double> costs,
                                 function_ref<Values(Scalar)> extract) {
  if (!isNeeded)
    return;
  Type f64 = b.getF64Type();
  auto op = FeaturesOp::create(b, SmallVector<Type>(names.size(), f64),
                               b.getStrArrayAttr(names), costs);
  llvm::append_range(features, op.getResults());
  OpBuilder::InsertionGuard guard(b);
  Block *body = b.createBlock(&op.getExtractor(), {}, f64, b.getLoc());
  YieldOp::create(b, extract({b, body->getArgument(0)}));
}

void DecisionBuilder::admit(StringRef variant,
                            function_ref<Value()> condition) {
  auto *found = llvm::find(variants, variant);
  if (!isNeeded || found == variants.end())
    return;
  admitted.resize(variants.size(), b.constant(b.getBoolAttr(true)));
  admitted[found - variants.begin()] = condition();
}

Values DecisionBuilder::build(function_ref<Values()> model) {
  auto buildModel = [&] {
    Values values = model();
    for (const Parameter &rest :
         ArrayRef(parameters).drop_front(values.size() - 1))
      values.push_back(b.index(rest.values.front()));
    return values;
  };
  if (!isNeeded)
    return buildModel();

  SmallVector<Attribute> entries;
  for (Parameter parameter : parameters) {
    llvm::erase_if(parameter.variants, [&](StringRef reader) {
      return !llvm::is_contained(variants, reader);
    });
    entries.push_back(parameter.toAttribute(b));
  }
  Type index = b.getIndexType();
  auto op = DecideOp::create(b, index, SmallVector<Type>(entries.size(), index),
                             name, family, b.getStrArrayAttr(variants),
                             features, admitted, b.getArrayAttr(entries));
  OpBuilder::InsertionGuard guard(b);
  b.createBlock(&op.getModel());
  YieldOp::create(b, buildModel());
  return op.getResults();
}

Value trigon::widenDecision(ChoiceOp choice, StringRef suffix,
                            StringRef variant, Attribute group,
                            function_ref<Value(ArrayBuilder &)> pays) {
  auto prefer = [&](Operation *before, Value other) -> Value {
    ArrayBuilder b(before);
    return select({b, pays(b)}, choice.getNames().size(), {b, other});
  };
  // An equal search may share the decision.
  auto op = choice.getPreferred().getDefiningOp<DecideOp>();
  if (!op || !op.getVariant().hasOneUse())
    return prefer(choice, choice.getPreferred());

  ArrayBuilder b(op);
  SmallVector<Attribute> variants(op.getVariants().getValue());
  variants.push_back(b.getStringAttr(variant));
  op.setVariantsAttr(b.getArrayAttr(variants));
  op.setName((op.getName() + suffix).str());
  op->setDiscardableAttr(kGroupAttrName, group);
  if (!op.getAdmitted().empty())
    op.getAdmittedMutable().append(b.constant(b.getBoolAttr(true)));
  Operation *yield = op.getModel().front().getTerminator();
  yield->setOperand(0, prefer(yield, yield->getOperand(0)));
  return op.getVariant();
}
