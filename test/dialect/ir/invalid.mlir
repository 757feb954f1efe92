// RUN: trigon-opt %s --split-input-file --verify-diagnostics

func.func @map_rank(%x: tensor<?x?xf32>, %v: f32) {
  // expected-error @+1 {{expects its body to take ('index', 'index'), but it takes ('index')}}
  %0 = trigon.map outs(%x : tensor<?x?xf32>) {
  ^bb0(%i: index):
    trigon.yield %v : f32
  }
  return
}

// -----

func.func @map_element(%x: tensor<f32>, %v: f64) {
  // expected-error @+1 {{expects its body to yield ('f32'), but it yields ('f64')}}
  %0 = trigon.map outs(%x : tensor<f32>) {
    // expected-note @+1 {{yielded here}}
    trigon.yield %v : f64
  }
  return
}

// -----

func.func @map_check(%x: tensor<i1>, %v: i1) {
  // expected-error @+1 {{cannot hold a check}}
  %0 = trigon.map outs(%x : tensor<i1>) {
    trigon.check %v, "no"
    trigon.yield %v : i1
  }
  return
}

// -----

func.func @reduce_axis(%x: tensor<?xf32>, %out: tensor<f32>) {
  // expected-error @+1 {{has axis 1, but the input has rank 1}}
  %0 = trigon.reduce sum axis 1 ins(%x : tensor<?xf32>) outs(%out : tensor<f32>)
  return
}

// -----

func.func @reduce_type(%x: tensor<?xi32>, %out: tensor<i64>) {
  // expected-error @+1 {{cannot sum 'i32' into 'i64'}}
  %0 = trigon.reduce sum ins(%x : tensor<?xi32>) outs(%out : tensor<i64>)
  return
}

// -----

func.func @scan_rank(%x: tensor<f32>) {
  // expected-error @+1 {{needs an axis, but the input has rank 0}}
  %0 = trigon.scan ins(%x : tensor<f32>) outs(%x : tensor<f32>)
  return
}

// -----

func.func @histogram_labels(%x: tensor<?xi32>, %out: tensor<?xi64>) {
  // expected-error @+1 {{expects the labels to match 'tensor<?xi64>', but got 'tensor<?xi32>'}}
  %0 = trigon.histogram ins(%x : tensor<?xi32>) outs(%out : tensor<?xi64>)
  return
}

// -----

func.func @group_sum_labels(%x: tensor<4xf32>, %labels: tensor<5xi64>) {
  // expected-error @+1 {{expects the labels to match 'tensor<4xi64>', but got 'tensor<5xi64>'}}
  %0 = trigon.group_sum ins(%x, %labels : tensor<4xf32>, tensor<5xi64>) outs(%x : tensor<4xf32>)
  return
}

// -----

func.func @distance_width(%q: tensor<?x3xf32>, %p: tensor<?x4xf32>, %out: tensor<?x?xf32>) {
  // expected-error @+1 {{expects the points to match 'tensor<?x3xf32>', but got 'tensor<?x4xf32>'}}
  %0 = trigon.distance l2 ins(%q, %p : tensor<?x3xf32>, tensor<?x4xf32>) outs(%out : tensor<?x?xf32>)
  return
}

// -----

func.func @distance_bits(%x: tensor<?x?xf32>) {
  // expected-error @+1 {{'bit_hamming' takes integers, not 'f32'}}
  %0 = trigon.distance bit_hamming ins(%x, %x : tensor<?x?xf32>, tensor<?x?xf32>) outs(%x : tensor<?x?xf32>)
  return
}

// -----

func.func @distance_sphere(%x: tensor<3x3xf32>) {
  // expected-error @+1 {{'haversine' takes rows of 2 coordinates, not 3}}
  %0 = trigon.distance haversine ins(%x, %x : tensor<3x3xf32>, tensor<3x3xf32>) outs(%x : tensor<3x3xf32>)
  return
}

// -----

func.func @distance_formula(%x: tensor<?x?xf32>) {
  // expected-error @+1 {{needs a formula for a custom metric}}
  %0 = trigon.distance custom ins(%x, %x : tensor<?x?xf32>, tensor<?x?xf32>) outs(%x : tensor<?x?xf32>)
  return
}

// -----

func.func @topk_outs(%x: tensor<?xf32>) {
  // expected-error @+1 {{expects values and indices in 'outs', but got 1 arrays}}
  %0 = trigon.topk smallest ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>)
  return
}

// -----

func.func @within_radius(%x: tensor<?x?xf32>, %r: f64) {
  // expected-error @+1 {{expects a radius of type 'f32', but got 'f64'}}
  %0:3 = trigon.within ins(%x : tensor<?x?xf32>) radius(%r : f64) -> tensor<?xi64>, tensor<?xi64>, tensor<?xf32>
  return
}

// -----

func.func @sweep_starts(%n: index, %out: tensor<?xi64>, %keep: i1) {
  // expected-error @+1 {{takes 'starts' exactly when it fills}}
  %0 = trigon.sweep fill [] by %n outs(%out : tensor<?xi64>) {
  ^bb0(%j: index):
    trigon.yield %keep, %keep : i1, i1
  }
  return
}

// -----

func.func @search_threshold(%x: tensor<?x?xf32>, %packed: !trigon.packed<float, l2>, %n: index, %keep: i1) {
  // expected-error @+1 {{has a bound, but no threshold to compare it with}}
  %0 = trigon.search store l2 [%n] by %n ins(%x, %x : tensor<?x?xf32>, tensor<?x?xf32>)
      using(%packed : !trigon.packed<float, l2>) outs(%x : tensor<?x?xf32>) score {
  ^bb0(%i: index, %j: index, %distance: f32):
    trigon.yield %distance, %keep : f32, i1
  }
  return
}

// -----

func.func @search_packing(%x: tensor<?x?xf32>, %packed: !trigon.packed<exact, l1>, %n: index, %keep: i1) {
  // expected-error @+1 {{scores by 'l2', but the points are packed for 'l1'}}
  %0 = trigon.search store l2 [%n] by %n ins(%x, %x : tensor<?x?xf32>, tensor<?x?xf32>)
      using(%packed : !trigon.packed<exact, l1>) outs(%x : tensor<?x?xf32>) score {
  ^bb0(%i: index, %j: index, %distance: f32):
    trigon.yield %distance, %keep : f32, i1
  }
  return
}

// -----

// expected-error @+1 {{a product gives no bound on 'l1'}}
func.func private @packed_metric(!trigon.packed<int8, l1>)

// -----

func.func @check_places(%holds: i1, %n: index) {
  // expected-error @+1 {{has 1 values, but its message has 2 places for them}}
  trigon.check %holds, "{} and {}"(%n : index)
  return
}

// -----

func.func @choice_names(%n: index) {
  // expected-error @+1 {{has two variants named "plain"}}
  trigon.choice "search" prefer %n
  variant "plain" { trigon.yield }
  variant "plain" { trigon.yield }
  return
}

// -----

func.func @dispatch_unit(%n: index) {
  // expected-error @+1 {{expects @missing to be a function of type}}
  trigon.dispatch "search" site 0 prefer %n ["plain"] = [@missing]() : () -> ()
  return
}

// -----

func.func @alloc_sizes(%n: index) {
  // expected-error @+1 {{expects 2 sizes, but got 1}}
  %0 = trigon.alloc(%n) : memref<?x?xf32>
  return
}

// -----

func.func @read_back_rank(%x: memref<?xf32, 1>) {
  // expected-error @+1 {{expects 1 indices, but got 0}}
  %0 = trigon.read_back %x[] : memref<?xf32, 1>
  return
}
