//===- Lexer.h - From text to tokens ----------------------------*- C++ -*-===//

#ifndef TRIGON_DIALECT_FRONTEND_LEXER_H
#define TRIGON_DIALECT_FRONTEND_LEXER_H

#include "trigon/dialect/frontend/Ast.h"

namespace trigon::frontend {

struct Token {
  enum class Kind : uint8_t {
    Name,
    Keyword,
    Symbol,
    Integer,
    Float,
    String,
    Newline,
    Indent,
    Dedent,
    End,
  };

  Kind kind;
  ast::Position position;
  llvm::StringRef text;
  /// A string's contents, with its escapes resolved.
  std::string contents;
};

/// The tokens of `module.text` by Python's rules, the last being End.
llvm::FailureOr<std::vector<Token>> tokenize(const ast::Module &module);

} // namespace trigon::frontend

#endif // TRIGON_DIALECT_FRONTEND_LEXER_H
