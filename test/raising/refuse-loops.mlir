// Each edit of the function below must leave it as it is, with a remark.
// DEFINE: %{refuses} = trigon-opt %t.mlir > %t.before && trigon-opt %t.mlir --trigon-raise=inexact \
// DEFINE:   --remarks-filter=trigon --remark-format=emitRemark 2>%t.remarks | diff %t.before - && \
// DEFINE:   grep -o 'Missed.*' %t.remarks | FileCheck %s

// RUN: trigon-opt %s --trigon-raise=inexact | FileCheck %s
// CHECK: trigon.distance l1
// CHECK: trigon.topk smallest

// Aliasing buffers.
// RUN: sed 's/i32> {llvm.noalias}/i32>/' %s > %t.mlir && %{refuses} --check-prefix=ALIAS
// ALIAS: a buffer that it writes may alias another
// RUN: trigon-opt %t.mlir --trigon-raise="inexact distinct-arguments" | FileCheck %s

// Another user of the distances.
// RUN: sed 's|^ *// EXTRA|affine.store %d, %other[%i, %j] : memref<8x9xf32>|' %s > %t.mlir && %{refuses} --check-prefix=USER
// USER: the distances have another user

// A store inside the nest.
// RUN: sed 's|^ *// EXTRA|affine.store %d, %q[0, 1] : memref<8x4xf32>|' %s > %t.mlir && %{refuses} --check-prefix=STORE
// STORE: a store inside the nest may write what another turn reads or writes

// Unusual initial values.
// RUN: sed 's/constant 0x7F800000/constant 2.5/' %s > %t.mlir && %{refuses} --check-prefix=CUTOFF
// CUTOFF: the best value starts from an unusual one
// RUN: sed 's/constant 0.0/constant 1.0/' %s > %t.mlir && %{refuses} --check-prefix=OFFSET
// OFFSET: a distance starts from an unusual value

// Other ties.
// RUN: sed 's/cmpf olt/cmpf ole/' %s > %t.mlir && %{refuses} --check-prefix=TIES
// TIES: of equal values it keeps the last

// An op that may do anything.
// RUN: sed 's|^ *// EXTRA|vector.print %d : f32|' %s > %t.mlir && %{refuses} --check-prefix=EFFECT
// EFFECT: it holds 'vector.print'

// A mask is kept.
// RUN: sed 's|^ *%wins = .*|%less = arith.cmpf olt, %d, %best : f32 %far = arith.cmpi ne, %i, %j : index %wins = arith.andi %far, %less : i1|' %s \
// RUN:   | trigon-opt --trigon-raise | FileCheck %s --check-prefix=MASK
// MASK: trigon.topk smallest {{.*}} where

func.func @nearest(%q: memref<8x4xf32>, %points: memref<9x4xf32>, %out: memref<8xi32> {llvm.noalias}, %other: memref<8x9xf32> {llvm.noalias}) {
  %none = arith.constant 0 : i32
  %zero = arith.constant 0.0 : f32
  %worst = arith.constant 0x7F800000 : f32
  affine.for %i = 0 to 8 {
    %found:2 = affine.for %j = 0 to 9 iter_args(%best = %worst, %at = %none) -> (f32, i32) {
      %d = affine.for %k = 0 to 4 iter_args(%accumulated = %zero) -> f32 {
        %x = affine.load %q[%i, %k] : memref<8x4xf32>
        %y = affine.load %points[%j, %k] : memref<9x4xf32>
        %gap = arith.subf %x, %y : f32
        %size = math.absf %gap : f32
        %next = arith.addf %accumulated, %size : f32
        affine.yield %next : f32
      }
      // EXTRA
      %own = arith.index_cast %j : index to i32
      %wins = arith.cmpf olt, %d, %best : f32
      %v = arith.select %wins, %d, %best : f32
      %a = arith.select %wins, %own, %at : i32
      affine.yield %v, %a : f32, i32
    }
    affine.store %found#1, %out[%i] : memref<8xi32>
  }
  return
}
