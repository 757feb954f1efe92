// RUN: trigon-opt %s --split-input-file --trigon-share-preparation | FileCheck %s

// A hint gives way where that shares work, also inside a choice, which is then
// fixed as a whole. Any other hint is its actual value.
// CHECK-LABEL: func.func @survey(
// CHECK-SAME: %[[POINTS:[^:]*]]: tensor<?x?xf32>, %{{[^:]*}}: tensor<?x?xf32>, %[[TURNS:[^:]*]]: index
// CHECK: scf.if
// CHECK: %[[RULE:.*]] = trigon.choice "_survey"
// CHECK: tensor.dim %[[POINTS]]
// CHECK: trigon.choice "search" prefer %[[RULE]]
// CHECK: variant "packed"
// CHECK-NEXT: trigon.choice "_layout"
// CHECK: trigon.pack %[[POINTS]]
// CHECK: scf.for %[[TURN:[^ ]*]] =
// CHECK-NOT: trigon.pack %
// CHECK-NOT: "_survey"
// CHECK: trigon.choice "search"
// CHECK: trigon.choice "_layout"
// CHECK: trigon.search smallest l2[%[[TURN]]]
func.func @survey(%points: tensor<?x?xf32>, %start: tensor<?x?xf32>, %turns: index,
                  %v: tensor<?x?xf32>, %i: tensor<?x?xi64>) -> tensor<?x?xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %true = arith.constant true
  %end = scf.for %turn = %c0 to %turns step %c1 iter_args(%queries = %start) -> tensor<?x?xf32> {
    %rule = trigon.choice "_survey" prefer %c0 -> index
    variant "only" {
      %rows = trigon.hint %queries or %points : tensor<?x?xf32>
      %m = tensor.dim %rows, %c0 : tensor<?x?xf32>
      %some = arith.minui %m, %c1 : index
      trigon.yield %some : index
    }
    %next = trigon.choice "search" prefer %rule -> tensor<?x?xf32>
    variant "plain" { trigon.yield %queries : tensor<?x?xf32> }
    variant "packed" {
      %found = trigon.choice "_layout" prefer %c0 -> tensor<?x?xf32>
      variant "only" {
        %packed = trigon.pack %points : tensor<?x?xf32> -> !trigon.packed<float, l2>
        %m = trigon.hint %turn or %c1 : index
        %best:2 = trigon.search smallest l2 [%m] by %c1
            ins(%queries, %points : tensor<?x?xf32>, tensor<?x?xf32>)
            using(%packed : !trigon.packed<float, l2>)
            outs(%v, %i : tensor<?x?xf32>, tensor<?x?xi64>) score {
        ^bb0(%row: index, %column: index, %distance: f32):
          trigon.yield %distance, %true : f32, i1
        }
        trigon.yield %best#0 : tensor<?x?xf32>
      }
      trigon.yield %found : tensor<?x?xf32>
    }
    scf.yield %next : tensor<?x?xf32>
  }
  return %end : tensor<?x?xf32>
}

// -----

// The variant changes from turn to turn, so none is prepared.
// CHECK-LABEL: func.func @undecided(
// CHECK-NOT: trigon.scan
// CHECK: scf.for
// CHECK: trigon.scan
func.func @undecided(%x: tensor<4xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %end = scf.for %turn = %c0 to %c2 step %c1 iter_args(%last = %x) -> tensor<4xf32> {
    %next = trigon.choice "_way" prefer %turn -> tensor<4xf32>
    variant "same" { trigon.yield %last : tensor<4xf32> }
    variant "sums" {
      %sums = trigon.scan ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>)
      trigon.yield %sums : tensor<4xf32>
    }
    scf.yield %next : tensor<4xf32>
  }
  return %end : tensor<4xf32>
}

// -----

// What is prepared for a loop is decided by the queries of all its turns.
// CHECK-LABEL: func.func @total(
// CHECK-SAME: %[[QUERIES:[^:]*]]: index
// CHECK: %[[ALL:.*]] = arith.muli %[[QUERIES]], %c100
// CHECK: %[[RULE:.*]] = arith.minui %[[ALL]]
// CHECK: trigon.choice "search" prefer %[[RULE]]
// CHECK: trigon.scan
// CHECK: scf.for
// CHECK-NOT: trigon.scan
func.func @total(%queries: index, %x: tensor<4xf32>) -> tensor<4xf32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c100 = arith.constant 100 : index
  %end = scf.for %turn = %c0 to %c100 step %c1 iter_args(%last = %x) -> tensor<4xf32> {
    %all = trigon.hint total %queries or %c0 : index
    %rule = arith.minui %all, %c1 : index
    %next = trigon.choice "search" prefer %rule -> tensor<4xf32>
    variant "same" { trigon.yield %last : tensor<4xf32> }
    variant "sums" {
      %sums = trigon.scan ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>)
      trigon.yield %sums : tensor<4xf32>
    }
    scf.yield %next : tensor<4xf32>
  }
  return %end : tensor<4xf32>
}
