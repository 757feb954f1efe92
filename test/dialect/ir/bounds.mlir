// RUN: trigon-opt %s --split-input-file --verify-diagnostics | trigon-opt --split-input-file | FileCheck %s

!rows = tensor<?x?xf32>
// CHECK-LABEL: func @round_trip
func.func @round_trip(%x: !rows, %n: index, %v: tensor<?x1xf32>, %i: tensor<?x1xi64>,
    %order: tensor<?xi64>, %lengths: tensor<?xf32>, %e: f32) {
  // CHECK: %[[GROUPS:.*]] = trigon.group %arg0 {{.*}} {power = 3.000000e+00 : f64} -> !trigon.groups<metric without teams>
  %groups = trigon.group %x : !rows around(%x : !rows)
      by(%order, %order, %lengths : tensor<?xi64>, tensor<?xi64>, tensor<?xf32>)
      {power = 3.0} -> !trigon.groups<metric without teams>
  %best:2 = trigon.search smallest l1 [%n] by %n ins(%x, %x : !rows, !rows)
      outs(%v, %i : tensor<?x1xf32>, tensor<?x1xi64>) score {
  ^bb0(%row: index, %column: index, %distance: f32):
    %true = arith.constant true
    trigon.yield %distance, %true : f32, i1
  } bounds {
    // CHECK: trigon.geometry power 3.000000e+00 separable relative %arg6 absolute %arg6 ceiling %arg6
    %geometry = trigon.geometry power 3.0 separable relative %e absolute %e ceiling %e
    // CHECK: trigon.window smallest {
    %window = trigon.window smallest {
    ^bb0(%row: index, %column: index, %limit: f32):
      trigon.yield %limit : f32
    }
    // CHECK: trigon.landmarks %[[GROUPS]] : !trigon.groups<metric without teams> around(%arg0
    %near = trigon.landmarks %groups : !trigon.groups<metric without teams> around(%x : !rows)
        queries(%order, %order, %lengths : tensor<?xi64>, tensor<?xi64>, tensor<?xf32>)
    trigon.yield %geometry, %window, %near : none, none, none
  }
  return
}

// -----

!rows = tensor<?x?xf32>
func.func @wrong_space(%x: !rows, %n: index, %v: tensor<?x1xf32>, %i: tensor<?x1xi64>,
    %order: tensor<?xi64>, %lengths: tensor<?xf32>, %groups: !trigon.groups<euclidean>) {
  %best:2 = trigon.search smallest l1 [%n] by %n ins(%x, %x : !rows, !rows)
      outs(%v, %i : tensor<?x1xf32>, tensor<?x1xi64>) score {
  ^bb0(%row: index, %column: index, %distance: f32):
    %true = arith.constant true
    trigon.yield %distance, %true : f32, i1
  } bounds {
    // expected-error @+1 {{cannot bound 'l1' in the space 'euclidean'}}
    %near = trigon.landmarks %groups : !trigon.groups<euclidean> around(%x : !rows)
        queries(%order, %order, %lengths : tensor<?xi64>, tensor<?xi64>, tensor<?xf32>)
    trigon.yield %near : none
  }
  return
}

// -----

!rows = tensor<?x?xf32>
func.func @wrong_lengths(%x: !rows, %order: tensor<?xi64>) {
  // expected-error @+1 {{the lengths}}
  %groups = trigon.group %x : !rows around(%x : !rows)
      by(%order, %order, %order : tensor<?xi64>, tensor<?xi64>, tensor<?xi64>) -> !trigon.groups<euclidean>
  return
}

// -----

!rows = tensor<?x?xf32>
func.func @twice(%x: !rows, %n: index, %v: tensor<?x1xf32>, %i: tensor<?x1xi64>,
    %e: f32) {
  %best:2 = trigon.search smallest l1 [%n] by %n ins(%x, %x : !rows, !rows)
      outs(%v, %i : tensor<?x1xf32>, tensor<?x1xi64>) score {
  ^bb0(%row: index, %column: index, %distance: f32):
    %true = arith.constant true
    trigon.yield %distance, %true : f32, i1
  } bounds {
    %first = trigon.geometry power 1.0 relative %e absolute %e ceiling %e
    // expected-error @+1 {{is a bound that the search has already}}
    %second = trigon.geometry power 2.0 relative %e absolute %e ceiling %e
    trigon.yield %first, %second : none, none
  }
  return
}

// -----

!rows = tensor<?x?xf32>
func.func @no_power(%x: !rows, %n: index, %v: tensor<?x1xf32>, %i: tensor<?x1xi64>,
    %e: f32) {
  %best:2 = trigon.search smallest l1 [%n] by %n ins(%x, %x : !rows, !rows)
      outs(%v, %i : tensor<?x1xf32>, tensor<?x1xi64>) score {
  ^bb0(%row: index, %column: index, %distance: f32):
    %true = arith.constant true
    trigon.yield %distance, %true : f32, i1
  } bounds {
    // expected-error @+1 {{expects a positive power}}
    %geometry = trigon.geometry power 0.0 relative %e absolute %e ceiling %e
    trigon.yield %geometry : none
  }
  return
}

// -----

!rows = tensor<?x?xf32>
func.func @no_limit(%x: !rows, %n: index, %v: tensor<?x1xf32>, %i: tensor<?x1xi64>,
    %e: f32) {
  %best:2 = trigon.search smallest l2 [%n] by %n ins(%x, %x : !rows, !rows)
      outs(%v, %i : tensor<?x1xf32>, tensor<?x1xi64>) score {
  ^bb0(%row: index, %column: index, %distance: f32):
    %true = arith.constant true
    trigon.yield %distance, %true : f32, i1
  } bounds {
    // expected-error @+1 {{body}}
    %window = trigon.window smallest {
    ^bb0(%row: index, %column: index):
      trigon.yield %e : f32
    }
    trigon.yield %window : none
  }
  return
}

// -----

!rows = tensor<?x?xf32>
func.func @proxies_of_no_product(%x: !rows, %n: index, %v: tensor<?x1xf32>, %i: tensor<?x1xi64>,
    %e: tensor<?xf32>) {
  %best:2 = trigon.search smallest l1 [%n] by %n ins(%x, %x : !rows, !rows)
      outs(%v, %i : tensor<?x1xf32>, tensor<?x1xi64>) score {
  ^bb0(%row: index, %column: index, %distance: f32):
    %true = arith.constant true
    trigon.yield %distance, %true : f32, i1
  } bounds {
    // expected-error @+1 {{cannot stand for the rows of 'l1'}}
    %proxies = trigon.proxies queries(%x, %e : !rows, tensor<?xf32>) points(%x, %e : !rows, tensor<?xf32>)
    trigon.yield %proxies : none
  }
  return
}
