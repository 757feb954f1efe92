//===- Lexer.cpp - From text to tokens ------------------------------------===//

#include "trigon/dialect/frontend/Lexer.h"

#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/ConvertUTF.h"
#include "llvm/Support/FormatVariadic.h"
#include "llvm/Support/JSON.h"

using namespace mlir;
using namespace trigon::frontend;
using Kind = Token::Kind;

/// All of Python's, so that one that Trigon lacks is not taken for a name.
constexpr StringRef kKeywords[] = {
    "False",  "None",   "True",    "and",      "as",       "assert", "async",
    "await",  "break",  "class",   "continue", "def",      "del",    "elif",
    "else",   "except", "finally", "for",      "from",     "global", "if",
    "import", "in",     "is",      "lambda",   "nonlocal", "not",    "or",
    "pass",   "raise",  "return",  "try",      "while",    "with",   "yield"};

/// Longest first.
constexpr StringRef kSymbols[] = {"**=", "//=", "<<=", ">>=", "...", "**", "//",
                                  "<<",  ">>",  "<=",  ">=",  "==",  "!=", "->",
                                  "+=",  "-=",  "*=",  "/=",  "%=",  "&=", "|=",
                                  "^=",  "+",   "-",   "*",   "/",   "%",  "&",
                                  "|",   "^",   "~",   "<",   ">",   "=",  "(",
                                  ")",   "[",   "]",   ",",   ":",   ";",  ".",
                                  "@"};

static bool isNameCharacter(char c) { return llvm::isAlnum(c) || c == '_'; }
static bool isLineBreak(char c) { return c == '\n' || c == '\r'; }
static bool isBlank(char c) { return c == ' ' || c == '\t' || c == '\f'; }

namespace {

class Lexer {
public:
  explicit Lexer(const ast::Module &module)
      : module(module), rest(module.text), lineStart(rest.data()) {}

  FailureOr<std::vector<Token>> run();

private:
  ast::Position here() const {
    return {line, static_cast<unsigned>(rest.data() - lineStart) + 1};
  }
  InFlightDiagnostic error(ast::Position position) const {
    return emitError(module.locate(position));
  }
  void take(Kind kind, size_t length) {
    tokens.push_back({kind, here(), rest.take_front(length)});
    rest = rest.drop_front(length);
  }

  bool consumeLineBreak();
  void skipBlanksAndComment();
  LogicalResult lexLogicalLine();
  LogicalResult lexIndentation(StringRef indentation);
  LogicalResult lexToken();
  LogicalResult lexSymbol();
  LogicalResult lexString(bool isRaw);
  LogicalResult lexEscape(std::string &contents);
  void lexNumber();

  const ast::Module &module;
  StringRef rest;
  const char *lineStart;
  unsigned line = 1;
  std::vector<Token> tokens;
  SmallVector<StringRef> indentations;
  std::vector<Token> openBrackets;
};

} // namespace

bool Lexer::consumeLineBreak() {
  if (!rest.consume_front("\r\n") && !rest.consume_front("\n") &&
      !rest.consume_front("\r"))
    return false;
  ++line;
  lineStart = rest.data();
  return true;
}

void Lexer::skipBlanksAndComment() {
  rest = rest.drop_while(isBlank);
  if (rest.starts_with("#"))
    rest = rest.drop_until(isLineBreak);
}

FailureOr<std::vector<Token>> Lexer::run() {
  if (rest.contains('\0'))
    return error(here()) << "expected UTF-8 text, but this file is binary or "
                            "UTF-16; save it as UTF-8";
  rest.consume_front("\xEF\xBB\xBF");
  while (!rest.empty()) {
    StringRef indentation = rest.take_while(isBlank).ltrim('\f');
    skipBlanksAndComment();
    if (rest.empty() || consumeLineBreak())
      continue;
    if (failed(lexIndentation(indentation)) || failed(lexLogicalLine()))
      return failure();
  }
  for (; indentations.size() > 1; indentations.pop_back())
    take(Kind::Dedent, 0);
  take(Kind::End, 0);
  return std::move(tokens);
}

/// The first line sets the margin, so a program may be indented as a whole.
LogicalResult Lexer::lexIndentation(StringRef indentation) {
  if (indentations.empty())
    indentations.push_back(indentation);
  if (indentation != indentations.back() &&
      indentation.starts_with(indentations.back())) {
    indentations.push_back(indentation);
    take(Kind::Indent, 0);
  }
  if (!llvm::is_contained(indentations, indentation))
    return error(here()) << "this indentation matches no enclosing block; "
                            "expected the same tabs and spaces as one above";
  for (; indentations.back() != indentation; indentations.pop_back())
    take(Kind::Dedent, 0);
  return success();
}

LogicalResult Lexer::lexLogicalLine() {
  for (; !rest.empty(); skipBlanksAndComment()) {
    if (openBrackets.empty() && isLineBreak(rest.front()))
      break;
    if (consumeLineBreak())
      continue;
    if (ast::Position start = here(); rest.consume_front("\\")) {
      rest = rest.drop_while(isBlank);
      if (!consumeLineBreak())
        return error(start) << "expected the line to end after '\\'";
    } else if (failed(lexToken())) {
      return failure();
    }
  }
  if (!openBrackets.empty())
    return error(openBrackets.back().position)
           << "this '" << openBrackets.back().text << "' is never closed";
  take(Kind::Newline, 0);
  return success();
}

