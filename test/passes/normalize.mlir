// RUN: trigon-opt %s --trigon-normalize | FileCheck %s --implicit-check-not=call --implicit-check-not=private

func.func private @twice(%x: f32) -> f32 {
  %sum = arith.addf %x, %x : f32
  return %sum : f32
}

// CHECK-LABEL: func @four_times
// CHECK-NEXT: %[[TWO:.*]] = arith.addf %arg0, %arg0
// CHECK-NEXT: %[[FOUR:.*]] = arith.addf %[[TWO]], %[[TWO]]
// CHECK-NEXT: return %[[FOUR]]
func.func @four_times(%x: f32) -> f32 {
  %two = call @twice(%x) : (f32) -> f32
  %four = call @twice(%two) : (f32) -> f32
  return %four : f32
}

// CHECK-LABEL: func @arithmetic
// CHECK: %[[SPLAT:.*]] = trigon.map
// CHECK-NEXT: ^bb0
// CHECK-NEXT: trigon.yield %arg1
// CHECK: %[[SUM:.*]] = trigon.map
// CHECK-DAG: %[[X:.*]] = tensor.extract %arg0
// CHECK-DAG: %[[Y:.*]] = tensor.extract %[[SPLAT]]
// CHECK: arith.addf %[[X]], %[[Y]] : f32
// CHECK: trigon.map outs(%{{.*}} : tensor<?xf32>)
// CHECK: tensor.extract %[[SUM]]
func.func @arithmetic(%x: tensor<3xf32>, %y: f32) -> tensor<?xf32> {
  %splat = tensor.splat %y : tensor<3xf32>
  %sum = arith.addf %x, %splat : tensor<3xf32>
  %cast = tensor.cast %sum : tensor<3xf32> to tensor<?xf32>
  return %cast : tensor<?xf32>
}

// CHECK-LABEL: func @lists
// CHECK: trigon.map outs(%{{.*}} : tensor<3xi64>)
// CHECK-COUNT-3: arith.select
// CHECK: trigon.map outs(%{{.*}} : tensor<2xf32>)
// CHECK-COUNT-2: arith.select %{{.*}}, %arg0
// CHECK: trigon.map outs(%{{.*}} : tensor<4xi64>)
// CHECK: arith.index_cast
func.func @lists(%x: f32) -> (tensor<3xi64>, tensor<2xf32>, tensor<4xi64>) {
  %constant = arith.constant dense<[3, 1, 2]> : tensor<3xi64>
  %listed = tensor.from_elements %x, %x : tensor<2xf32>
  %generated = tensor.generate {
  ^bb0(%i: index):
    %id = arith.index_cast %i : index to i64
    tensor.yield %id : i64
  } : tensor<4xi64>
  return %constant, %listed, %generated : tensor<3xi64>, tensor<2xf32>, tensor<4xi64>
}
