// RUN: trigon-opt %s --trigon-emit-kernels=target=cuda --verify-diagnostics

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
