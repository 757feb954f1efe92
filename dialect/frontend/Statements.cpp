//===- Statements.cpp - Executes statements -------------------------------===//

#include "trigon/dialect/frontend/Evaluator.h"
#include "trigon/dialect/frontend/Indexing.h"

using namespace mlir;

namespace trigon::frontend {

using ast::Expr;
using ast::Statement;
using Kind = Object::Kind;

/// Moves the parts of a frame that a branch or a loop may change to and from
/// the state that it passes on.
class Evaluator::Carrier {
public:
  struct Parts {
    bool endsTurn, endsLoop, returns;
  };

  Carrier(Evaluator &evaluator, Names variables, Parts parts)
      : ir(evaluator.ir), frame(evaluator.frame), before(frame),
        variables(variables), parts(parts) {
    for (StringRef name : variables) {
      const Variable &variable = before.variables[name];
      mayBeUnset.push_back(variable.isSet || variable.object.is(Kind::Missing));
      names.append(mayBeUnset.back() ? 2 : 1, ("'" + name + "'").str());
    }
    names.append(getFlags().size() + (parts.returns ? 1 : 0), "the result");
  }

  StateNames getNames() const { return names; }

  /// Puts the frame back as it was before the branch or the loop.
  void reset() {
    ir.size += before.variables.size() / kVariablesPerOperation;
    frame = before;
  }

  State save() {
    State state;
    // After a `return`, no variable is read again.
    bool areDead = isTrue(frame.jumps.returns);
    for (auto [name, hasFlag] : llvm::zip_equal(variables, mayBeUnset)) {
      Variable variable = areDead ? Variable() : frame.variables[name];
      state.push_back(variable.object);
      if (!variable.isSet)
        variable.isSet =
            ir.boolean(areDead || !variable.object.is(Kind::Missing));
      if (hasFlag)
        state.emplace_back(variable.isSet, Element::Bool);
    }
    for (Value *flag : getFlags())
      state.emplace_back(*flag, Element::Bool);
    if (parts.returns)
      state.push_back(frame.result);
    return state;
  }

  void load(const State &state) {
    reset();
    if (ir.hasFailed())
      return;
    auto next = state.begin();
    for (auto [name, hasFlag] : llvm::zip_equal(variables, mayBeUnset)) {
      Variable &variable = frame.variables[name] = {*next++};
      if (Value isSet = hasFlag ? next++->value : Value())
        variable.isSet = isTrue(isSet) ? Value() : isSet;
    }
    for (Value *flag : getFlags())
      *flag = next++->value;
    if (parts.returns)
      frame.result = *next;
  }

private:
  /// Copying this many costs about as much as emitting one operation.
  static constexpr size_t kVariablesPerOperation = 32;

  SmallVector<Value *> getFlags() {
    SmallVector<Value *> flags;
    if (parts.endsTurn)
      flags.push_back(&frame.jumps.endsTurn);
    if (parts.endsLoop)
      flags.push_back(&frame.jumps.endsLoop);
    if (parts.returns)
      flags.push_back(&frame.jumps.returns);
    return flags;
  }

