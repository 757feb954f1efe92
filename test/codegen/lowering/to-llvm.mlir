// RUN: trigon-opt %s --split-input-file --trigon-lower | FileCheck %s

// The slot leaves the loop, and a failure leaves the unit from within it.
// CHECK-LABEL: llvm.func @loop(
//  CHECK-NEXT:   llvm.mlir.constant
//  CHECK-NEXT:   llvm.alloca
//       CHECK: ^{{.*}}(%{{.*}}: i64, %{{.*}}: !llvm.struct<(ptr, i64)>):
//       CHECK:   llvm.call @trigon_rt_poll
//       CHECK:   llvm.cond_br %{{.*}}, ^[[EXIT:bb[0-9]+]],
//   CHECK-NOT:   llvm.alloca
//       CHECK:   llvm.intr.sqrt
//       CHECK:   llvm.select %{{.*}} : i1, !llvm.struct<(ptr, i64)>
//       CHECK: ^[[EXIT]]:
//  CHECK-NEXT:   %[[ONE:.*]] = llvm.mlir.constant(1 : i32)
//  CHECK-NEXT:   llvm.return %[[ONE]]
func.func @loop(%x: memref<?xf32>, %y: memref<?xf32>, %n: index, %flag: i1) -> memref<?xf32> {
  %last = scf.for %i = %n to %n step %n iter_args(%current = %x) -> memref<?xf32> {
    %one = arith.constant 1 : i64
    %slot = llvm.alloca %one x f32 : (i64) -> !llvm.ptr
    %value = memref.load %current[%i] : memref<?xf32>
    %root = math.sqrt %value : f32
    llvm.store %root, %slot : f32, !llvm.ptr
    %next = arith.select %flag, %current, %y : memref<?xf32>
    scf.yield %next : memref<?xf32>
  }
  return %last : memref<?xf32>
}

// -----

// CHECK-LABEL: llvm.func internal @lanes.task(
//       CHECK:   llvm.shufflevector
//       CHECK:   llvm.intr.masked.store
func.func @lanes(%out: memref<?xi64>, %n: index) {
  %address = trigon.address %out : memref<?xi64> -> !llvm.ptr
  scf.forall (%task) in (%n) {
    %part = arith.ceildivsi %task, %n : index
    %first = vector.broadcast %part : index to vector<8xindex>
    %steps = vector.step : vector<8xindex>
    %indices = arith.addi %first, %steps : vector<8xindex>
    %words = arith.index_cast %indices : vector<8xindex> to vector<8xi64>
    %half = vector.extract_strided_slice %words {offsets = [4], sizes = [4], strides = [1]}
        : vector<8xi64> to vector<4xi64>
    %mask = vector.create_mask %n : vector<4xi1>
    llvm.intr.masked.store %half, %address, %mask {alignment = 8 : i32}
        : vector<4xi64>, vector<4xi1> into !llvm.ptr
  }
  return
}
