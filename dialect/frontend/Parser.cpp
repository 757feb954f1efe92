//===- Parser.cpp - Parses definitions and statements ---------------------===//

#include "trigon/dialect/frontend/Parser.h"

#include "trigon/dialect/frontend/Limits.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/SaveAndRestore.h"

using namespace mlir;
using namespace trigon::frontend;
using ast::Expr;
using ast::Statement;

Parser::Nested::Nested(Parser &parser) : parser(parser) {
  if (++parser.depth > kMaxNesting)
    parser.fail(parser.peek().position,
                "this is nested more than " + Twine(kMaxNesting) + " deep");
}

const Token &Parser::advance() {
  const Token &token = peek();
  cursor += at(Token::Kind::End) ? 0 : 1;
  return token;
}

void Parser::fail(ast::Position position, const Twine &message) {
  if (!std::exchange(hasFailed, true))
    emitError(module.locate(position), message);
  cursor = tokens.size() - 1;
}

static std::string describe(const Token &token) {
  switch (token.kind) {
  case Token::Kind::String:
    return "a string";
  case Token::Kind::Newline:
    return "the end of the line";
  case Token::Kind::Indent:
    return "an indented line";
  case Token::Kind::Dedent:
    return "the end of the block";
  case Token::Kind::End:
    return "the end of the file";
  default:
    return ("'" + token.text + "'").str();
  }
}

void Parser::failExpecting(const Twine &expected) {
  fail(peek().position,
       "expected " + expected + ", but found " + describe(peek()));
}

void Parser::expect(StringRef text, StringRef purpose) {
  if (!accept(text))
    failExpecting("'" + text + "' " + purpose);
}

const Token &Parser::expectName(StringRef role) {
  if (!at(Token::Kind::Name))
    failExpecting(role);
  return advance();
}

void Parser::parseList(StringRef closer, function_ref<void()> item) {
  for (size_t count = 0; !hasFailed && !accept(closer); ++count) {
    if (count == kMaxTupleSize)
      fail(peek().position,
           "a list holds at most " + Twine(kMaxTupleSize) + " items");
    item();
    if (!at(closer) && !accept(","))
      failExpecting("',' or '" + closer + "'");
  }
}

Statement &Parser::makeStatement(Statement::Kind kind, ast::Position position) {
  return module.statementPool.emplace_back(Statement{kind, position});
}

LogicalResult Parser::parseModule() {
  while (!at(Token::Kind::End))
    parseGlobal();
  return failure(hasFailed);
}

void Parser::parseGlobal() {
  auto define = [&](StringRef name, ast::Position position, const Expr *value) {
    if (auto [entry, isNew] = module.globals.try_emplace(name, value); !isNew)
      fail(position, "'" + name + "' is already defined, on line " +
                         Twine(entry->second->position.line));
  };
  if (at("def") || at("@")) {
    const Expr *lambda = parseDefinition();
    module.functions.push_back(lambda->function);
    return define(lambda->function->name, lambda->position, lambda);
  }
  if (at(Token::Kind::String)) {
    parseStrings();
  } else if (at(Token::Kind::Name) && peek(1).text == "=") {
    const Token &name = advance();
    advance();
    define(name.text, name.position, parseExpressions());
  } else if (at("import") || at("from")) {
    fail(peek().position, "a program has no imports; the built-ins are always "
                          "in scope");
  } else {
    failExpecting("'def' or a constant");
  }
  if (!accept(Token::Kind::Newline))
    failExpecting("the end of the line");
}

/// Removes the margin that a docstring's later lines share.
static std::string cleanDoc(StringRef doc) {
  SmallVector<StringRef> lines;
  doc.split(lines, '\n');
  size_t margin = StringRef::npos;
  for (StringRef line : llvm::drop_begin(lines))
    margin = std::min(margin, line.find_first_not_of(" \t"));
  for (StringRef &line : llvm::drop_begin(lines))
    line = line.substr(margin);
  for (StringRef &line : lines)
    line = line.rtrim();
  return StringRef(llvm::join(lines, "\n")).trim().str();
}