  Emitter &ir;
  Frame &frame;
  Frame before;
  Names variables;
  Parts parts;
  SmallVector<bool> mayBeUnset;
  SmallVector<std::string> names;
};

void Evaluator::branch(Value condition, Names carried,
                       function_ref<void(bool)> arm) {
  if (!condition)
    return;
  Carrier carrier(*this, carried, {true, true, true});
  carrier.load(emitBranch(ir, condition, carrier.getNames(), [&](bool isTaken) {
    carrier.reset();
    arm(isTaken);
    return carrier.save();
  }));
}

static bool endsInJump(const ast::Body &body) {
  return !body.empty() &&
         llvm::is_contained({Statement::Kind::Return, Statement::Kind::Break,
                             Statement::Kind::Continue},
                            body.back()->kind);
}

void Evaluator::execute(Statements statements, Names carried) {
  while (!statements.empty() && !ir.hasFailed()) {
    const Statement &statement = *statements.consume_front();
    Visit visit(*this, statement.position);
    if (statement.kind == Statement::Kind::If) {
      // If one arm jumps, the rest of the block belongs to the other.
      if (endsInJump(statement.body) || endsInJump(statement.otherwise))
        return executeIf(statement, statements, carried);
      executeIf(statement, {}, effects[&statement].carried);
    } else if (statement.kind == Statement::Kind::For) {
      executeFor(statement);
    } else if (statement.kind == Statement::Kind::While) {
      executeLoop(statement, /*turns=*/{}, [](Value) {});
    } else {
      executeSimple(statement);
    }
    if (!isFalse(frame.jumps.endsTurn))
      return executeUnlessJumped(statements, carried);
  }
}

void Evaluator::executeUnlessJumped(Statements statements, Names carried) {
  if (statements.empty() || isTrue(frame.jumps.endsTurn))
    return;
  Jumps jumps = frame.jumps;
  branch(jumps.endsTurn, carried, [&](bool hasJumped) {
    // Inside an arm, whatever equals the condition is known.
    for (Value *flag :
         {&frame.jumps.endsTurn, &frame.jumps.endsLoop, &frame.jumps.returns})
      if (!hasJumped || *flag == jumps.endsTurn)
        *flag = ir.boolean(hasJumped);
    if (!hasJumped) {
      frame.result = Object(Kind::Missing);
      execute(statements, carried);
    }
  });
}

void Evaluator::executeIf(const Statement &statement, Statements rest,
                          Names carried) {
  branch(evaluateCondition(*statement.value), carried, [&](bool isTaken) {
    execute(isTaken ? statement.body : statement.otherwise,
            effects[&statement].carried);
    executeUnlessJumped(rest, carried);
  });
}

void Evaluator::executeSimple(const Statement &statement) {
  switch (statement.kind) {
  case Statement::Kind::Assert:
    if (Value holds = evaluateCondition(*statement.value))
      ir.checkAtRunTime(holds, statement.message);
    break;
  case Statement::Kind::Return:
    frame.result = evaluate(*statement.value);
    frame.jumps = getJumps(true, true, true);
    break;
  case Statement::Kind::Break:
    frame.jumps = getJumps(true, true, false);
    break;
  case Statement::Kind::Continue:
    frame.jumps = getJumps(true, false, false);
    break;
  default:
    Object value = evaluate(*statement.value);
    for (const Expr *target : statement.targets)
      assign(*target, value);
  }
}

void Evaluator::assign(const Expr &target, const Object &value) {
  if (target.kind == Expr::Kind::Name) {
    frame.variables[target.text] = {value};
    return;
  }
  if (value.isArray()) {
    auto count = static_cast<int64_t>(target.operands.size());
    ir.checkShape(ir.equal(value.shape.front(), count),
                  "cannot unpack {} elements into " + Twine(count) + " names",
                  value.shape.front());
    for (int64_t i = 0; i < count; ++i) {
      Subscript row{Subscript::Kind::Index, ir.location,
                    Object::literal(ir.i64(i))};
      assign(*target.operands[i], applySubscripts(ir, value, row));
    }
    return;
  }
  if (!value.is(Kind::Tuple) || value.items.size() != target.operands.size()) {
    ir.error(module.locate(target.position))
        << "expected a tuple of " << target.operands.size()
        << " to unpack, but got " << value.describe();
    return;
  }
  for (auto [name, item] : llvm::zip_equal(target.operands, value.items))
    assign(*name, item);
}

void Evaluator::executeFor(const Statement &statement) {
  const Expr &range = *statement.value;
  SmallVector<Value> given;
  for (const Expr *operand : llvm::drop_begin(range.operands)) {
    Visit visit(*this, operand->position);
    Object bound = evaluate(*operand);
    if (!ir.expect(bound, Wanted::integers().scalar(), "an argument of range"))
      return;
    given.push_back(convert(ir, bound, Element::I64).value);
  }
  if (given.empty() || given.size() > 3) {
    ir.error(module.locate(range.position))
        << "expected range(stop) or range(start, stop, step=)";
    return;
  }
  Value start = given.size() > 1 ? given[0] : ir.i64(0);
  Value stop = given.size() > 1 ? given[1] : given[0];
  Value step = given.size() > 2 ? given[2] : ir.i64(1);
  ir.check(ir.invert(ir.equal(step, 0)), "the step of range is 0");
  Value turns = countSteps(ir, start, stop, step);
  bool countsTurns = start == ir.i64(0) && step == ir.i64(1);
  executeLoop(statement, turns, [&](Value turn) {
    assign(*statement.targets.front(),
           {ir.add(ir.mul(ir.fromIndex(turn), step), start), Element::I64,
            /*shape=*/{}, countsTurns ? turns : Value()});
  });
}

void Evaluator::executeLoop(const Statement &statement, Value turns,
                            function_ref<void(Value)> enterTurn) {
  const Effects &does = effects[&statement];
  bool mayEnd = does.breaks || does.returns;
  Carrier carrier(*this, does.carried, {false, mayEnd, does.returns});
  auto goesOn = [&](const State &state) {
    carrier.load(state);
    return choose(frame.jumps.endsLoop,
                  [&](bool hasEnded) {
                    if (hasEnded || turns)
                      return Object(ir.boolean(!hasEnded), Element::Bool);
                    return Object(evaluateCondition(*statement.value),
                                  Element::Bool);
                  })
        .value;
  };
  auto body = [&](const State &state, Value turn) {
    carrier.load(state);
    frame.jumps = getJumps(false, false, false);
    frame.result = Object(Kind::Missing);
    enterTurn(turn);
    execute(statement.body, does.carried);
    return carrier.save();
  };
  Loop loop{.turns = turns, .body = body};
  if (mayEnd || !turns)
    loop.condition = goesOn;
  carrier.load(emitLoop(ir, loop, carrier.getNames(), carrier.save()));

  const Expr &test = *statement.value;
  bool isEndless = test.kind == Expr::Kind::Bool && test.integer != 0;
  if (isEndless && does.returns && !does.breaks)
    frame.jumps.returns = ir.boolean(true);
  frame.jumps.endsTurn = frame.jumps.endsLoop = frame.jumps.returns;
}

} // namespace trigon::frontend
