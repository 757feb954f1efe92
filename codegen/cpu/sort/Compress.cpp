//===- Compress.cpp - Storing the lanes under a mask together -------------===//
//
// Up to eight lanes are permuted by a table. Sixteen use AVX-512's compress, in
// a register, because the form that writes to memory is slow on Zen 4.
//
//===----------------------------------------------------------------------===//

#include "trigon/codegen/cpu/sort/Compress.h"

#include "mlir/Dialect/LLVMIR/LLVMDialect.h"

using namespace mlir;
using namespace trigon;
using namespace trigon::cpu;

constexpr int64_t kTableLanes = 8;

/// For each mask, the numbers of its lanes and then those of the others.
static Ptr getPermutations(KernelBuilder &b) {
  constexpr StringLiteral kName = "trigon.permutations";
  ModuleOp module = getModule(b);
  auto table = module.lookupSymbol<LLVM::GlobalOp>(kName);
  if (!table) {
    std::string bytes;
    for (int mask : llvm::seq(1 << kTableLanes))
      for (int wanted : {1, 0})
        for (int lane : llvm::seq<int>(kTableLanes))
          if ((mask >> lane & 1) == wanted)
            bytes.push_back(static_cast<char>(lane));
    b.within(*module.getBody(), [&] {
      table = b.create<LLVM::GlobalOp>(
          LLVM::LLVMArrayType::get(b.i8, bytes.size()), /*isConstant=*/true,
          LLVM::Linkage::Private, kName, b.getOpBuilder().getStringAttr(bytes),
          /*alignment=*/kTableLanes);
    });
  }
  return {b.make<LLVM::AddressOfOp>(table), b.i8};
}

/// The lanes under `mask`, and then the others, each in their order.
static Val partitionLanes(const Capabilities &cpu, Val values, Val mask) {
  KernelBuilder &b = values.getBuilder();
  Type element = values.getElementType();
  if (cpu.vectorBytes == 32 && element == b.i64) {
    // AVX2 permutes only 32-bit lanes by a vector of positions.
    mask = select(mask, b.typed(-1, b.i64), 0).bitcast(b.i32) < 0;
    return partitionLanes(cpu, values.bitcast(b.i32), mask).bitcast(b.i64);
  }
  Val positions = getPermutations(b)
                      .load(maskBits(mask) * kTableLanes, values.getLanes())
                      .toUnsigned(element);
  if (cpu.vectorBytes > 16)
    return b.intrinsic(cpu.vectorBytes == 32 ? "llvm.x86.avx2.permd"
                                             : "llvm.x86.avx512.permvar.di.512",
                       values.getType(), {values, positions});
  Val permuted = values;
  for (int64_t lane : llvm::seq(values.getLanes()))
    permuted = permuted.withLane(lane, values.lane(positions.lane(lane)));
  return permuted;
}

static Val compressLanes(const Capabilities &cpu, const Val &values,
                         const Val &mask) {
  if (values.getLanes() <= kTableLanes)
    return partitionLanes(cpu, values, mask);
  return values.getBuilder().intrinsic("llvm.x86.avx512.mask.compress",
                                       values.getType(),
                                       {values, values, mask});
}

void cpu::storeCompressed(const Capabilities &cpu, const Ptr &target,
                          const Val &values, const Val &mask) {
  if (!values.isVector())
    return target.store(0, values);
  int64_t lanes = cpu.vectorBytes / getStorageBytes(values.getElementType());
  Val stored = 0;
  for (int64_t first = 0; first < values.getLanes(); first += lanes) {
    Val some = mask.slice(first, lanes);
    target.store(stored, compressLanes(cpu, values.slice(first, lanes), some));
    stored = stored + countLanes(some);
  }
}

void cpu::storeSplit(const Capabilities &cpu, const Ptr &left,
                     const Ptr &rightEnd, const Val &values,
                     const Val &goesLeft, const Val &goesRight) {
  int64_t lanes = values.getLanes();
  Val permuted = compressLanes(cpu, values, goesLeft);
  left.store(0, permuted);
  if (lanes <= kTableLanes)
    return rightEnd.store(-lanes, permuted);
  KernelBuilder &b = values.getBuilder();
  Val count = countLanes(goesRight), bits = (b.typed(1, b.index) << count) - 1;
  Val compressed = compressLanes(cpu, values, goesRight);
  rightEnd.store(-count, compressed, bits.to(b.i16).bitcast(b.i1));
}
