//===- Candidates.cpp - A buffer of keys that may be the best -------------===//

#include "trigon/codegen/cpu/sort/Candidates.h"
#include "trigon/codegen/cpu/sort/Compress.h"
#include "trigon/codegen/cpu/sort/WordSort.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

Val cpu::findKeyOfRank(const Capabilities &cpu, const Ptr &keys,
                       const Val &count, const Val &rank, const Ptr &work) {
  KernelBuilder &b = count.getBuilder();
  // Wide words, so that the module needs only one sort.
  b.forRange(0, count, kLanes,
             [&](Val at) { work.store(at, keys.load(at, kLanes).to(b.i64)); });
  sortWords(cpu, work, count, rank, rank + 1);
  return work[rank].to(keys.getElementType());
}

Candidates::Candidates(const Capabilities &cpu, const Ptr &keys,
                       const Ptr &columns, const Ptr &extras, const Val &size)
    : b(keys.getAddress().getBuilder()), cpu(cpu), keys(keys), columns(columns),
      extras(extras), count(b.var(size)) {}

void Candidates::append(const Val &values, const Val &firstColumn,
                        const Val &mask, const Val &extra) {
  Val all = Lanes::consecutive(firstColumn.to(b.i64)).widen(values.getLanes());
  for (auto [array, words] :
       {std::pair(keys, values), {columns, all}, {extras, extra}})
    if (!array.isNull())
      storeCompressed(cpu, array + count, words, mask);
  count += countLanes(mask);
}

void Candidates::appendAll(const Ptr &otherKeys, const Ptr &otherColumns,
                           const Val &more) {
  b.forRange(0, more, [&](Val at) {
    keys.store(count + at, otherKeys[at]);
    columns.store(count + at, otherColumns[at]);
  });
  count += more;
}

void Candidates::copyTo(const Ptr &otherKeys, const Ptr &otherColumns) const {
  Candidates(cpu, otherKeys, otherColumns).appendAll(keys, columns, count);
}

Val Candidates::keepBest(const Val &k, const Ptr &work) {
  Val before = count, last = findKeyOfRank(cpu, keys, before, k - 1, work);
  Var ties = b.var(0);
  b.forRange(0, k, kLanes, [&](Val at) {
    Val isTie = work.load(at, kLanes) == last.to(b.i64);
    ties += countLanes(isTie & b.firstLanes(k - at, kLanes));
  });

  count = 0;
  b.forRange(0, before, kLanes, [&](Val at) {
    Val values = keys.load(at, kLanes);
    Val present = b.firstLanes(before - at, kLanes);
    Var tied = b.var(maskBits((values == last) & present));
    b.whileLoop([&] { return popCount(tied) > ties; },
                [&] {
                  Val highest =
                      shiftRightUnsigned(INT64_MIN, countLeadingZeros(tied));
                  tied = select(ties == 0, 0, tied ^ highest);
                });
    ties = ties - popCount(tied);
    Val stays =
        ((values < last) & present) | tied.get().to(b.i16).bitcast(b.i1);
    for (const Ptr &array : {keys, columns, extras})
      if (!array.isNull())
        storeCompressed(cpu, array + count, array.load(at, kLanes), stays);
    count += countLanes(stays);
  });
  return max(last, -getHighestWord(last.getType())) - 1;
}

void Candidates::sort(const Val &wanted, const Ptr &work,
                      function_ref<void(function_ref<Val(Val)>)> use) const {
  PositionWords positions(keys.getElementType(), count);
  b.forVectors(0, count, kLanes, [&](Val at, Val mask) {
    Val values = keys.load(at, kLanes, mask);
    work.store(at,
               positions.pack(values, Lanes::consecutive(at).widen(kLanes)));
  });
  positions.sort(cpu, work, count, wanted, [&](Val at) { return keys[at]; });
  use([&](Val rank) { return positions.getPosition(work[rank]); });
}
