// RUN: trigon-opt %s --split-input-file --trigon-lower-to-runtime | FileCheck %s

// Results follow the arguments: three words for the matrix, one for the bool.
// CHECK-LABEL: llvm.func @frame(%{{.*}}: !llvm.ptr,
//  CHECK-SAME:     %[[FRAME:.*]]: !llvm.ptr) -> i32
//       CHECK:   %[[ARRAY:.*]] = llvm.load %[[FRAME]] : !llvm.ptr -> !llvm.struct<(ptr, i64, i64)>
//       CHECK:   %[[WORD:.*]] = llvm.getelementptr %[[FRAME]][3]
//       CHECK:   llvm.load %[[WORD]] : !llvm.ptr -> i8
//       CHECK:   llvm.extractvalue %[[ARRAY]][2]
//       CHECK:   llvm.getelementptr %[[FRAME]][4]
//       CHECK:   llvm.getelementptr %[[FRAME]][5]
//       CHECK:   llvm.store %{{.*}} : i8, !llvm.ptr
func.func @frame(%x: memref<?x?xf32>, %flag: i1) -> (index, i1) {
  %c1 = arith.constant 1 : index
  %columns = memref.dim %x, %c1 : memref<?x?xf32>
  return %columns, %flag : index, i1
}

// -----

// CHECK-LABEL: llvm.func @memory(
//  CHECK-SAME:     %[[CONTEXT:[^:]*]]: !llvm.ptr,
//   CHECK-DAG:   %[[BYTES:.*]] = arith.constant 1 : i64
//       CHECK:   %[[ADDRESS:.*]] = llvm.call @trigon_rt_allocate(%[[CONTEXT]], %[[BYTES]],
//       CHECK:   %[[NULL:.*]] = llvm.icmp "eq" %[[ADDRESS]]
//       CHECK:   trigon.bail if %[[NULL]]
//       CHECK:   llvm.call @trigon_rt_retain(%[[CONTEXT]],
//       CHECK:   llvm.call @trigon_rt_read_back(%[[CONTEXT]],
//       CHECK:   trigon.bail
//       CHECK:   llvm.call @trigon_rt_release(%[[CONTEXT]],
func.func @memory(%n: index) -> i1 {
  %mask = trigon.alloc(%n) : memref<?x3xi1, 1>
  trigon.retain %mask : memref<?x3xi1, 1>
  %entry = trigon.read_back %mask[%n, %n] : memref<?x3xi1, 1>
  trigon.release %mask : memref<?x3xi1, 1>
  return %entry : i1
}

// -----

// CHECK-LABEL: llvm.func @loop(
//       CHECK:   scf.for
//       CHECK:     llvm.call @trigon_rt_poll
//       CHECK:     trigon.bail
//       CHECK:     scf.if %[[FAILED:.*]] {
//       CHECK:       llvm.call @trigon_rt_fail
//       CHECK:     trigon.bail if %[[FAILED]]
//       CHECK: ("a.tg:1:2: no {{[{][{]}}}} here\00")
func.func @loop(%n: index, %holds: i1) {
  scf.for %i = %n to %n step %n {
    trigon.check %holds, "no {} here" loc("a.tg":1:2)
  }
  return
}

// -----

//   CHECK-NOT: @variant
// CHECK-LABEL: llvm.func @choose(
//       CHECK:   %[[WORDS:.*]] = arith.constant 3 : i64
//       CHECK:   %[[FRAME:.*]] = llvm.alloca %[[WORDS]] x i64
//       CHECK:   %[[SITE:.*]] = arith.constant 5 : i64
//       CHECK:   llvm.call @trigon_rt_dispatch(%{{.*}}, %[[SITE]], %{{.*}}, %[[FRAME]])
//       CHECK:   trigon.bail
//       CHECK:   llvm.getelementptr %[[FRAME]][2]
func.func private @variant(memref<?xf32>) -> f64
func.func @choose(%x: memref<?xf32>, %which: index) -> f64 {
  %result = trigon.dispatch "search" site 5 prefer %which ["plain"] = [@variant](%x)
      : (memref<?xf32>) -> f64
  return %result : f64
}
