// RUN: trigon-opt %s --trigon-expand-math --split-input-file \
// RUN:   | FileCheck %s --implicit-check-not=call --implicit-check-not=fastmath \
// RUN:     --implicit-check-not='{{math\.(exp|log|tanh|sin|cos|asin|powf) |arith\.remf}}'

// Only the reductions of sin and cos, and the remainder, branch.
// CHECK-LABEL: @straight
//   CHECK-NOT: scf.
//       CHECK: math.sqrt
//   CHECK-NOT: scf.
//       CHECK: return
func.func @straight(%x: vector<8xf32>, %y: vector<8xf32>) -> vector<8xf32> {
  %0 = math.exp %x : vector<8xf32>
  %1 = math.log %0 : vector<8xf32>
  %2 = math.tanh %1 : vector<8xf32>
  %3 = math.asin %2 : vector<8xf32>
  %4 = math.powf %3, %y : vector<8xf32>
  return %4 : vector<8xf32>
}

// -----

// A huge angle is reduced off the fast path, one lane at a time.
// CHECK-LABEL: @lanes
//   CHECK-NOT: i128
//       CHECK: %[[RARE:.+]] = llvm.intr.expect
//       CHECK: scf.if %[[RARE]]
//       CHECK:   scf.while
//       CHECK:     arith.muli {{.*}} : i128
func.func @lanes(%x: vector<4xf64>) -> vector<4xf64> {
  %0 = math.sin %x : vector<4xf64>
  return %0 : vector<4xf64>
}

// -----

// CHECK-LABEL: gpu.func @kernel
//       CHECK: scf.if
//   CHECK-NOT: scf.while
//       CHECK:   arith.muli {{.*}} : i128
//       CHECK: scf.while
//       CHECK:   math.fma
gpu.module @kernels {
  gpu.func @kernel(%x: f32, %out: !llvm.ptr) kernel {
    %0 = math.cos %x : f32
    %1 = arith.remf %0, %x : f32
    llvm.store %1, %out : f32, !llvm.ptr
    gpu.return
  }
}

// -----

// Correctly rounded operations stay, as do types that have no expansion.
// CHECK-LABEL: @declined
//  CHECK-NEXT: math.sqrt
//  CHECK-NEXT: arith.divf
//  CHECK-NEXT: math.exp %{{.*}} : f80
//  CHECK-NEXT: math.log %{{.*}} : vector<2x2xf32>
func.func @declined(%x: f32, %y: f80, %z: vector<2x2xf32>) -> (f32, f80, vector<2x2xf32>) {
  %0 = math.sqrt %x : f32
  %1 = arith.divf %0, %x : f32
  %2 = math.exp %y : f80
  %3 = math.log %z : vector<2x2xf32>
  return %1, %2, %3 : f32, f80, vector<2x2xf32>
}
