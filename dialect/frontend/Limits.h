//===- Limits.h - How large a program may be --------------------*- C++ -*-===//

#ifndef TRIGON_DIALECT_FRONTEND_LIMITS_H
#define TRIGON_DIALECT_FRONTEND_LIMITS_H

#include <cstddef>

namespace trigon::frontend {

constexpr size_t kMaxSourceBytes = size_t{1} << 20;
/// Brackets, blocks and `elif`s inside one another, as written.
constexpr unsigned kMaxNesting = 100;
/// Operators, blocks and calls inside one another, once calls are inlined.
constexpr unsigned kMaxInlinedNesting = 400;
/// Expressions visited and operations emitted for one function.
constexpr size_t kMaxInlinedSize = 100'000;
/// The values in a tuple, nested ones included; also a function's parameters.
constexpr size_t kMaxTupleSize = 256;
constexpr size_t kMaxRank = 4;

} // namespace trigon::frontend

#endif // TRIGON_DIALECT_FRONTEND_LIMITS_H
