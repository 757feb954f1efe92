// RUN: trigon-opt %s --split-input-file --verify-diagnostics | trigon-opt --split-input-file | FileCheck %s

// CHECK-LABEL: func @round_trip
func.func @round_trip(%x: tensor<?x?xi8>, %n: index, %v: tensor<?x1xf32>, %i: tensor<?x1xi64>,
                      %proxies: tensor<?x3xf32>, %errors: tensor<?xf32>) {
  // CHECK: trigon.subdivide %arg4 : tensor<?x3xf32> errors(%arg5 : tensor<?xf32>) -> !trigon.boxes<f32>
  %sphere = trigon.subdivide %proxies : tensor<?x3xf32> errors(%errors : tensor<?xf32>) -> !trigon.boxes<f32>
  // CHECK: %[[BOXES:.*]] = trigon.subdivide unsigned %arg0 : tensor<?x?xi8> -> !trigon.boxes<i8>
  %boxes = trigon.subdivide unsigned %x : tensor<?x?xi8> -> !trigon.boxes<i8>
  %best:2 = trigon.search smallest l2 unsigned [%n] by %n ins(%x, %x : tensor<?x?xi8>, tensor<?x?xi8>)
      outs(%v, %i : tensor<?x1xf32>, tensor<?x1xi64>) score {
  ^bb0(%row: index, %column: index, %distance: f32):
    %true = arith.constant true
    trigon.yield %distance, %true : f32, i1
  } bounds {
    // CHECK: trigon.tree %[[BOXES]] : !trigon.boxes<i8>
    %tree = trigon.tree %boxes : !trigon.boxes<i8>
    trigon.yield %tree : none
  }
  return
}

// -----

func.func @wide_proxies(%x: tensor<?x?xf64>, %errors: tensor<?xf32>) {
  // expected-error @+1 {{takes errors only for f32}}
  %boxes = trigon.subdivide %x : tensor<?x?xf64> errors(%errors : tensor<?xf32>) -> !trigon.boxes<f64>
  return
}

// -----

func.func @no_rows(%x: tensor<?xf32>) {
  // expected-error @+1 {{the points}}
  %boxes = trigon.subdivide %x : tensor<?xf32> -> !trigon.boxes<f32>
  return
}

// -----

func.func @no_geometry(%x: tensor<?x?xf32>, %n: index, %v: tensor<?x1xf32>, %i: tensor<?x1xi64>, %boxes: !trigon.boxes<f32>) {
  %best:2 = trigon.search smallest l1 [%n] by %n ins(%x, %x : tensor<?x?xf32>, tensor<?x?xf32>)
      outs(%v, %i : tensor<?x1xf32>, tensor<?x1xi64>) score {
  ^bb0(%row: index, %column: index, %distance: f32):
    %true = arith.constant true
    trigon.yield %distance, %true : f32, i1
  } bounds {
    // expected-error @+1 {{a box has no nearest place}}
    %tree = trigon.tree %boxes : !trigon.boxes<f32>
    trigon.yield %tree : none
  }
  return
}

// -----

func.func @no_proxies(%x: tensor<?x?xf32>, %n: index, %v: tensor<?x1xf32>, %i: tensor<?x1xi64>, %boxes: !trigon.boxes<f32>) {
  %best:2 = trigon.search smallest cosine [%n] by %n ins(%x, %x : tensor<?x?xf32>, tensor<?x?xf32>)
      outs(%v, %i : tensor<?x1xf32>, tensor<?x1xi64>) score {
  ^bb0(%row: index, %column: index, %distance: f32):
    %true = arith.constant true
    trigon.yield %distance, %true : f32, i1
  } bounds {
    // expected-error @+1 {{takes proxies for 'cosine' and 'haversine', and only for those}}
    %tree = trigon.tree %boxes : !trigon.boxes<f32>
    trigon.yield %tree : none
  }
  return
}

// -----

func.func @other_points(%x: tensor<?x?xf32>, %n: index, %v: tensor<?x1xf32>, %i: tensor<?x1xi64>, %boxes: !trigon.boxes<f64>) {
  %best:2 = trigon.search smallest l2 [%n] by %n ins(%x, %x : tensor<?x?xf32>, tensor<?x?xf32>)
      outs(%v, %i : tensor<?x1xf32>, tensor<?x1xi64>) score {
  ^bb0(%row: index, %column: index, %distance: f32):
    %true = arith.constant true
    trigon.yield %distance, %true : f32, i1
  } bounds {
    // expected-error @+1 {{expects boxes of 'f32'}}
    %tree = trigon.tree %boxes : !trigon.boxes<f64>
    trigon.yield %tree : none
  }
  return
}
