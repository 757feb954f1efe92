// RUN: trigon-opt %s --trigon-expand-math | FileCheck %s

// Each operation rounds, as NumPy's do.
// CHECK-LABEL: @half
//       CHECK: %[[PRODUCT:.+]] = arith.mulf {{.*}} : f32
//       CHECK: %[[ROUNDED:.+]] = arith.truncf %[[PRODUCT]] : f32 to f16
//       CHECK: %[[WIDE:.+]] = arith.extf %[[ROUNDED]] : f16 to f32
//       CHECK: arith.cmpf olt, %[[WIDE]], %{{.*}} : f32
func.func @half(%x: f16, %y: f16) -> i1 {
  %0 = arith.mulf %x, %y : f16
  %1 = arith.cmpf olt, %0, %y : f16
  return %1 : i1
}

// CHECK-LABEL: @brain
//   CHECK-NOT: {{arith.extf|arith.truncf|math.exp}}
//       CHECK: arith.bitcast {{.*}} : vector<8xbf16> to vector<8xi16>
//   CHECK-NOT: {{arith.extf|arith.truncf|math.exp}}
//       CHECK: math.fma {{.*}} : vector<8xf32>
//   CHECK-NOT: {{arith.extf|arith.truncf|math.exp}}
//       CHECK: arith.bitcast {{.*}} : vector<8xi16> to vector<8xbf16>
//  CHECK-NEXT: return
func.func @brain(%x: vector<8xbf16>) -> vector<8xbf16> {
  %0 = math.exp %x : vector<8xbf16>
  return %0 : vector<8xbf16>
}

// The step through f32 rounds to odd.
// CHECK-LABEL: @from_double
//       CHECK: arith.truncf {{.*}} : f64 to f32
//       CHECK: arith.ori
//       CHECK: arith.truncf {{.*}} : f32 to f16
func.func @from_double(%x: f64) -> f16 {
  %0 = arith.truncf %x : f64 to f16
  return %0 : f16
}

// CHECK-LABEL: @moves
//  CHECK-NEXT: arith.select {{.*}} : bf16
//  CHECK-NEXT: return
func.func @moves(%c: i1, %x: bf16, %y: bf16) -> bf16 {
  %0 = arith.select %c, %x, %y : bf16
  return %0 : bf16
}
