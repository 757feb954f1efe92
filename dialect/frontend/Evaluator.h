//===- Evaluator.h - Runs a syntax tree on symbolic values ------*- C++ -*-===//
//
// There is no separate type checker. A function is run once, on objects that
// stand for its arguments: calls, tuples and lambdas are resolved on the way,
// and the arithmetic is left behind as IR.
//
//===----------------------------------------------------------------------===//

#ifndef TRIGON_DIALECT_FRONTEND_EVALUATOR_H
#define TRIGON_DIALECT_FRONTEND_EVALUATOR_H

#include "trigon/dialect/frontend/Builtins.h"
#include "trigon/dialect/frontend/Closure.h"
#include "trigon/dialect/frontend/ControlFlow.h"
#include "trigon/dialect/frontend/Liveness.h"

namespace trigon::frontend {

class Evaluator {
public:
  Evaluator(const ast::Module &module, Emitter &ir) : module(module), ir(ir) {}

  /// Inlines a function, given one argument for each of its parameters.
  Object run(const Closure &closure, llvm::ArrayRef<Argument> arguments);

private:
  using Names = llvm::ArrayRef<llvm::StringRef>;
  using Statements = llvm::ArrayRef<const ast::Statement *>;

  /// Structured IR has no jumps, so each kind of jump is an `i1`. Each implies
  /// the one before it.
  struct Jumps {
    mlir::Value endsTurn, endsLoop, returns;
  };
  struct Frame {
    Scope variables;
    Jumps jumps;
    Object result = Object(Object::Kind::Missing);
  };

  /// Sets the location, and counts against the limits, while it lives.
  class Visit {
  public:
    Visit(Evaluator &evaluator, ast::Position position);
    ~Visit();

  private:
    Evaluator &evaluator;
    mlir::Location outer;
  };

  // Expressions.cpp
  Object evaluate(const ast::Expr &expr);
  /// Null after an error.
  mlir::Value evaluateCondition(const ast::Expr &expr);
  mlir::Value toCondition(const Object &object);
  Object evaluateName(llvm::StringRef name);
  Object evaluateGlobal(llvm::StringRef name, const ast::Expr &value);
  Object evaluateTuple(const ast::Expr &expr);
  Object evaluateUnary(const ast::Expr &expr);
  Object evaluateLogical(const ast::Expr &expr);
  Object evaluateChain(const Object &left,
                       llvm::ArrayRef<const ast::Expr *> links);
  Object evaluateAttribute(const ast::Expr &expr);
  Object evaluateSubscript(const ast::Expr &expr);
  Object choose(mlir::Value condition, llvm::function_ref<Object(bool)> arm);

  // Calls.cpp
  Object evaluateCall(const ast::Expr &expr);
  Object call(const Object &callee, llvm::ArrayRef<Argument> arguments);
  Object callBuiltin(const Builtin &builtin,
                     llvm::ArrayRef<Argument> arguments);
  Object callFunction(const Closure &closure,
                      llvm::ArrayRef<Argument> arguments);
  Frame makeFrame(Scope variables);

  // Statements.cpp. `carried` names what the code after a block may read.
  class Carrier;
  void execute(Statements statements, Names carried);
  void executeUnlessJumped(Statements statements, Names carried);
  void executeSimple(const ast::Statement &statement);
  void assign(const ast::Expr &target, const Object &value);
  void executeIf(const ast::Statement &statement, Statements rest,
                 Names carried);
  void executeFor(const ast::Statement &statement);
  void executeLoop(const ast::Statement &statement, mlir::Value turns,
                   llvm::function_ref<void(mlir::Value turn)> enterTurn);
  void branch(mlir::Value condition, Names carried,
              llvm::function_ref<void(bool)> arm);
  Jumps getJumps(bool endsTurn, bool endsLoop, bool returns) {
    return {ir.boolean(endsTurn), ir.boolean(endsLoop), ir.boolean(returns)};
  }

  const ast::Module &module;
  Emitter &ir;
  Frame frame;
  std::deque<Closure> closures;
  llvm::DenseMap<const ast::Expr *, Object> globalFunctions;
  llvm::DenseSet<const ast::Function *> analyzed;
  std::map<const ast::Statement *, Effects> effects;
  /// The functions and the constants that are being evaluated.
  llvm::DenseSet<const void *> active;
  unsigned depth = 0;
};

} // namespace trigon::frontend

#endif // TRIGON_DIALECT_FRONTEND_EVALUATOR_H
