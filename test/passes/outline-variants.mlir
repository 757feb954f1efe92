// RUN: trigon-opt %s --trigon-outline-variants --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: func.func @first(
// CHECK-NOT: arith.constant
// CHECK: trigon.dispatch "scale" site 0 prefer %arg1 ["add", "multiply"] = [@first_scale0_add, @first_scale0_multiply](%arg0)
// CHECK-SAME: declined {shift = "not an integer"} : (f32) -> f32 loc("source.tg":3:5)
// CHECK: trigon.dispatch "idle" site 1
func.func @first(%x: f32, %rule: index) -> f32 {
  %two = arith.constant 2.0 : f32
  %twice = trigon.choice "scale" prefer %rule -> f32 declined {shift = "not an integer"}
  variant "add" {
    %sum = arith.addf %x, %x : f32
    trigon.yield %sum : f32
  }
  variant "multiply" {
    %product = arith.mulf %x, %two : f32
    trigon.yield %product : f32
  } loc("source.tg":3:5)
  trigon.choice "idle" prefer %rule
  variant "only" { trigon.yield }
  return %twice : f32
}

// CHECK: func.func private @first_scale0_add(
// CHECK: func.func private @first_scale0_multiply(
// CHECK-NEXT: %[[TWO:.*]] = arith.constant 2.0
// CHECK-NEXT: %[[PRODUCT:.*]] = arith.mulf %arg0, %[[TWO]]
// CHECK-NEXT: return %[[PRODUCT]]

// Sites count from zero in each function, through nested choices.
// CHECK-LABEL: func.func @second(
// CHECK: trigon.dispatch "outer" site 1
// CHECK: func.func private @second_outer0_only(
// CHECK-NEXT: trigon.dispatch "inner" site 0 prefer %arg0
func.func @second(%rule: index) {
  trigon.choice "outer" prefer %rule
  variant "only" {
    trigon.choice "inner" prefer %rule
    variant "only" { trigon.yield }
    trigon.yield
  }
  return
}

// Equal variants share a function, unless a check would lose its location.
// CHECK-LABEL: func.func @third(
// CHECK: [@third_same0_only]
// CHECK: [@third_same0_only]
// CHECK: [@third_checked0_only]
// CHECK: [@third_checked1_only]
func.func @third(%rule: index, %holds: i1) {
  trigon.choice "same" prefer %rule
  variant "only" { trigon.yield }
  trigon.choice "same" prefer %rule
  variant "only" { trigon.yield }
  trigon.choice "checked" prefer %rule
  variant "only" {
    trigon.check %holds, "broken"
    trigon.yield
  }
  trigon.choice "checked" prefer %rule
  variant "only" {
    trigon.check %holds, "broken"
    trigon.yield
  }
  return
}
