// RUN: trigon-opt %s --split-input-file --trigon-emit-kernels=target=cuda --verify-diagnostics

func.func @quantized(%points: memref<?x?xf32, 1>) {
  // expected-error @+1 {{has no GPU kernel for points packed as int8}}
  %packed = trigon.pack %points : memref<?x?xf32, 1> -> !trigon.packed<int8, l2>
  return
}

// -----

func.func @no_formula(%x: memref<?x?xf32, 1>, %out: memref<?xf32, 1>, %n: index) {
  %true = arith.constant true
  // expected-error @+1 {{needs its formula; run trigon-expand-metrics}}
  trigon.search min l2 [%n] by %n ins(%x, %x : memref<?x?xf32, 1>, memref<?x?xf32, 1>)
      outs(%out : memref<?xf32, 1>) score {
  ^bb0(%row: index, %column: index, %distance: f32):
    trigon.yield %distance, %true : f32, i1
  }
  return
}