const Expr *Parser::parseDefinition() {
  ast::Function &function = module.functionPool.emplace_back();
  if (accept("@")) {
    expect("metric", "after '@'");
    function.isMetric = true;
    if (!accept(Token::Kind::Newline))
      failExpecting("the end of the line");
  }
  expect("def", "after a decorator");
  const Token &name = expectName("the function's name");
  function.name = name.text;
  function.position = name.position;
  expect("(", "before the parameters");
  parseList(")", [&] { parseParameter(function, /*mayBeAnnotated=*/true); });
  if (accept("->") && !accept("None"))
    function.returns = parseType();

  llvm::SaveAndRestore outsideLoops(inLoop, false);
  function.body = parseBlock(&function.doc);
  function.doc = cleanDoc(function.doc);
  Expr *lambda = makeExpr(Expr::Kind::Lambda, name);
  lambda->function = &function;
  return lambda;
}

void Parser::parseParameter(ast::Function &function, bool mayBeAnnotated) {
  const Token &name = expectName("a parameter's name");
  for (const ast::Parameter &earlier : function.parameters)
    if (earlier.name == name.text)
      fail(name.position, "there are two parameters named '" + name.text + "'");
  ast::Parameter parameter{name.text, name.position};
  if (mayBeAnnotated && accept(":"))
    parameter.type = parseType();
  if (accept("="))
    parameter.defaultValue = parseExpression();
  else if (!function.parameters.empty() &&
           function.parameters.back().defaultValue)
    fail(name.position, "expected a default for '" + name.text +
                            "', since the parameter before it has one");
  function.parameters.push_back(std::move(parameter));
}

ast::Type Parser::parseType() {
  Nested nested(*this);
  ast::Type type{peek().position};
  const char *start = peek().text.begin();
  auto parseItem = [&] { type.items.push_back(parseType()); };
  auto parseExtent = [&] {
    if (type.extents.size() == kMaxRank)
      fail(peek().position,
           "an array has at most " + Twine(kMaxRank) + " dimensions");
    type.extents.push_back(
        at(Token::Kind::Integer)
            ? parseNumber()
            : makeExpr(Expr::Kind::Name,
                       expectName("a dimension's name or size")));
  };

  if (accept("(")) {
    parseList(")", parseItem);
  } else if (accept("tuple")) {
    expect("[", "after 'tuple'");
    parseList("]", parseItem);
  } else {
    type.element = expectName("a type, such as 'f32[n, d]' or 'int'").text;
    if (accept("[")) {
      if (at("]"))
        failExpecting("a dimension's name or size");
      parseList("]", parseExtent);
    }
  }
  if (!hasFailed)
    type.spelling = StringRef(start, tokens[cursor - 1].text.end() - start);
  return type;
}

std::string Parser::parseStrings() {
  std::string text;
  while (at(Token::Kind::String))
    text += advance().contents;
  return text;
}

ast::Body Parser::parseBlock(std::string *doc) {
  Nested nested(*this);
  ast::Body body;
  expect(":", "before the block");
  if (!accept(Token::Kind::Newline)) {
    parseLine(body, doc);
    return body;
  }
  if (!accept(Token::Kind::Indent))
    failExpecting("an indented block");
  while (!hasFailed && !accept(Token::Kind::Dedent)) {
    if (at("if")) {
      body.push_back(parseIf());
    } else if (at("for") || at("while")) {
      body.push_back(parseLoop());
    } else if (at("def") || at("@")) {
      Statement &assign =
          makeStatement(Statement::Kind::Assign, peek().position);
      assign.value = parseDefinition();
      assign.targets = {
          makeExpr(Expr::Kind::Name,
                   {Token::Kind::Name, assign.position, assign.value->text})};
      body.push_back(&assign);
    } else {
      parseLine(body, doc);
    }
    doc = nullptr;
  }
  return body;
}

