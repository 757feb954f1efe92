// RUN: trigon-opt %s --trigon-normalize --split-input-file --verify-diagnostics

func.func @forever() {
  // expected-error @+1 {{cannot compile the recursive call of 'forever'}}
  call @forever() : () -> ()
  return
}

// -----

func.func private @elsewhere()
func.func @caller() {
  // expected-error @+1 {{cannot call 'elsewhere', which has no body}}
  call @elsewhere() : () -> ()
  return
}

// -----

// expected-error @+1 {{expected a body of one block}}
func.func @blocks() {
  cf.br ^next
^next:
  return
}

// -----

// expected-error @+1 {{expected a function, but got 'memref.global'}}
memref.global @table : memref<4xf32>

// -----

func.func @insert(%x: tensor<?xf32>, %v: f32, %i: index) -> tensor<?xf32> {
  // expected-error @+1 {{cannot compile 'tensor.insert'}}
  %y = tensor.insert %v into %x[%i] : tensor<?xf32>
  return %y : tensor<?xf32>
}

// -----

// expected-error @+1 {{cannot compile a value of type 'memref<?xf32>'}}
func.func @buffer(%x: memref<?xf32>) {
  return
}

// -----

func.func @nothing() -> tensor<4xf32> {
  %empty = tensor.empty() : tensor<4xf32>
  // expected-error @+1 {{reads a 'tensor.empty', which has no elements}}
  return %empty : tensor<4xf32>
}

// -----

func.func @axis(%x: tensor<?x?xf32>, %axis: index) -> index {
  // expected-error @+1 {{expects a constant axis of 'tensor<?x?xf32>'}}
  %n = tensor.dim %x, %axis : tensor<?x?xf32>
  return %n : index
}

// -----

func.func @sparse_constant() -> tensor<4xf32> {
  // expected-error @+1 {{expected a dense constant of at most 1024 elements}}
  %x = arith.constant sparse<[[1]], [2.0]> : tensor<4xf32>
  return %x : tensor<4xf32>
}

// -----

func.func @host_fold(%n: index, %v: f32) -> f32 {
  // expected-error @+1 {{belongs inside a metric, a map or a score}}
  %sum = trigon.fold sum %n -> f32 {
  ^bb0(%k: index):
    trigon.yield %v : f32
  }
  return %sum : f32
}

// -----

func.func @nested(%x: tensor<4xf32>, %cell: tensor<f32>) -> tensor<f32> {
  %outer = trigon.map outs(%cell : tensor<f32>) {
    // expected-error @+1 {{cannot be used inside 'trigon.map'}}
    %inner = trigon.reduce sum ins(%x : tensor<4xf32>) outs(%cell : tensor<f32>)
    %sum = tensor.extract %inner[] : tensor<f32>
    trigon.yield %sum : f32
  }
  return %outer : tensor<f32>
}

// -----

func.func @carried_row(%x: tensor<4x4xf32>, %first: i1, %i: index) -> tensor<4x4xf32> {
  %all = trigon.distance custom ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>) outs(%x : tensor<4x4xf32>) {
  ^bb0(%a: tensor<4xf32>, %b: tensor<4xf32>):
    // expected-error @+1 {{an array needs memory to pass through control flow}}
    %row = scf.if %first -> tensor<4xf32> {
      scf.yield %a : tensor<4xf32>
    } else {
      scf.yield %b : tensor<4xf32>
    }
    %v = tensor.extract %row[%i] : tensor<4xf32>
    trigon.yield %v : f32
  }
  return %all : tensor<4x4xf32>
}
