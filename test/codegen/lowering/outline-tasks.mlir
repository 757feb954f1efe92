// RUN: trigon-opt %s --split-input-file --trigon-outline-kernels | FileCheck %s

// CHECK-LABEL: func.func @fill(
//  CHECK-SAME:     %[[OUT:.*]]: !llvm.ptr, %[[TASKS:.*]]: index, %[[BYTES:.*]]: index, %[[FLAG:.*]]: i1)
//       CHECK:   %[[CAPTURES:.*]] = llvm.alloca %{{.*}} x !llvm.struct<(i8, ptr)>
//       CHECK:   arith.extui %[[FLAG]] : i1 to i8
//       CHECK:   llvm.store %[[OUT]]
//       CHECK:   %[[TASK:.*]] = llvm.mlir.addressof @fill.task
//       CHECK:   %[[CONTEXT:.*]] = trigon.context
//       CHECK:   %[[N:.*]] = arith.index_cast %[[TASKS]]
//       CHECK:   %[[B:.*]] = arith.index_cast %[[BYTES]]
//       CHECK:   %[[STATUS:.*]] = llvm.call @trigon_rt_parallel_for(%[[CONTEXT]], %[[N]], %[[B]], %[[TASK]], %[[CAPTURES]])
//       CHECK:   %[[FAILED:.*]] = arith.cmpi ne, %[[STATUS]]
//       CHECK:   trigon.bail if %[[FAILED]]
// CHECK-LABEL: llvm.func internal @fill.task(
//  CHECK-SAME:     %[[SCRATCH:[^ ]*]]: !llvm.ptr {llvm.noalias})
//       CHECK:   %[[SEVEN:.*]] = arith.constant 7 : index
//       CHECK:   %[[CHOSEN:.*]] = arith.index_cast
//       CHECK:   llvm.store %[[CHOSEN]], %[[SCRATCH]]
//       CHECK:   llvm.return
func.func @fill(%out: !llvm.ptr, %tasks: index, %bytes: index, %flag: i1) {
  %seven = arith.constant 7 : index
  scf.forall (%task) in (%tasks) {
    %scratch = trigon.scratch %bytes : !llvm.ptr
    %chosen = arith.select %flag, %task, %seven : index
    %word = arith.index_cast %chosen : index to i64
    llvm.store %word, %scratch : i64, !llvm.ptr
    llvm.store %word, %out : i64, !llvm.ptr
  }
  return
}

// -----

// Only the task that claims the record writes its values.
// CHECK-LABEL: func.func @faults(
//       CHECK:   llvm.call @trigon_rt_record
//       CHECK: llvm.mlir.global {{.*}}("a{{[{][{]}}b}}.tg:3:4: index {} is too large\00")
// CHECK-LABEL: llvm.func internal @faults.task(
//       CHECK:   scf.if
//       CHECK:     %[[CLAIM:.*]] = llvm.cmpxchg %[[RECORD:[^,]*]],
//       CHECK:     %[[FIRST:.*]] = llvm.extractvalue %[[CLAIM]][1]
//       CHECK:     scf.if %[[FIRST]]
//       CHECK:       llvm.getelementptr %[[RECORD]][1]
//   CHECK-NOT:   trigon.
//       CHECK:   llvm.return
func.func @faults(%limit: index) {
  scf.forall (%task) in (8) {
    %fits = arith.cmpi slt, %task, %limit : index
    trigon.check %fits, "index {} is too large"(%task : index) loc("a{b}.tg":3:4)
  }
  return
}
