//===- Compression.cpp - gzip, xz, and the zip archives of .npz -----------===//

#include "trigon/runtime/formats/Internal.h"

#include <archive.h>
#include <archive_entry.h>
#include <cerrno>
#include <clocale>
#include <cstring>
#include <filesystem>
#include <memory>
#include <unistd.h>
#include <zlib.h>

using namespace trigon;
using namespace trigon::formats;

using Archive = std::unique_ptr<archive, int (*)(archive *)>;

/// Calls `read(buffer, size)` until it gives zero bytes.
template <typename Read>
static Bytes readAll(size_t expected, Read read) {
  constexpr unsigned kPiece = 1 << 18;
  // Past this the kernel would kill the process before an allocation failed.
  size_t most =
      static_cast<size_t>(sysconf(_SC_PHYS_PAGES)) * getpagesize() / 2;
  Bytes bytes;
  if (expected <= most)
    bytes.reserve(expected + kPiece);
  for (size_t got = kPiece; got;) {
    size_t size = bytes.size();
    if (std::max(size, expected) > most)
      throw FormatError("it holds more than " + std::to_string(most >> 20) +
                        " MiB, which is half of this machine's memory");
    bytes.resize(size + kPiece);
    got = read(&bytes[size], kPiece);
    bytes.resize(size + got);
  }
  return bytes;
}

[[noreturn]] static void failOnDamage(const char *cause, int64_t byte) {
  throw FormatError("the file is cut short or damaged" +
                    (byte > 0 ? ", near byte " + std::to_string(byte) : "") +
                    (cause ? std::string(" (") + cause + ")" : ""));
}

[[noreturn]] static void failOnDamage(const Archive &reader) {
  failOnDamage(archive_error_string(reader.get()),
               archive_filter_count(reader.get())
                   ? archive_filter_bytes(reader.get(), -1)
                   : 0);
}

static void open(const Archive &reader, const Bytes &file) {
  if (archive_read_open_memory(reader.get(), file.data(), file.size()))
    failOnDamage(reader);
}

/// The next entry; null at the end.
static archive_entry *advance(const Archive &reader) {
  archive_entry *entry = nullptr;
  int status = archive_read_next_header(reader.get(), &entry);
  if (status < ARCHIVE_WARN)
    failOnDamage(reader);
  return status == ARCHIVE_EOF ? nullptr : entry;
}

static Bytes readEntry(const Archive &reader) {
  return readAll(0, [&](char *buffer, size_t size) {
    la_ssize_t got = archive_read_data(reader.get(), buffer, size);
    if (got < 0)
      failOnDamage(reader);
    return got;
  });
}

Bytes formats::readFile(const std::string &path) {
  // zlib passes other files through, and unlike libarchive checks gzip's CRC.
  std::unique_ptr<gzFile_s, int (*)(gzFile)> stream(gzopen(path.c_str(), "rb"),
                                                    gzclose);
  if (!stream)
    throw FormatError(std::strerror(errno));
  std::error_code isStream;
  size_t size = std::filesystem::file_size(path, isStream);
  Bytes file = readAll(isStream ? 0 : size, [&](char *buffer, unsigned piece) {
    int got = gzread(stream.get(), buffer, piece), status = Z_OK;
    gzerror(stream.get(), &status);
    if (status == Z_ERRNO)
      throw FormatError(std::strerror(errno));
    if (status != Z_OK)
      failOnDamage("gzip", gzoffset(stream.get()));
    return got;
  });
  if (startsWith(file, "BZh91AY") || startsWith(file, "\x28\xb5\x2f\xfd"))
    throw FormatError("it is compressed with bzip2 or zstd; unpack it, or use "
                      "gzip or xz");
  if (!startsWith(file, "\xfd"
                        "7zXZ"))
    return file;

  Archive reader(archive_read_new(), archive_read_free);
  archive_read_support_filter_xz(reader.get());
  archive_read_support_format_raw(reader.get());
  archive_read_support_format_empty(reader.get());
  open(reader, file);
  return advance(reader) ? readEntry(reader) : Bytes();
}

