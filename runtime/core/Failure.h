//===- Failure.h - Why a call stops -----------------------------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_CORE_FAILURE_H
#define TRIGON_RUNTIME_CORE_FAILURE_H

#include "trigon/runtime/Runtime.h"

#include <sstream>
#include <string>

namespace trigon::runtime {

/// Thrown inside the runtime and caught at every entry to it, so that it never
/// passes through compiled code.
struct Failure {
  TrigonStatus status = TRIGON_OK;
  std::string message;
};

template <typename... Parts>
std::string concat(const Parts &...parts) {
  std::ostringstream stream;
  stream.imbue(std::locale::classic());
  (stream << ... << parts);
  return stream.str();
}

template <typename... Parts>
[[noreturn]] void fail(TrigonStatus status, const Parts &...parts) {
  throw Failure{status, concat(parts...)};
}

} // namespace trigon::runtime

#endif // TRIGON_RUNTIME_CORE_FAILURE_H
