// RUN: trigon-opt %s --trigon-outline-kernels | FileCheck %s

// CHECK-LABEL: func.func @reverse(
//       CHECK:   %[[INFO:.*]] = llvm.mlir.addressof @reverse.swap.info
//       CHECK:   llvm.call @trigon_rt_launch(%{{.*}}, %[[INFO]],
//       CHECK:   trigon.bail
// CHECK-LABEL: gpu.module @trigon.kernels
//       CHECK:   llvm.func @reverse.swap(%{{.*}}: !llvm.ptr)
//  CHECK-SAME:       nvvm.kernel, nvvm.maxntid = array<i32: 64>, nvvm.minctasm = 2
//       CHECK:     nvvm.read.ptx.sreg.tid.x
//       CHECK:     llvm.mlir.addressof @shared : !llvm.ptr<3>
//       CHECK:   llvm.mlir.global internal @shared() {addr_space = 3 : i32, alignment = 16 : i64} : !llvm.array<64 x i64>
//       CHECK: llvm.mlir.global external constant @reverse.swap.info()
func.func @reverse(%out: !llvm.ptr, %blocks: index) {
  %one = arith.constant 1 : index
  %threads = arith.constant 64 : index
  %size = arith.constant 64 : i64
  gpu.launch blocks(%bx, %by, %bz) in (%gx = %blocks, %gy = %one, %gz = %one)
             threads(%tx, %ty, %tz) in (%sx = %threads, %sy = %one, %sz = %one) {
    %tile = llvm.alloca %size x i64 {alignment = 16} : (i64) -> !llvm.ptr<3>
    %thread = arith.index_cast %tx : index to i64
    llvm.store %thread, %tile : i64, !llvm.ptr<3>
    llvm.store %thread, %out : i64, !llvm.ptr
    gpu.terminator
  } {nvvm.minctasm = 2 : i32} loc("swap")
  return
}
