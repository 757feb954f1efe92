//===- OldGpus.cpp - Instructions that came with sm_80 --------------------===//

#include "trigon/codegen/device/Nvptx.h"

#include "llvm/IR/IRBuilder.h"
#include "llvm/IR/IntrinsicsNVPTX.h"

using namespace llvm;

namespace trigon {

/// Lane 4g + t wants rows g and g + 8, which lanes 4g to 4g + 3 hold, times
/// columns 2t and 2t + 1, which lanes 8t to 8t + 7 hold.
static void multiplyByShuffles(CallInst &call) {
  constexpr unsigned firstOfRight = 4, firstSum = 6;
  IRBuilder<> b(&call);
  Value *lane = b.CreateIntrinsic(Intrinsic::nvvm_read_ptx_sreg_laneid, {});
  Value *rowLanes = b.CreateAnd(lane, ~3U);
  Value *columnLanes = b.CreateShl(b.CreateAnd(lane, 3), 3);
  auto fetch = [&](unsigned operand, Value *lanes, unsigned which) {
    return b.CreateIntrinsic(Intrinsic::nvvm_shfl_sync_idx_i32,
                             {b.getInt32(~0U), call.getArgOperand(operand),
                              b.CreateOr(lanes, which), b.getInt32(31)});
  };

  SmallVector<Value *> sums(drop_begin(call.args(), firstSum));
  for (unsigned word : seq(8U)) {
    unsigned half = word / 4, holder = word % 4;
    std::array<Value *, 2> rows, columns;
    for (unsigned which : {0, 1}) {
      rows[which] = fetch((2 * half) + which, rowLanes, holder);
      columns[which] =
          fetch(firstOfRight + half, columnLanes, (4 * which) + holder);
    }
    for (auto [place, sum] : enumerate(sums))
      sum = b.CreateIntrinsic(Intrinsic::nvvm_idp4a_s_s,
                              {rows[place / 2], columns[place % 2], sum});
  }
  Value *result = PoisonValue::get(call.getType());
  for (auto [place, sum] : enumerate(sums))
    result = b.CreateInsertValue(result, sum, place);
  call.replaceAllUsesWith(result);
}

static void copyAtOnce(CallInst &call) {
  IRBuilder<> b(&call);
  Type *bytes = FixedVectorType::get(b.getInt32Ty(), 4);
  b.CreateStore(b.CreateLoad(bytes, call.getArgOperand(1)),
                call.getArgOperand(0));
}

void expandForOldGpus(Module &module) {
  auto replace = [&](Intrinsic::ID id, function_ref<void(CallInst &)> expand) {
    if (Function *intrinsic = Intrinsic::getDeclarationIfExists(&module, id))
      for (User *user : make_early_inc_range(intrinsic->users())) {
        expand(*cast<CallInst>(user));
        cast<CallInst>(user)->eraseFromParent();
      }
  };
  replace(Intrinsic::nvvm_mma_m16n8k32_row_col_s8, multiplyByShuffles);
  replace(Intrinsic::nvvm_cp_async_ca_shared_global_16, copyAtOnce);
  replace(Intrinsic::nvvm_cp_async_wait_all, [](CallInst &) {});
}

} // namespace trigon
