// RUN: trigon-opt %s --split-input-file --trigon-emit-kernels=cpu=haswell \
// RUN:   --verify-diagnostics | FileCheck %s

// What a comparator reads for one element is read once, before any merge, and
// the two sides share one field.
// CHECK-LABEL: func.func @by_key
// CHECK:       math.sqrt
// CHECK-NOT:   math.sqrt
// CHECK:       arith.cmpf olt
// CHECK-NOT:   math.sqrt
// CHECK:       return
func.func @by_key(%ids: memref<?xi64>, %keys: memref<?xf32>, %out: memref<?xi64>) {
  trigon.sort values using merge ins(%ids : memref<?xi64>) outs(%out : memref<?xi64>) less {
  ^bb0(%a: i64, %b: i64):
    %i = arith.index_cast %a : i64 to index
    %j = arith.index_cast %b : i64 to index
    %x = memref.load %keys[%i] : memref<?xf32>
    %y = memref.load %keys[%j] : memref<?xf32>
    %p = math.sqrt %x : f32
    %q = math.sqrt %y : f32
    %first = arith.cmpf olt, %p, %q : f32
    trigon.yield %first : i1
  }
  return
}

// -----

// What depends on both elements stays in the merges.
// CHECK-LABEL: func.func @by_difference
// CHECK-NOT:   arith.subf
// CHECK:       scf.while
// CHECK:       arith.subf
func.func @by_difference(%x: memref<?xf32>, %out: memref<?xi64>, %gap: f32) {
  trigon.sort indices using merge ins(%x : memref<?xf32>) outs(%out : memref<?xi64>) less {
  ^bb0(%a: f32, %b: f32):
    %difference = arith.subf %b, %a : f32
    %first = arith.cmpf ogt, %difference, %gap : f32
    trigon.yield %first : i1
  }
  return
}

// -----

// Positions share a word with their keys, so their number is checked, and every
// kernel calls one copy of the quicksort.
// CHECK-LABEL: func.func @order
// CHECK:       trigon.check {{.*}} the limit is 2^32
// CHECK:       llvm.call @trigon.sort_i64
// CHECK:       llvm.call @trigon.sort_i64
// CHECK:       llvm.func internal @trigon.sort_i64
// CHECK:       llvm.x86.avx2.permd
// CHECK-NOT:   llvm.func internal
func.func @order(%x: memref<?xf32>, %out: memref<?xi64>) {
  trigon.sort indices using radix ins(%x : memref<?xf32>) outs(%out : memref<?xi64>)
  return
}

// -----

func.func @warpsort(%x: memref<?xf32>, %out: memref<?xf32>) {
  // expected-error @+1 {{can use 'warpsort' only on a GPU}}
  trigon.sort values using warpsort ins(%x : memref<?xf32>) outs(%out : memref<?xf32>)
  return
}
