// RUN: trigon-opt %s --split-input-file --verify-diagnostics | trigon-opt --split-input-file | FileCheck %s

// CHECK-LABEL: func @round_trip
func.func @round_trip(%q: tensor<?x3xf32>, %order: tensor<?xi64>, %n: index,
                      %v: tensor<?x1xf32>, %i: tensor<?x1xi64>) {
  %true = arith.constant true
  // CHECK: %[[START:.*]] = trigon.start_bounds %arg0 by %arg2 : tensor<?x3xf32> -> !trigon.group_bounds<l2>
  %start = trigon.start_bounds %q by %n : tensor<?x3xf32> -> !trigon.group_bounds<l2>
  // CHECK: %[[BOXES:.*]] = trigon.box %arg0 in %arg1 : tensor<?x3xf32>, tensor<?xi64>
  %boxes = trigon.box %q in %order : tensor<?x3xf32>, tensor<?xi64>
  %found:2 = trigon.search smallest l2 [%n] by %n ins(%q, %q : tensor<?x3xf32>, tensor<?x3xf32>)
      outs(%v, %i : tensor<?x1xf32>, tensor<?x1xi64>) score {
  ^bb0(%row: index, %column: index, %distance: f32):
    trigon.yield %distance, %true : f32, i1
  } bounds {
    // CHECK: trigon.group_bounds %[[START]] known %arg2 indices_only : !trigon.group_bounds<l2>
    %0 = trigon.group_bounds %start known %n indices_only : !trigon.group_bounds<l2>
    // CHECK: trigon.bisectors %[[BOXES]]
    %1 = trigon.bisectors %boxes
    trigon.yield %0, %1 : none, none
  }
  // CHECK: %[[NEXT:.*]] = trigon.tightened %[[START]] by %{{.*}}#1 : !trigon.group_bounds<l2>, tensor<?x1xi64>
  %next = trigon.tightened %start by %found#1 : !trigon.group_bounds<l2>, tensor<?x1xi64>
  // CHECK: trigon.visited %[[NEXT]] : !trigon.group_bounds<l2>
  %share = trigon.visited %next : !trigon.group_bounds<l2>
  return
}

// -----

func.func @no_metric(%q: tensor<?x3xf32>, %n: index) {
  // expected-error @+1 {{cannot bound 'dot'}}
  %start = trigon.start_bounds %q by %n : tensor<?x3xf32> -> !trigon.group_bounds<dot>
  return
}

// -----

func.func @two_nearest(%q: tensor<?x3xf32>, %n: index, %bounds: !trigon.group_bounds<l2>,
                       %v: tensor<?x2xf32>, %i: tensor<?x2xi64>) {
  %true = arith.constant true
  %found:2 = trigon.search smallest l2 [%n] by %n ins(%q, %q : tensor<?x3xf32>, tensor<?x3xf32>)
      outs(%v, %i : tensor<?x2xf32>, tensor<?x2xi64>) score {
  ^bb0(%row: index, %column: index, %distance: f32):
    trigon.yield %distance, %true : f32, i1
  } bounds {
    // expected-error @+1 {{expects a search for the one nearest point, with no mask}}
    %0 = trigon.group_bounds %bounds known %n : !trigon.group_bounds<l2>
    trigon.yield %0 : none
  }
  return
}

// -----

func.func @angles(%q: tensor<?x3xf32>, %n: index, %boxes: !trigon.query_boxes,
                  %v: tensor<?x1xf32>, %i: tensor<?x1xi64>) {
  %true = arith.constant true
  %found:2 = trigon.search smallest cosine [%n] by %n ins(%q, %q : tensor<?x3xf32>, tensor<?x3xf32>)
      outs(%v, %i : tensor<?x1xf32>, tensor<?x1xi64>) score {
  ^bb0(%row: index, %column: index, %distance: f32):
    trigon.yield %distance, %true : f32, i1
  } bounds {
    // expected-error @+1 {{cannot bound 'cosine'}}
    %0 = trigon.bisectors %boxes
    trigon.yield %0 : none
  }
  return
}

// -----

func.func @values_for_indices(%bounds: !trigon.group_bounds<l2>, %v: tensor<?x1xf32>) {
  // expected-error @+1 {{expects the indices to match 'tensor<?x1xi64>'}}
  %next = trigon.tightened %bounds by %v : !trigon.group_bounds<l2>, tensor<?x1xf32>
  return
}

// -----

func.func @narrow_order(%q: tensor<?x3xf32>, %order: tensor<?xi32>) {
  // expected-error @+1 {{expects the order to match 'tensor<?xi64>'}}
  %boxes = trigon.box %q in %order : tensor<?x3xf32>, tensor<?xi32>
  return
}
