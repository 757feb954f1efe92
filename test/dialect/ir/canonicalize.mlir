// RUN: trigon-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func @whole_copy
// CHECK-NEXT: return %arg0
func.func @whole_copy(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %init = tensor.empty(%n) : tensor<?xf32>
  %copy = trigon.map outs(%init : tensor<?xf32>) {
  ^bb0(%i: index):
    %v = tensor.extract %x[%i] : tensor<?xf32>
    trigon.yield %v : f32
  }
  return %copy : tensor<?xf32>
}

// CHECK-LABEL: func @prefix
// CHECK: trigon.map
func.func @prefix(%x: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  %init = tensor.empty(%n) : tensor<?xf32>
  %copy = trigon.map outs(%init : tensor<?xf32>) {
  ^bb0(%i: index):
    %v = tensor.extract %x[%i] : tensor<?xf32>
    trigon.yield %v : f32
  }
  return %copy : tensor<?xf32>
}

// CHECK-LABEL: func @full_mask
// CHECK: trigon.topk smallest ins(%arg0 : tensor<8xf32>) outs
func.func @full_mask(%x: tensor<8xf32>, %values: tensor<2xf32>, %indices: tensor<2xi64>) -> tensor<2xi64> {
  %mask = arith.constant dense<true> : tensor<8xi1>
  %best:2 = trigon.topk smallest ins(%x : tensor<8xf32>) where(%mask : tensor<8xi1>)
      outs(%values, %indices : tensor<2xf32>, tensor<2xi64>)
  return %best#1 : tensor<2xi64>
}

// CHECK-LABEL: func @checks
// CHECK-NEXT: trigon.check %arg0, "first"
// CHECK-NEXT: return
func.func @checks(%holds: i1) {
  %true = arith.constant true
  trigon.check %true, "never"
  trigon.check %holds, "first"
  trigon.check %holds, "again"
  return
}

// An unused distance goes, unless its formula can fail.
// CHECK-LABEL: func @unused
// CHECK-NOT: trigon.distance l2
// CHECK: trigon.distance custom
func.func @unused(%x: tensor<?x?xf32>, %holds: i1, %v: f32) {
  %pure = trigon.distance l2 ins(%x, %x : tensor<?x?xf32>, tensor<?x?xf32>) outs(%x : tensor<?x?xf32>)
  %checked = trigon.distance custom ins(%x, %x : tensor<?x?xf32>, tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) {
  ^bb0(%a: tensor<?xf32>, %b: tensor<?xf32>):
    trigon.check %holds, "no"
    trigon.yield %v : f32
  }
  return
}
