// RUN: trigon-opt %s --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map" \
// RUN:   --canonicalize | FileCheck %s

// CHECK-LABEL: func @knn(
// CHECK: %[[ALL:.*]] = memref.alloc() {{.*}} : memref<4x4xf32>
// CHECK: trigon.distance custom ins(%arg0, %arg0 : {{.*}}) outs(%[[ALL]] : memref<4x4xf32>)
// CHECK-NEXT: ^bb0(%[[ROW:.*]]: memref<3xf32>, %{{.*}}: memref<3xf32>)
// CHECK: memref.load %[[ROW]]
// CHECK: trigon.topk smallest ins(%[[ALL]] : memref<4x4xf32>) outs(%{{.*}}, %[[INDICES:.*]] : memref<4x2xf32>, memref<4x2xi64>)
// CHECK-NOT: memref.copy
// CHECK: return %[[INDICES]]
func.func @knn(%x: tensor<4x3xf32>) -> tensor<4x2xi64> {
  %init = tensor.empty() : tensor<4x4xf32>
  %all = trigon.distance custom ins(%x, %x : tensor<4x3xf32>, tensor<4x3xf32>) outs(%init : tensor<4x4xf32>) {
  ^bb0(%a: tensor<3xf32>, %b: tensor<3xf32>):
    %c0 = arith.constant 0 : index
    %v = tensor.extract %a[%c0] : tensor<3xf32>
    trigon.yield %v : f32
  }
  %values = tensor.empty() : tensor<4x2xf32>
  %indices = tensor.empty() : tensor<4x2xi64>
  %best:2 = trigon.topk smallest ins(%all : tensor<4x4xf32>) outs(%values, %indices : tensor<4x2xf32>, tensor<4x2xi64>)
  return %best#1 : tensor<4x2xi64>
}

// A map must not overwrite what its body still reads.
// CHECK-LABEL: func @transpose(
// CHECK: %[[FRESH:.*]] = memref.alloc()
// CHECK: trigon.map outs(%[[FRESH]] :
// CHECK: memref.load %arg0
func.func @transpose(%x: tensor<4x4xf32>) -> tensor<4x4xf32> {
  %t = trigon.map outs(%x : tensor<4x4xf32>) {
  ^bb0(%i: index, %j: index):
    %v = tensor.extract %x[%j, %i] : tensor<4x4xf32>
    trigon.yield %v : f32
  }
  return %t : tensor<4x4xf32>
}
