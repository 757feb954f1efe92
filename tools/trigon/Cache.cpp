//===- Cache.cpp - The command that shows and clears the cache ------------===//

#include "trigon/codegen/jit/Cache.h"
#include "trigon/tools/trigon/Command.h"

using namespace llvm;
using namespace trigon;
using jit::Cache;

static std::string formatSize(uint64_t bytes) {
  return formatv("{0:f1} MiB", static_cast<double>(bytes) / (1 << 20));
}

Error command::runCache(const Options &options) {
  Cache cache = Cache::find();
  if (options.program == "clear")
    if (Error error = cache.clear())
      return error;
  outs() << "folder: " << cache.getFolder() << '\n';
  for (auto [name, kind] : {std::pair{"compiled code", Cache::Kind::Code},
                            {"learnt calls", Cache::Kind::Calls}}) {
    auto [entries, bytes] = cache.measure(kind);
    outs() << formatv("{0}: {1} {2}, {3}\n", name, entries,
                      entries == 1 ? "entry" : "entries", formatSize(bytes));
  }
  if (cache.getObstacle().empty())
    outs() << "limit: " << formatSize(cache.getCapacity()) << '\n';
  else
    outs() << "not in use: " << cache.getObstacle() << '\n';
  return Error::success();
}
