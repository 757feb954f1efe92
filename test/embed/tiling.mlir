// RUN: trigon-opt %s --transform-interpreter --canonicalize | FileCheck %s
// RUN: trigon-opt %s --resolve-ranked-shaped-type-result-dims | FileCheck %s --check-prefix=SHAPE

// A selection is tiled by rows, and its distances are fused into the loop.
// CHECK-LABEL: func @nearest
// CHECK: scf.for %[[I:.*]] = %c0 to %c100 step %c20
// CHECK: %[[Q:.*]] = tensor.extract_slice %arg0[%[[I]], 0] [20, 8]
// CHECK: %[[D:.*]] = trigon.distance l2 ins(%[[Q]], %arg1 {{.*}} tensor<20x50xf32>)
// CHECK: trigon.topk smallest ins(%[[D]] {{.*}} tensor<20x3xf32>, tensor<20x3xi64>)
func.func @nearest(%q: tensor<100x8xf32>, %p: tensor<50x8xf32>) -> tensor<100x3xi64> {
  %pairs = tensor.empty() : tensor<100x50xf32>
  %d = trigon.distance l2 ins(%q, %p : tensor<100x8xf32>, tensor<50x8xf32>) outs(%pairs : tensor<100x50xf32>)
  %v = tensor.empty() : tensor<100x3xf32>
  %i = tensor.empty() : tensor<100x3xi64>
  %best:2 = trigon.topk smallest ins(%d : tensor<100x50xf32>) outs(%v, %i : tensor<100x3xf32>, tensor<100x3xi64>)
  return %best#1 : tensor<100x3xi64>
}

// A map's indices move with its tile.
// CHECK-LABEL: func @mapped
// CHECK: scf.for %[[I:.*]] = %c0
// CHECK: ^bb0(%[[AT:.*]]: index):
// CHECK: arith.addi %[[AT]], %[[I]]
// SHAPE-LABEL: func @mapped
// SHAPE: return %{{.*}}, %arg0
func.func @mapped(%n: index) -> (tensor<?xi64>, index) {
  %c0 = arith.constant 0 : index
  %init = tensor.empty(%n) : tensor<?xi64>
  %iota = trigon.map outs(%init : tensor<?xi64>) {
  ^bb0(%i: index):
    %v = arith.index_cast %i : index to i64
    trigon.yield %v : i64
  }
  %size = tensor.dim %iota, %c0 : tensor<?xi64>
  return %iota, %size : tensor<?xi64>, index
}

// CHECK-LABEL: func @columns
// CHECK: tensor.extract_slice %arg0[0, %{{.*}}] [9, 4]
// CHECK: trigon.reduce sum axis 0 {{.*}} tensor<4xf32>)
func.func @columns(%x: tensor<9x12xf32>, %init: tensor<12xf32>) -> tensor<12xf32> {
  %sums = trigon.reduce sum axis 0 ins(%x : tensor<9x12xf32>) outs(%init : tensor<12xf32>)
  return %sums : tensor<12xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %topk = transform.structured.match ops{["trigon.topk"]} in %root : (!transform.any_op) -> !transform.any_op
    %fused, %loop = transform.structured.fuse %topk tile_sizes [20] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %others = transform.structured.match ops{["trigon.map", "trigon.reduce"]} in %root : (!transform.any_op) -> !transform.any_op
    %tiled, %loops = transform.structured.tile_using_for %others tile_sizes [4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
