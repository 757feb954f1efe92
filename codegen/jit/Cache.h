//===- Cache.h - Compiled code, kept on disk --------------------*- C++ -*-===//

#ifndef TRIGON_CODEGEN_JIT_CACHE_H
#define TRIGON_CODEGEN_JIT_CACHE_H

#include "llvm/ADT/StringRef.h"
#include "llvm/Support/Error.h"

#include <optional>

namespace trigon::jit {

/// A name for `parts`, which no other list has.
std::string digest(std::initializer_list<llvm::StringRef> parts);

/// A folder of entries that processes share without locks. Whatever goes wrong
/// in it costs only time.
class Cache {
public:
  enum class Kind : uint8_t { Code, Calls };
  struct Usage {
    uint64_t entries = 0, bytes = 0;
  };

  /// As the environment says.
  static Cache find();

  llvm::StringRef getFolder() const { return folder; }
  uint64_t getCapacity() const { return capacity; }
  /// Why it is not used; empty if it is.
  llvm::StringRef getObstacle() const { return obstacle; }
  void turnOff(llvm::StringRef reason) { obstacle = reason; }

  /// Drops an entry that is damaged, or that another user could have written.
  std::optional<std::string> load(Kind kind, llvm::StringRef key) const;
  /// The entry appears whole or not at all. Those that were used longest ago
  /// make room for it.
  void store(Kind kind, llvm::StringRef key, llvm::StringRef bytes) const;

  Usage measure(Kind kind) const;
  /// Removes only the files that a cache writes.
  llvm::Error clear() const;

private:
  std::string getPath(Kind kind, llvm::StringRef key) const;
  void prune() const;

  std::string folder, obstacle;
  uint64_t capacity = 0;
};

} // namespace trigon::jit

#endif // TRIGON_CODEGEN_JIT_CACHE_H
