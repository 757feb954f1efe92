// RUN: trigon-opt %s --split-input-file --trigon-lower --verify-diagnostics

func.func @unplanned(%x: tensor<f32>) -> f32 {
  // expected-error @+1 {{must be on row-major memrefs by now; run trigon-plan first}}
  %value = tensor.extract %x[] : tensor<f32>
  return %value : f32
}

// -----

func.func @two_axes(%n: index) {
  // expected-error @+1 {{must count from zero in one dimension}}
  scf.forall (%i, %j) in (%n, %n) {
  }
  return
}

// -----

func.func @varying_scratch(%n: index) {
  scf.forall (%i) in (%n) {
    // expected-error @+1 {{needs a size from outside its loop}}
    %scratch = trigon.scratch %i : !llvm.ptr
  }
  return
}

// -----

func.func @captured_array(%x: memref<?xf32>, %n: index) {
  // expected-error @+1 {{can capture scalars and pointers, but not 'memref<?xf32>'}}
  scf.forall (%i) in (%n) {
    %value = memref.load %x[%i] : memref<?xf32>
  }
  return
}

// -----

func.func @device_load(%x: memref<f32, 1>) -> f32 {
  // expected-error @+1 {{reads device memory; use trigon.read_back}}
  %value = memref.load %x[] : memref<f32, 1>
  return %value : f32
}

// -----

// expected-error @+1 {{cannot pass 'vector<4xf32>' in a frame}}
func.func @vector_argument(%x: vector<4xf32>) {
  return
}

// -----

func.func @would_abort(%holds: i1) {
  // expected-error @+1 {{failed to legalize operation 'cf.assert'}}
  cf.assert %holds, "no"
  return
}