void Parser::parseLine(ast::Body &body, std::string *doc) {
  do {
    if (!at(Token::Kind::String))
      parseSimpleStatement(body);
    else if (std::string text = parseStrings(); doc)
      *doc = std::move(text);
    doc = nullptr;
  } while (accept(";") && !at(Token::Kind::Newline));
  if (!accept(Token::Kind::Newline))
    failExpecting("the end of the line");
}

const Statement *Parser::parseIf() {
  Statement &branch = makeStatement(Statement::Kind::If, advance().position);
  branch.value = parseExpression();
  branch.body = parseBlock();
  if (at("elif")) {
    Nested nested(*this);
    branch.otherwise = {parseIf()};
  } else if (accept("else")) {
    branch.otherwise = parseBlock();
  }
  return &branch;
}

const Statement *Parser::parseLoop() {
  bool isFor = at("for");
  Statement &loop =
      makeStatement(isFor ? Statement::Kind::For : Statement::Kind::While,
                    advance().position);
  if (isFor) {
    loop.targets = {makeExpr(Expr::Kind::Name, expectName("a variable"))};
    expect("in", "after the loop's variable");
  }
  loop.value = parseExpression();
  if (isFor && (loop.value->kind != Expr::Kind::Call ||
                loop.value->operands[0]->text != "range"))
    fail(loop.value->position, "expected 'range(...)' after 'in'");
  llvm::SaveAndRestore inside(inLoop, true);
  loop.body = parseBlock();
  if (at("else"))
    fail(peek().position, "a loop cannot have an 'else'");
  return &loop;
}

void Parser::parseSimpleStatement(ast::Body &body) {
  if (accept("pass"))
    return;
  Statement &statement =
      makeStatement(Statement::Kind::Evaluate, peek().position);
  body.push_back(&statement);
  if (at("break") || at("continue")) {
    statement.kind =
        at("break") ? Statement::Kind::Break : Statement::Kind::Continue;
    if (StringRef keyword = advance().text; !inLoop)
      fail(statement.position, "'" + keyword + "' is outside a loop");
  } else if (accept("return")) {
    statement.kind = Statement::Kind::Return;
    statement.value = at(Token::Kind::Newline) || at(";")
                          ? makeExpr(Expr::Kind::None, peek())
                          : parseExpressions();
  } else if (accept("assert")) {
    statement.kind = Statement::Kind::Assert;
    statement.value = parseExpression();
    statement.message = "assertion failed";
    if (accept(",")) {
      bool isBracketed = accept("(");
      if (!at(Token::Kind::String))
        failExpecting("a message in plain quotes");
      statement.message = parseStrings();
      if (isBracketed)
        expect(")", "after the message");
    }
  } else {
    parseAssignment(statement);
  }
}

void Parser::parseAssignment(Statement &statement) {
  statement.value = parseExpressions();
  if (Token symbol = peek(); at(Token::Kind::Symbol) && symbol.text != "=" &&
                             symbol.text.consume_back("=")) {
    advance();
    statement.targets = {statement.value};
    statement.value = makeExpr(Expr::Kind::Binary, symbol,
                               {statement.value, parseExpressions()});
  } else {
    while (accept("=")) {
      statement.targets.push_back(statement.value);
      statement.value = parseExpressions();
    }
  }
  for (const Expr *target : statement.targets)
    checkTarget(*target);
  if (!statement.targets.empty())
    statement.kind = Statement::Kind::Assign;
}

void Parser::checkTarget(const Expr &target) {
  if (target.kind == Expr::Kind::Subscript)
    fail(target.position, "an array cannot be changed; make a new one, as with "
                          "where(mask, new, old)");
  else if (target.kind == Expr::Kind::Tuple)
    for (const Expr *item : target.operands)
      checkTarget(*item);
  else if (target.kind != Expr::Kind::Name)
    fail(target.position, "expected a name, or a tuple of names, before '='");
}