LogicalResult Lexer::lexToken() {
  StringRef word = rest.take_while(isNameCharacter);
  StringRef next = rest.substr(word.size(), 1);
  if ((next == "\"" || next == "'") &&
      (word.empty() || word.equals_insensitive("r"))) {
    rest = rest.drop_front(word.size());
    return lexString(/*isRaw=*/!word.empty());
  }
  StringRef digits = rest.drop_front(rest.starts_with(".") ? 1 : 0);
  if (!digits.empty() && llvm::isDigit(digits.front()))
    lexNumber();
  else if (!word.empty())
    take(llvm::is_contained(kKeywords, word) ? Kind::Keyword : Kind::Name,
         word.size());
  else
    return lexSymbol();
  return success();
}

/// Takes all that could belong to the number; the parser judges it.
void Lexer::lexNumber() {
  bool isHexadecimal = rest.starts_with_insensitive("0x");
  size_t length = 0;
  auto isExponentSign = [&](char c) {
    return (c == '+' || c == '-') && !isHexadecimal &&
           llvm::toLower(rest[length - 1]) == 'e';
  };
  while (length < rest.size() &&
         (isNameCharacter(rest[length]) || rest[length] == '.' ||
          isExponentSign(rest[length])))
    ++length;
  bool isFloat = !isHexadecimal && rest.find_first_of(".eE") < length;
  take(isFloat ? Kind::Float : Kind::Integer, length);
}

LogicalResult Lexer::lexSymbol() {
  const auto *symbol = llvm::find_if(
      kSymbols, [&](StringRef symbol) { return rest.starts_with(symbol); });
  if (symbol == std::end(kSymbols)) {
    if (llvm::isPrint(rest.front()))
      return error(here()) << "unexpected character '" << rest.take_front()
                           << "'";
    const llvm::UTF8 *next = rest.bytes_begin();
    llvm::UTF32 code = 0;
    if (llvm::convertUTF8Sequence(&next, rest.bytes_end(), &code,
                                  llvm::strictConversion) != llvm::conversionOK)
      return error(here()) << "expected UTF-8 text; save the file as UTF-8";
    return error(here())
           << llvm::formatv("unexpected character U+{0:X-4}; ", code).str()
           << "outside comments and strings, expected ASCII";
  }

  take(Kind::Symbol, symbol->size());
  if (*symbol == "(" || *symbol == "[")
    openBrackets.push_back(tokens.back());
  if (*symbol != ")" && *symbol != "]")
    return success();
  ast::Position position = tokens.back().position;
  if (openBrackets.empty())
    return error(position) << "this '" << *symbol << "' closes nothing";
  StringRef closer = openBrackets.back().text == "(" ? ")" : "]";
  if (*symbol != closer) {
    InFlightDiagnostic diagnostic = error(position);
    diagnostic.attachNote(module.locate(openBrackets.back().position))
        << "to match this";
    return diagnostic << "expected '" << closer << "', but found '" << *symbol
                      << "'";
  }
  openBrackets.pop_back();
  return success();
}

/// Reads what follows a backslash. As in Python, an unknown escape is text.
LogicalResult Lexer::lexEscape(std::string &contents) {
  constexpr StringRef kEscapes = "nrt\\'\"", kMeanings = "\n\r\t\\'\"";
  if (rest.empty() || consumeLineBreak())
    return success();
  if (size_t known = kEscapes.find(rest.front()); known != StringRef::npos) {
    contents += kMeanings[known];
    rest = rest.drop_front();
    return success();
  }
  size_t form = StringRef("xuU").find(rest.front());
  if (form == StringRef::npos) {
    contents += '\\';
    return success();
  }
  size_t digits = size_t{2} << form;
  unsigned code = 0;
  char bytes[UNI_MAX_UTF8_BYTES_PER_CODE_POINT];
  char *end = bytes;
  if (rest.size() <= digits || rest.substr(1, digits).getAsInteger(16, code) ||
      code == 0 || !llvm::ConvertCodePointToUTF8(code, end))
    return error(here()) << "expected a character's code in " << digits
                         << " hexadecimal digits";
  contents.append(bytes, end);
  rest = rest.drop_front(1 + digits);
  return success();
}

LogicalResult Lexer::lexString(bool isRaw) {
  bool isTriple = rest.starts_with(R"(""")") || rest.starts_with("'''");
  take(Kind::String, isTriple ? 3 : 1);
  Token &token = tokens.back();
  while (!rest.consume_front(token.text)) {
    if (rest.empty() || (!isTriple && isLineBreak(rest.front())))
      return error(token.position)
             << "this string is never closed; expected " << token.text;
    if (consumeLineBreak()) {
      token.contents += '\n';
    } else if (!isRaw && rest.consume_front("\\")) {
      if (failed(lexEscape(token.contents)))
        return failure();
    } else {
      // Even in a raw string, a backslash keeps a quote from closing it.
      bool isPair = rest.size() > 1 && rest[0] == '\\' && !isLineBreak(rest[1]);
      token.contents += rest.take_front(isPair ? 2 : 1);
      rest = rest.drop_front(isPair ? 2 : 1);
    }
  }
  if (!llvm::json::isUTF8(token.contents))
    return error(token.position)
           << "expected UTF-8 text in this string; save the file as UTF-8";
  return success();
}

FailureOr<std::vector<Token>>
trigon::frontend::tokenize(const ast::Module &module) {
  return Lexer(module).run();
}
