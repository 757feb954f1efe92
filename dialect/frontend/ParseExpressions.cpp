//===- ParseExpressions.cpp - Parses expressions --------------------------===//

#include "trigon/dialect/frontend/Parser.h"

#include "llvm/ADT/StringSwitch.h"

using namespace mlir;
using namespace trigon::frontend;
using ast::Expr;

Expr *Parser::makeExpr(Expr::Kind kind, const Token &token,
                       std::vector<const Expr *> operands) {
  return &module.exprPool.emplace_back(
      Expr{kind, token.position, token.text, std::move(operands)});
}

/// One expression, or a tuple without brackets.
const Expr *Parser::parseExpressions() {
  const Token &start = peek();
  const Expr *first = parseExpression();
  if (!at(","))
    return first;
  Expr *tuple = makeExpr(Expr::Kind::Tuple, start, {first});
  while (accept(",") && !at(Token::Kind::Newline) && !at(")") && !at("=") &&
         !at(";"))
    tuple->operands.push_back(parseExpression());
  return tuple;
}

const Expr *Parser::parseExpression() {
  Nested nested(*this);
  if (at("lambda"))
    return parseLambda();
  const Expr *value = parseLogical("or");
  if (!at("if"))
    return value;
  const Token &keyword = advance();
  const Expr *condition = parseLogical("or");
  expect("else", "in a conditional expression");
  return makeExpr(Expr::Kind::Conditional, keyword,
                  {condition, value, parseExpression()});
}

const Expr *Parser::parseLambda() {
  Expr *lambda = makeExpr(Expr::Kind::Lambda, advance());
  ast::Function &function = module.functionPool.emplace_back();
  function.name = lambda->text;
  function.position = lambda->position;
  parseList(":", [&] { parseParameter(function, /*mayBeAnnotated=*/false); });
  ast::Statement &result =
      makeStatement(ast::Statement::Kind::Return, peek().position);
  result.value = parseExpression();
  function.body = {&result};
  lambda->function = &function;
  return lambda;
}

const Expr *Parser::parseLogical(StringRef keyword) {
  auto parseOperand = [&] {
    return keyword == "or" ? parseLogical("and") : parseNot();
  };
  const Expr *left = parseOperand();
  while (at(keyword)) {
    const Token &token = advance();
    left = makeExpr(Expr::Kind::Logical, token, {left, parseOperand()});
  }
  return left;
}

const Expr *Parser::parseNot() {
  if (!at("not"))
    return parseComparison();
  const Token &token = advance();
  Nested nested(*this);
  return makeExpr(Expr::Kind::Unary, token, {parseNot()});
}

const Expr *Parser::parseComparison() {
  constexpr StringRef kComparisons[] = {"<", "<=", ">", ">=", "==", "!=", "is"};
  const Expr *first = parseBinary(1);
  if (!llvm::is_contained(kComparisons, peek().text))
    return first;
  Expr *chain = makeExpr(Expr::Kind::Comparison, peek(), {first});
  while (llvm::is_contained(kComparisons, peek().text)) {
    Expr *link = makeExpr(Expr::Kind::Link, advance());
    if (link->text == "is" && accept("not"))
      link->text = "is not";
    link->operands = {parseBinary(1)};
    chain->operands.push_back(link);
  }
  return chain;
}

/// Zero for what is no binary operator.
static int getPrecedence(StringRef symbol) {
  return llvm::StringSwitch<int>(symbol)
      .Case("|", 1)
      .Case("^", 2)
      .Case("&", 3)
      .Cases({"<<", ">>"}, 4)
      .Cases({"+", "-"}, 5)
      .Cases({"*", "/", "//", "%", "@"}, 6)
      .Default(0);
}

const Expr *Parser::parseBinary(int lowestPrecedence) {
  const Expr *left = parseUnary();
  while (getPrecedence(peek().text) >= lowestPrecedence) {
    const Token &symbol = advance();
    if (symbol.text == "@")
      fail(symbol.position, "there is no '@'; write dot(a, b.T) for a @ b");
    left = makeExpr(Expr::Kind::Binary, symbol,
                    {left, parseBinary(getPrecedence(symbol.text) + 1)});
  }
  return left;
}

