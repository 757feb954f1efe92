// RUN: trigon-opt %s --split-input-file --verify-diagnostics | trigon-opt --split-input-file | FileCheck %s

// CHECK-LABEL: func @round_trip
func.func @round_trip(%ends: tensor<?xi64>, %x: tensor<?xf32>, %n: index) {
  // CHECK: trigon.graph %arg2 edges(%arg0, %arg0, %arg1 : {{.*}}) -> !trigon.graph<f32>
  %g = trigon.graph %n edges(%ends, %ends, %x : tensor<?xi64>, tensor<?xi64>, tensor<?xf32>) -> !trigon.graph<f32>
  // CHECK: trigon.view undirected
  %both = trigon.view undirected %g : !trigon.graph<f32>
  // CHECK: -> !trigon.graph<none, links>
  %links = trigon.arrange %both : !trigon.graph<f32> -> !trigon.graph<none, links>
  // CHECK: trigon.relax largest by union_find
  %best = trigon.relax largest by union_find %links : !trigon.graph<none, links>
      ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) {
  ^bb0(%value: f32, %weight: f32, %source: index, %target: index):
    trigon.yield %value : f32
  }
  return
}

// -----

// expected-error @+1 {{expected weights of f32, f64 or i64, but got 'none'}}
func.func private @no_weights(!trigon.graph<none>)

// -----

func.func @wrong_layout(%g: !trigon.graph<f32, out>, %x: tensor<?xf32>) {
  // expected-error @+1 {{cannot run this way on}}
  %best = trigon.relax smallest by levels %g : !trigon.graph<f32, out>
      ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) {
  ^bb0(%value: f32, %weight: f32, %source: index, %target: index):
    trigon.yield %value : f32
  }
  return
}

// -----

func.func @dropped_weights(%g: !trigon.graph<none, in>, %x: tensor<?xf32>) {
  // expected-error @+1 {{reads weights, but its layout has none}}
  %sums = trigon.aggregate sum %g : !trigon.graph<none, in> outs(%x : tensor<?xf32>) {
  ^bb0(%weight: f32):
    trigon.yield %weight : f32
  } apply {
  ^bb0(%total: f32, %vertex: index):
    trigon.yield %total : f32
  }
  return
}
