//===- Liveness.cpp - What control flow has to pass on --------------------===//
//
// A backward pass over the syntax tree. Carrying only live variables keeps a
// loop's temporaries out of memory, and lets a name be reused for another type.
//
//===----------------------------------------------------------------------===//

#include "trigon/dialect/frontend/Liveness.h"

#include "llvm/ADT/BitVector.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace llvm;
using namespace trigon::frontend;
using ast::Expr;
using ast::Statement;

namespace {

class Liveness {
public:
  /// Turns the variables that are live after `body` into those live before.
  void visit(const ast::Body &body, BitVector &live);

  EffectsMap effects;

private:
  /// What the statements visited inside the current `if` or loop do.
  struct Summary {
    BitVector assigned;
    bool returns = false, breaks = false;
  };

  void mark(BitVector &set, StringRef name, bool value);
  void read(const Expr *root, BitVector &live);
  void assign(const Expr &target, BitVector &live);
  void visitCompound(const Statement &statement, BitVector &live);
  void visitLoop(const Statement &loop, BitVector &live);

  DenseMap<StringRef, unsigned> numbers;
  SmallVector<StringRef> names;
  BitVector afterLoop, beforeTurn;
  Summary summary;
  /// False while the uses of a loop's body are only being collected.
  bool isFinal = true;
};

} // namespace

void Liveness::mark(BitVector &set, StringRef name, bool value) {
  auto [entry, isNew] = numbers.try_emplace(name, names.size());
  if (isNew)
    names.push_back(name);
  set.resize(names.size());
  set[entry->second] = value;
}

/// A lambda reads, where it is written, every name that it mentions.
void Liveness::read(const Expr *root, BitVector &live) {
  SmallVector<const Expr *> exprs = {root};
  SmallVector<const Statement *> statements;
  while (!exprs.empty() || !statements.empty()) {
    if (exprs.empty()) {
      const Statement *statement = statements.pop_back_val();
      exprs.push_back(statement->value);
      append_range(statements, statement->body);
      append_range(statements, statement->otherwise);
    }
    const Expr *expr = exprs.pop_back_val();
    if (!expr)
      continue;
    if (expr->kind == Expr::Kind::Name)
      mark(live, expr->text, true);
    append_range(exprs, expr->operands);
    if (expr->function) {
      append_range(statements, expr->function->body);
      for (const ast::Parameter &parameter : expr->function->parameters)
        exprs.push_back(parameter.defaultValue);
    }
  }
}

void Liveness::assign(const Expr &target, BitVector &live) {
  for (const Expr *item : target.operands)
    assign(*item, live);
  if (target.kind == Expr::Kind::Name) {
    mark(live, target.text, false);
    mark(summary.assigned, target.text, true);
  }
}

void Liveness::visit(const ast::Body &body, BitVector &live) {
  for (const Statement *statement : reverse(body)) {
    switch (statement->kind) {
    case Statement::Kind::If:
    case Statement::Kind::For:
    case Statement::Kind::While:
      visitCompound(*statement, live);
      break;
    case Statement::Kind::Return:
      live.reset();
      summary.returns = true;
      break;
    case Statement::Kind::Break:
      live = afterLoop;
      summary.breaks = true;
      break;
    case Statement::Kind::Continue:
      live = beforeTurn;
      break;
    default:
      for (const Expr *target : statement->targets)
        assign(*target, live);
    }
    read(statement->value, live);
  }
}

void Liveness::visitCompound(const Statement &statement, BitVector &live) {
  Summary outer = std::exchange(summary, {});
  BitVector carried = live;
  if (statement.kind == Statement::Kind::If) {
    BitVector otherwise = live;
    visit(statement.body, live);
    visit(statement.otherwise, otherwise);
    live |= otherwise;
    // A `break` or `continue` inside takes its values to the end of the turn.
    carried |= beforeTurn;
    outer.breaks |= summary.breaks;
  } else {
    visitLoop(statement, live);
    carried = live;
  }

  if (isFinal) {
    Effects &found = effects[&statement];
    found = {{}, summary.returns, summary.breaks};
    carried &= summary.assigned;
    for (unsigned number : carried.set_bits())
      found.carried.push_back(names[number]);
  }
  outer.assigned |= summary.assigned;
  outer.returns |= summary.returns;
  summary = std::move(outer);
}

/// One visit finds what a turn reads, and a second records the consequences.
void Liveness::visitLoop(const Statement &loop, BitVector &live) {
  SaveAndRestore after(afterLoop, live), before(beforeTurn, live);
  if (loop.kind == Statement::Kind::While)
    read(loop.value, beforeTurn);
  auto visitTurn = [&] {
    BitVector turn = beforeTurn;
    visit(loop.body, turn);
    for (const Expr *target : loop.targets)
      assign(*target, turn);
    beforeTurn |= turn;
  };
  {
    SaveAndRestore collecting(isFinal, false);
    visitTurn();
  }
  if (isFinal)
    visitTurn();
  live = beforeTurn;
}

EffectsMap trigon::frontend::analyzeLiveness(const ast::Function &function) {
  Liveness liveness;
  BitVector live;
  liveness.visit(function.body, live);
  return std::move(liveness.effects);
}