const Expr *Parser::parseUnary() {
  if (at("-") || at("+") || at("~")) {
    const Token &symbol = advance();
    // A negative literal is one node, since it means more as an index.
    if (symbol.text == "-" && at(Token::Kind::Integer) && peek(1).text != "**")
      return parseNumber(&symbol);
    Nested nested(*this);
    return makeExpr(Expr::Kind::Unary, symbol, {parseUnary()});
  }
  const Expr *base = parsePostfix();
  if (!at("**"))
    return base;
  const Token &symbol = advance();
  Nested nested(*this);
  return makeExpr(Expr::Kind::Binary, symbol, {base, parseUnary()});
}

const Expr *Parser::parsePostfix() {
  const Expr *value = parseAtom();
  while (true) {
    Expr *outer = nullptr;
    if (accept(".")) {
      outer = makeExpr(Expr::Kind::Attribute, expectName("an attribute's name"),
                       {value});
    } else if (at("(")) {
      outer = makeExpr(Expr::Kind::Call, advance(), {value});
      outer->position = value->position;
      parseList(")", [&] {
        const Expr *argument = parseArgument();
        if (outer->operands.back()->kind == Expr::Kind::Keyword &&
            argument->kind != Expr::Kind::Keyword)
          fail(argument->position,
               "expected a named argument, since the one before it is named");
        outer->operands.push_back(argument);
      });
    } else if (at("[")) {
      outer = makeExpr(Expr::Kind::Subscript, advance(), {value});
      if (at("]"))
        failExpecting("an index");
      parseList("]", [&] { outer->operands.push_back(parseSubscript()); });
    } else {
      return value;
    }
    value = outer;
  }
}

const Expr *Parser::parseArgument() {
  if (!at(Token::Kind::Name) || peek(1).text != "=")
    return parseExpression();
  const Token &name = advance();
  advance();
  return makeExpr(Expr::Kind::Keyword, name, {parseExpression()});
}

const Expr *Parser::parseSubscript() {
  auto parseBound = [&]() -> const Expr * {
    if (at(":") || at(",") || at("]"))
      return makeExpr(Expr::Kind::None, peek());
    return parseExpression();
  };
  const Expr *start = at(":") ? parseBound() : parseExpression();
  if (!at(":"))
    return start;
  Expr *slice = makeExpr(Expr::Kind::Slice, advance(), {start});
  slice->operands.push_back(parseBound());
  slice->operands.push_back(accept(":") ? parseBound()
                                        : makeExpr(Expr::Kind::None, peek()));
  return slice;
}

const Expr *Parser::parseAtom() {
  if (at(Token::Kind::Name))
    return makeExpr(Expr::Kind::Name, advance());
  if (at(Token::Kind::Integer) || at(Token::Kind::Float))
    return parseNumber();
  if (at("None"))
    return makeExpr(Expr::Kind::None, advance());
  if (at("..."))
    return makeExpr(Expr::Kind::Ellipsis, advance());
  if (at("True") || at("False")) {
    Expr *literal = makeExpr(Expr::Kind::Bool, advance());
    literal->integer = literal->text == "True";
    return literal;
  }
  if (at("(")) {
    const Token &bracket = advance();
    const Expr *inner =
        at(")") ? makeExpr(Expr::Kind::Tuple, bracket) : parseExpressions();
    expect(")", "after the expression");
    return inner;
  }
  if (at("["))
    fail(peek().position, "there are no lists; expected a tuple, or an array "
                          "from arange or full");
  failExpecting("an expression");
  return makeExpr(Expr::Kind::None, peek());
}

const Expr *Parser::parseNumber(const Token *minus) {
  const Token &token = advance();
  bool isFloat = token.kind == Token::Kind::Float;
  Expr *number = makeExpr(isFloat ? Expr::Kind::Float : Expr::Kind::Integer,
                          minus ? *minus : token);
  std::string digits = token.text.lower();
  llvm::erase(digits, '_');
  if (isFloat) {
    if (!llvm::to_float(digits, number->real))
      fail(token.position, "'" + token.text + "' is not a number");
    return number;
  }
  if (digits.size() > 1 && digits[0] == '0' && llvm::isDigit(digits[1]))
    fail(token.position, "an integer cannot start with 0");
  else if (StringRef((minus ? "-" : "") + digits)
               .getAsInteger(0, number->integer))
    fail(token.position, "'" + token.text + "' is not an integer of 64 bits");
  return number;
}