namespace {
/// libarchive gives names in the thread's locale, and keys are UTF-8.
class Utf8Locale {
public:
  Utf8Locale() = default;
  Utf8Locale(const Utf8Locale &) = delete;
  Utf8Locale &operator=(const Utf8Locale &) = delete;
  ~Utf8Locale() {
    uselocale(previous);
    if (utf8)
      freelocale(utf8);
  }

private:
  locale_t utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", nullptr);
  locale_t previous = uselocale(utf8);
};
} // namespace

static Archive openZip(const Bytes &zip) {
  Archive reader(archive_read_new(), archive_read_free);
  archive_read_support_format_zip_seekable(reader.get());
  open(reader, zip);
  return reader;
}

static std::string getKey(archive_entry *entry) {
  const char *path = archive_entry_pathname(entry);
  std::string name = path ? path : "";
  if (name.ends_with(".npy"))
    name.resize(name.size() - 4);
  return name;
}

std::optional<std::vector<std::string>>
formats::listArrays(const std::string &path, std::string &error) {
  return attempt(path + ": ", error, [&] {
    Utf8Locale locale;
    Bytes zip = readFile(path);
    Archive reader = openZip(zip);
    std::vector<std::string> keys;
    while (archive_entry *entry = advance(reader))
      keys.push_back(getKey(entry));
    return std::optional(keys);
  });
}

Bytes formats::extractArray(const Bytes &zip,
                            const std::optional<std::string> &key) {
  Utf8Locale locale;
  Archive reader = openZip(zip);
  Bytes first;
  std::string keys;
  unsigned count = 0;
  while (archive_entry *entry = advance(reader)) {
    std::string name = getKey(entry);
    if (name == "[Content_Types].xml" || name == "mimetype")
      throw FormatError("this is a spreadsheet; save it as CSV");
    if (name == key)
      return readEntry(reader);
    if (!key && !count)
      first = readEntry(reader);
    keys += (count++ ? ", " : "") + name;
  }
  if (!count)
    throw FormatError("the archive is empty");
  if (key)
    throw FormatError("there is no array '" + *key + "'; it has: " + keys);
  if (count > 1)
    throw FormatError("it has several arrays; add :KEY with one of: " + keys);
  return first;
}

bool formats::writeNpz(
    std::span<const std::pair<std::string, ArrayView>> arrays,
    const Sink &sink) {
  Archive writer(archive_write_new(), archive_write_free);
  archive_write_set_format_zip(writer.get());
  archive_write_set_options(writer.get(), "compression=store,zip64");
  archive_write_set_bytes_per_block(writer.get(), 0);
  auto write = [](archive *, void *target, const void *data, size_t size) {
    (*static_cast<const Sink *>(target))(
        {static_cast<const char *>(data), size});
    return static_cast<la_ssize_t>(size);
  };
  bool isGood = !archive_write_open(writer.get(), const_cast<Sink *>(&sink),
                                    nullptr, write, nullptr);
  for (const auto &[name, array] : arrays) {
    la_int64_t size = 0;
    writeNpy(array, [&](std::string_view piece) { size += std::ssize(piece); });
    std::unique_ptr<archive_entry, void (*)(archive_entry *)> entry(
        archive_entry_new(), archive_entry_free);
    archive_entry_set_pathname(entry.get(), (name + ".npy").c_str());
    archive_entry_set_mode(entry.get(), AE_IFREG | 0644);
    archive_entry_set_size(entry.get(), size);
    isGood = isGood && !archive_write_header(writer.get(), entry.get());
    writeNpy(array, [&](std::string_view piece) {
      // libarchive takes less than 2 GiB at a time.
      constexpr size_t kMost = 1 << 30;
      for (size_t at = 0; isGood && at < piece.size(); at += kMost)
        isGood = archive_write_data(writer.get(), &piece[at],
                                    std::min(kMost, piece.size() - at)) > 0;
    });
  }
  return isGood && !archive_write_close(writer.get());
}
