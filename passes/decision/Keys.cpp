//===- Keys.cpp - The features of a sequence of keys ----------------------===//

#include "trigon/passes/decision/Decision.h"
#include "trigon/passes/search/Table.h"

using namespace mlir;
using namespace trigon;
using Values = ArrayBuilder::Values;

/// The keys that each level reads.
constexpr double kSamples[] = {16, 128, 1024};
/// Each key is compared with this many others to find its duplicates.
constexpr int64_t kCompared = 8;

void DecisionBuilder::addKeys(StringRef prefix, Scalar length,
                              function_ref<Value(Value)> read) {
  Type f64 = b.getF64Type();
  auto extract = [&](Scalar wanted) -> Values {
    Scalar count = min(asIndex(b, wanted), length);
    Scalar stride = length / max(count, 1);
    Table keys = tabulate(b, count, f64, [&](Scalar number) -> Scalar {
      return {b, read(number * stride)};
    });
    Table summary = tabulate(b, 3, f64, [&](Scalar which) {
      Scalar pairs = max(count - 1, 0), share = 1 / max(pairs, 1).to(f64);
      Scalar rises = foldAlong(b, Combiner::Sum, pairs, [&](Scalar at) {
        return (keys(at) <= keys(at + 1)).to(f64);
      });
      Scalar repeats = foldAlong(b, Combiner::Sum, pairs, [&](Scalar at) {
        Scalar isRepeated = keys(at) == keys(at + 1);
        for (int64_t step = 2; step <= kCompared; ++step)
          isRepeated = isRepeated | (keys(at) == keys(min(at + step, pairs)));
        return isRepeated.to(f64);
      });
      Scalar highest = foldAlong(b, Combiner::Max, count, keys);
      Scalar range = max(highest - foldAlong(b, Combiner::Min, count, keys), 0);
      return select(which == 0, rises * share,
                    select(which == 1, repeats * share, range));
    });
    return {summary(0), summary(1), summary(2)};
  };
  std::string sortedness = (prefix + "sortedness").str();
  std::string duplicates = (prefix + "duplicates").str();
  std::string range = (prefix + "range").str();
  addSampled({sortedness, duplicates, range}, kSamples, extract);
}
