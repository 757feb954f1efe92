// RUN: trigon-opt %s --allow-unregistered-dialect --trigon-outline | FileCheck %s
// RUN: trigon-opt %s --allow-unregistered-dialect --trigon-to-upstream --verify-diagnostics
// RUN: not trigon-opt %s --allow-unregistered-dialect --trigon-offload 2>&1 | FileCheck %s --check-prefix=UNNAMED
// UNNAMED: name the library to write

// The host's ops part the two runs, and stay as they are.
// CHECK: func private @mixed_trigon(%arg0: tensor<?xf32>) -> tensor<?xf32> attributes {trigon.outlined}
// CHECK: tensor.dim
// CHECK: trigon.sort
// CHECK-NEXT: trigon.scan
// CHECK: func private @mixed_trigon_0(
// CHECK: trigon.scan
// CHECK-LABEL: func @mixed(
// CHECK-NEXT: "host.load"
// CHECK-NEXT: arith.constant 1
// CHECK-NEXT: arith.addi
// CHECK-NEXT: call @mixed_trigon(
// CHECK-NEXT: scf.execute_region
// CHECK-NEXT: call @mixed_trigon_0(
// CHECK-NEXT: "host.use"
func.func @mixed() -> i32 {
  %x = "host.load"() : () -> tensor<?xf32>
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %init = tensor.empty(%n) : tensor<?xf32>
  %sorted = trigon.sort values ins(%x : tensor<?xf32>) outs(%init : tensor<?xf32>)
  %one = arith.constant 1 : i32
  %two = arith.addi %one, %one : i32
  %sums = trigon.scan ins(%sorted : tensor<?xf32>) outs(%init : tensor<?xf32>)
  scf.execute_region {
    %again = trigon.scan ins(%sums : tensor<?xf32>) outs(%init : tensor<?xf32>)
    "host.use"(%again) : (tensor<?xf32>) -> ()
    scf.yield
  }
  return %two : i32
}

func.func @forests(%model: !trigon.forest) -> index {
  // expected-error @+1 {{needs Trigon's runtime}}
  %trees = trigon.describe trees %model : !trigon.forest
  return %trees : index
}
