//===- Ast.h - The syntax tree of a .tg file --------------------*- C++ -*-===//

#ifndef TRIGON_DIALECT_FRONTEND_AST_H
#define TRIGON_DIALECT_FRONTEND_AST_H

#include "mlir/IR/Diagnostics.h"
#include "mlir/IR/Location.h"
#include "llvm/ADT/StringMap.h"

#include <deque>
#include <optional>
#include <string>
#include <vector>

namespace trigon::frontend::ast {

/// Both count from one; the column counts bytes.
struct Position {
  unsigned line = 1, column = 1;
};

struct Function;

struct Expr {
  enum class Kind : uint8_t {
    Name,        // text
    Integer,     // integer
    Float,       // real
    Bool,        // integer
    None,        //
    Ellipsis,    //
    Tuple,       // operands
    Unary,       // text operands[0]
    Binary,      // operands[0] text operands[1]
    Logical,     // likewise, for `and` and `or`
    Comparison,  // operands[0], then a Link for each comparison of the chain
    Link,        // text operands[0]
    Conditional, // operands[1] if operands[0] else operands[2]
    Attribute,   // operands[0].text
    Call,        // operands[0](operands[1], ...)
    Keyword,     // text=operands[0]
    Subscript,   // operands[0][operands[1], ...]
    Slice,       // operands[0]:operands[1]:operands[2]
    Lambda,      // function
  };

  Kind kind;
  Position position;
  llvm::StringRef text;
  std::vector<const Expr *> operands;
  int64_t integer = 0;
  double real = 0;
  const Function *function = nullptr;
};

struct Statement;
using Body = std::vector<const Statement *>;

struct Statement {
  enum class Kind : uint8_t {
    Assign,   // targets[0] = targets[1] = ... = value
    Evaluate, // value
    If,       // if value: body else: otherwise
    For,      // for targets[0] in value: body
    While,    // while value: body
    Assert,   // assert value, message
    Return,   // return value
    Break,
    Continue,
  };

  Kind kind;
  Position position;
  const Expr *value = nullptr;
  std::vector<const Expr *> targets;
  Body body, otherwise;
  std::string message;
};

/// An annotation: `f32`, `T[m, 3]`, `graph[f64]`, or a tuple of them.
struct Type {
  Position position;
  llvm::StringRef spelling;
  /// Empty for a tuple.
  llvm::StringRef element;
  /// Each is a Name or an Integer.
  std::vector<const Expr *> extents;
  std::vector<Type> items;

  bool isTuple() const { return element.empty(); }
  bool isGraph() const { return element == "graph"; }
  bool isForest() const { return element == "forest"; }
  bool isHandle() const { return isGraph() || isForest(); }
  bool isVariable() const { return !isTuple() && element.upper() == element; }
};

struct Parameter {
  llvm::StringRef name;
  Position position;
  std::optional<Type> type;
  const Expr *defaultValue = nullptr;
};

/// A `def`, or a lambda whose body is one `return`.
struct Function {
  llvm::StringRef name;
  Position position;
  std::string doc;
  std::vector<Parameter> parameters;
  std::optional<Type> returns;
  Body body;
  bool isMetric = false;
};

/// Owns the text and every node, so that no depth of tree can overflow the
/// stack when it is destroyed.
struct Module {
  mlir::StringAttr file;
  std::string text;
  std::vector<const Function *> functions;
  /// The constants, and each function as a Lambda.
  llvm::StringMap<const Expr *> globals;

  std::deque<Expr> exprPool;
  std::deque<Statement> statementPool;
  std::deque<Function> functionPool;

  mlir::Location locate(Position position) const {
    return mlir::FileLineColLoc::get(file, position.line, position.column);
  }
};

} // namespace trigon::frontend::ast

#endif // TRIGON_DIALECT_FRONTEND_AST_H
