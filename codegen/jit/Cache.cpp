//===- Cache.cpp - Compiled code, kept on disk ----------------------------===//

#include "trigon/codegen/jit/Cache.h"
#include "trigon/codegen/driver/Errors.h"

#include "llvm/ADT/ScopeExit.h"
#include "llvm/ADT/StringExtras.h"
#include "llvm/Support/BLAKE3.h"
#include "llvm/Support/FileSystem.h"
#include "llvm/Support/MemoryBuffer.h"
#include "llvm/Support/Path.h"
#include "llvm/Support/Process.h"

#include <atomic>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

using namespace llvm;
using namespace trigon;
using namespace trigon::jit;
using namespace std::chrono_literals;
namespace fs = sys::fs;

constexpr double kUsualMebibytes = 512;
constexpr size_t kDigestBytes = 20;
constexpr StringLiteral kDraft = ".draft";
/// A draft of this age was left by a process that died.
constexpr auto kAbandoned = 10min;
/// A process lists the folder before its first store, and again whenever it has
/// stored this part of the capacity.
constexpr uint64_t kPartsOfCapacity = 16;

std::string jit::digest(std::initializer_list<StringRef> parts) {
  BLAKE3 hash;
  for (StringRef part : parts) {
    hash.update(std::to_string(part.size()) + ":");
    hash.update(part);
  }
  return toHex(hash.final<kDigestBytes>(), /*LowerCase=*/true);
}

static StringRef getExtension(Cache::Kind kind) {
  return kind == Cache::Kind::Code ? ".code" : ".calls";
}

Cache Cache::find() {
  Cache cache;
  SmallString<128> folder(sys::Process::GetEnv("XDG_CACHE_HOME").value_or(""));
  if (!sys::path::is_absolute(folder) && sys::path::home_directory(folder))
    sys::path::append(folder, ".cache");
  if (sys::path::is_absolute(folder)) {
    sys::path::append(folder, "trigon");
    cache.folder = folder.str();
  }

  std::string setting =
      StringRef(sys::Process::GetEnv("TRIGON_CACHE").value_or("")).lower();
  std::string size = sys::Process::GetEnv("TRIGON_CACHE_SIZE").value_or("");
  double mebibytes = kUsualMebibytes;
  fs::file_status status;
  if (is_contained({"0", "off", "no", "false"}, setting))
    cache.turnOff("TRIGON_CACHE is " + setting);
  else if (!size.empty() &&
           !(to_float(size, mebibytes) && mebibytes >= 0 && mebibytes < 1e12))
    cache.turnOff("TRIGON_CACHE_SIZE is not a number of MiB");
  else if (cache.folder.empty())
    cache.turnOff("there is no home folder");
  else if (!fs::status(cache.folder, status) && status.getUser() != geteuid())
    cache.turnOff("its folder is another user's");
  else
    cache.capacity = static_cast<uint64_t>(mebibytes * (1 << 20));
  return cache;
}

std::string Cache::getPath(Kind kind, StringRef key) const {
  return (folder + "/" + key + getExtension(kind)).str();
}

std::optional<std::string> Cache::load(Kind kind, StringRef key) const {
  std::string path = getPath(kind, key);
  int file = obstacle.empty()
                 ? open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK)
                 : -1;
  if (file < 0)
    return std::nullopt;
  scope_exit closeFile([&] { close(file); });
  fs::file_status status;
  if (!fs::status(file, status) && fs::is_regular_file(status) &&
      status.getUser() == geteuid() &&
      !(status.permissions() & (fs::group_write | fs::others_write)) &&
      status.getSize() <= capacity)
    if (auto buffer = MemoryBuffer::getOpenFile(
            file, path, status.getSize(),
            /*RequiresNullTerminator=*/false, /*IsVolatile=*/true))
      if (auto [sum, bytes] = (*buffer)->getBuffer().split('\n');
          sum == digest({key, bytes})) {
        futimens(file, nullptr);
        return bytes.str();
      }
  unlink(path.c_str());
  return std::nullopt;
}

void Cache::store(Kind kind, StringRef key, StringRef bytes) const {
  if (!obstacle.empty() || bytes.size() > capacity / 2 ||
      fs::create_directories(folder, /*IgnoreExisting=*/true, fs::owner_all))
    return;
  std::string draft = (folder + "/" + key + "-XXXXXX" + kDraft).str();
  int file = mkostemps(draft.data(), kDraft.size(), O_CLOEXEC);
  if (file < 0)
    return;
  raw_fd_ostream stream(file, /*shouldClose=*/true);
  stream << digest({key, bytes}) << '\n' << bytes;
  stream.close();
  if (stream.has_error() || fs::rename(draft, getPath(kind, key)))
    unlink(draft.c_str());
  stream.clear_error();

  static std::atomic<uint64_t> stored = UINT64_MAX / 2;
  if ((stored += bytes.size()) >= capacity / kPartsOfCapacity) {
    stored = 0;
    prune();
  }
}

namespace {
struct File {
  sys::TimePoint<> used;
  std::string path;
  uint64_t bytes;
};
} // namespace

static std::vector<File> listFiles(StringRef folder,
                                   ArrayRef<StringRef> extensions) {
  std::vector<File> files;
  std::error_code code;
  for (fs::directory_iterator entry(folder, code), end; entry != end && !code;
       entry.increment(code))
    if (is_contained(extensions, sys::path::extension(entry->path())))
      if (ErrorOr<fs::basic_file_status> status = entry->status())
        files.push_back({status->getLastModificationTime(), entry->path(),
                         status->getSize()});
  return files;
}

void Cache::prune() const {
  std::vector<File> files = listFiles(
      folder, {getExtension(Kind::Code), getExtension(Kind::Calls), kDraft});
  std::ranges::sort(files, std::greater(), &File::used);
  uint64_t kept = 0;
  for (const File &file : files) {
    bool isDraft = StringRef(file.path).ends_with(kDraft);
    kept += isDraft ? 0 : file.bytes;
    if (isDraft ? file.used < std::chrono::system_clock::now() - kAbandoned
                : kept > capacity - (capacity / kPartsOfCapacity))
      unlink(file.path.c_str());
  }
}

Cache::Usage Cache::measure(Kind kind) const {
  Usage usage;
  for (const File &file : listFiles(folder, getExtension(kind))) {
    ++usage.entries;
    usage.bytes += file.bytes;
  }
  return usage;
}

Error Cache::clear() const {
  for (const File &file :
       listFiles(folder,
                 {getExtension(Kind::Code), getExtension(Kind::Calls), kDraft}))
    if (std::error_code code = fs::remove(file.path))
      return makeError("cannot remove {0}: {1}", file.path, code.message());
  return Error::success();
}
