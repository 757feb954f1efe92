//===- Fuzzer.h - What the fuzzers share ----------------------------------===//

#ifndef TRIGON_TEST_FUZZ_FUZZER_H
#define TRIGON_TEST_FUZZ_FUZZER_H

#include <cstdint>
#include <cstdlib>
#include <filesystem>
#include <fstream>
#include <span>
#include <string_view>

/// Each fuzzer defines it.
void testInput(std::string_view input);

// NOLINTNEXTLINE(readability-identifier-naming, misc-definitions-in-headers)
extern "C" int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  testInput({reinterpret_cast<const char *>(data), size});
  return 0;
}

inline void require(bool holds) {
  if (!holds)
    std::abort();
}

/// Writes `input` into the current folder. Its first byte picks the name.
inline std::string writeInput(std::string_view input,
                              std::span<const char *const> names) {
  std::string name =
      names[input.empty() ? 0 : static_cast<uint8_t>(input[0]) % names.size()];
  std::filesystem::remove(name);
  std::ofstream(name) << input.substr(!input.empty());
  return name;
}

#endif // TRIGON_TEST_FUZZ_FUZZER_H
