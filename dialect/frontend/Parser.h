//===- Parser.h - From tokens to a syntax tree ------------------*- C++ -*-===//

#ifndef TRIGON_DIALECT_FRONTEND_PARSER_H
#define TRIGON_DIALECT_FRONTEND_PARSER_H

#include "trigon/dialect/frontend/Lexer.h"

namespace trigon::frontend {

/// Recursive descent. The first error moves it to the end of the input, where
/// every rule gives up quietly, so no rule has to test whether another failed.
class Parser {
public:
  Parser(ast::Module &module, std::vector<Token> tokens)
      : module(module), tokens(std::move(tokens)) {}

  llvm::LogicalResult parseModule();

private:
  /// Counts one level of nesting while it lives.
  class Nested {
  public:
    explicit Nested(Parser &parser);
    ~Nested() { --parser.depth; }

  private:
    Parser &parser;
  };

  const Token &peek(size_t ahead = 0) const {
    return tokens[std::min(cursor + ahead, tokens.size() - 1)];
  }
  bool at(Token::Kind kind) const { return peek().kind == kind; }
  bool at(llvm::StringRef text) const { return peek().text == text; }
  const Token &advance();
  template <typename KindOrText>
  bool accept(KindOrText wanted) {
    if (!at(wanted))
      return false;
    advance();
    return true;
  }
  void expect(llvm::StringRef text, llvm::StringRef purpose);
  const Token &expectName(llvm::StringRef role);
  /// Calls `item` for each of a comma-separated list, then takes `closer`.
  void parseList(llvm::StringRef closer, llvm::function_ref<void()> item);

  void fail(ast::Position position, const llvm::Twine &message);
  void failExpecting(const llvm::Twine &expected);

  // Parser.cpp
  void parseGlobal();
  const ast::Expr *parseDefinition();
  void parseParameter(ast::Function &function, bool mayBeAnnotated);
  ast::Type parseType();
  std::string parseStrings();
  ast::Body parseBlock(std::string *doc = nullptr);
  void parseLine(ast::Body &body, std::string *doc);
  const ast::Statement *parseIf();
  const ast::Statement *parseLoop();
  void parseSimpleStatement(ast::Body &body);
  void parseAssignment(ast::Statement &statement);
  void checkTarget(const ast::Expr &target);
  ast::Statement &makeStatement(ast::Statement::Kind kind,
                                ast::Position position);

  // ParseExpressions.cpp
  const ast::Expr *parseExpressions();
  const ast::Expr *parseExpression();
  const ast::Expr *parseLambda();
  const ast::Expr *parseLogical(llvm::StringRef keyword);
  const ast::Expr *parseNot();
  const ast::Expr *parseComparison();
  const ast::Expr *parseBinary(int lowestPrecedence);
  const ast::Expr *parseUnary();
  const ast::Expr *parsePostfix();
  const ast::Expr *parseArgument();
  const ast::Expr *parseSubscript();
  const ast::Expr *parseAtom();
  const ast::Expr *parseNumber(const Token *minus = nullptr);
  ast::Expr *makeExpr(ast::Expr::Kind kind, const Token &token,
                      std::vector<const ast::Expr *> operands = {});

  ast::Module &module;
  std::vector<Token> tokens;
  size_t cursor = 0;
  unsigned depth = 0;
  bool inLoop = false, hasFailed = false;
};

} // namespace trigon::frontend

#endif // TRIGON_DIALECT_FRONTEND_PARSER_H
