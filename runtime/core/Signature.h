//===- Signature.h - A function's description, parsed -----------*- C++ -*-===//

#ifndef TRIGON_RUNTIME_CORE_SIGNATURE_H
#define TRIGON_RUNTIME_CORE_SIGNATURE_H

#include "trigon/runtime/Runtime.h"

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace trigon::runtime {

struct ElementType {
  uint8_t code = 0, bits = 0;

  size_t bytes() const { return bits / 8; }
  std::string name() const;
  bool operator==(const ElementType &) const = default;
};

constexpr ElementType forestHandle{TRIGON_HANDLE, 32};

struct Extent {
  std::optional<int64_t> fixed;
  /// As the program spells it.
  std::string spelling;
};

/// A parameter or a result.
struct ValueType {
  std::string name;
  ElementType element;
  bool isArray = false;
  std::vector<Extent> shape;
  /// If so, `element` is the type of its weights.
  bool isGraph = false;

  /// How much of a frame it takes.
  size_t words() const { return 1 + shape.size(); }
  std::string spelling() const;
};

struct Variant {
  std::string name;
  int64_t unit = 0;
};

struct Site {
  std::string family, location;
  std::vector<Variant> variants;
  std::map<std::string, std::string> declined;

  std::optional<size_t> find(const std::string &variant) const;
  /// Whether it is the compiler's own, which callers neither see nor force.
  bool isInternal() const { return family.starts_with('_'); }
};

/// A variant for each of some families.
using Choices = std::map<std::string, std::string>;

/// For each of some words of a frame, whether it is an address.
using WordLayout = std::vector<bool>;

enum class TargetKind : uint8_t { Cpu, Cuda, CudaSim };

struct Signature {
  explicit Signature(const char *description);

  /// Fails, with the reason, unless some site can take the variant.
  void checkForced(const std::string &family, const std::string &variant) const;

  std::string description;
  std::string name;
  TargetKind target = TargetKind::Cpu;
  std::vector<ValueType> parameters, results;
  std::optional<WordLayout> takes, makes;
  std::vector<Site> sites;
};

} // namespace trigon::runtime

#endif // TRIGON_RUNTIME_CORE_SIGNATURE_H
