//===- Select.cpp - The k best of each row of a sweep ---------------------===//

#include "trigon/codegen/gpu/select/Select.h"
#include "trigon/codegen/gpu/select/Methods.h"
#include "trigon/codegen/gpu/sort/Sort.h"

using namespace mlir;

namespace trigon::cuda {

void emitSelection(KernelBuilder &b, SweepOp op) {
  Array values = b.array(op.getOuts()[0]);
  Winners winners{getDirection(op.getConsumer()),
                  {values.data, b.array(op.getOuts()[1]).data},
                  values.extents.back()};
  bool isRadix = op.getMethod() == SelectMethod::Radix;
  Technique without = op.getWithout().value_or(Technique::None);
  bool isPadded = !isRadix || !bitEnumContainsAny(without, Technique::Padding);
  Scores scores(b, op, winners.direction, isPadded);
  b.ifThen(scores.rows * winners.k > 0, [&] {
    if (isRadix)
      selectByRadix(b, scores, winners, without);
    else
      selectByQueues(b, scores, winners);
    sortCandidates(b, winners.direction, winners.lists.values,
                   winners.lists.indices, scores.rows, winners.k);
  });
}

} // namespace trigon::cuda
