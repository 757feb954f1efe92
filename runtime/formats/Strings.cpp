//===- Strings.cpp - What the readers of text share -----------------------===//

#include "trigon/runtime/formats/Internal.h"

#include <algorithm>
#include <filesystem>

using namespace trigon;
using namespace trigon::formats;

std::string formats::toLower(std::string_view text) {
  std::string lower(text);
  for (char &c : lower)
    c = c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return lower;
}

std::string formats::quote(std::string_view text) {
  constexpr size_t kMostShown = 40;
  std::string shown(text.substr(0, kMostShown));
  std::ranges::replace_if(shown, [](unsigned char c) { return c < ' '; }, ' ');
  return "'" + shown + (text.size() > kMostShown ? "...'" : "'");
}

std::string_view formats::getText(const Bytes &file,
                                  const std::string &wanted) {
  constexpr size_t kStart = 512;
  std::string_view text(file.data(), file.size());
  if (text.starts_with("\xEF\xBB\xBF"))
    text.remove_prefix(3);
  if (text.substr(0, kStart).find('\0') != text.npos)
    throw FormatError("expected " + wanted +
                      " as UTF-8 text, but the file is binary or UTF-16");
  return text;
}

std::string formats::getExtension(const std::string &path) {
  std::filesystem::path name = toLower(path);
  bool isCompressed = name.extension() == ".gz" || name.extension() == ".xz";
  return (isCompressed ? name.stem() : name).extension();
}
