// RUN: trigon-opt %s | FileCheck %s
// RUN: trigon-opt %s | trigon-opt | FileCheck %s
// RUN: trigon-opt %s --mlir-print-op-generic | trigon-opt | FileCheck %s
// RUN: trigon-opt %s --emit-bytecode | trigon-opt | FileCheck %s

// CHECK-LABEL: func @arrays
func.func @arrays(%x: tensor<?x?xf32>, %labels: tensor<?xi64>, %mask: tensor<?xi1>,
                  %row: tensor<?xf32>, %cell: tensor<f64>, %n: index) {
  // CHECK: trigon.map outs(%{{.*}} : tensor<?x?xf32>) {
  %map = trigon.map outs(%x : tensor<?x?xf32>) {
  ^bb0(%i: index, %j: index):
    // CHECK: trigon.fold max %{{.*}} -> f32 {
    %most = trigon.fold max %n -> f32 {
    ^bb0(%k: index):
      %v = tensor.extract %x[%j, %k] : tensor<?x?xf32>
      trigon.yield %v : f32
    }
    // CHECK: trigon.yield %{{.*}} : f32
    trigon.yield %most : f32
  }
  // CHECK: trigon.for_all(%{{.*}}) {
  trigon.for_all(%n) {
  ^bb0(%i: index):
    %set = tensor.extract %mask[%i] : tensor<?xi1>
    // CHECK: trigon.check %{{.*}}, "{} of {} is clear"(%{{.*}}, %{{.*}} : index, index)
    trigon.check %set, "{} of {} is clear"(%i, %n : index, index)
    trigon.yield
  }
  // CHECK: trigon.reduce min axis 1 ins(%{{.*}} : tensor<?x?xf32>) outs(%{{.*}} : tensor<?xf32>)
  %least = trigon.reduce min axis 1 ins(%x : tensor<?x?xf32>) outs(%row : tensor<?xf32>)
  // CHECK: trigon.reduce sum ins(%{{.*}} : tensor<?x?xf32>) outs(%{{.*}} : tensor<f64>)
  %total = trigon.reduce sum ins(%x : tensor<?x?xf32>) outs(%cell : tensor<f64>)
  // CHECK: trigon.scan ins(%{{.*}} : tensor<?xf32>) outs(%{{.*}} : tensor<?xf32>)
  %sums = trigon.scan ins(%row : tensor<?xf32>) outs(%row : tensor<?xf32>)
  // CHECK: trigon.histogram ins(%{{.*}} : tensor<?xi64>) outs(%{{.*}} : tensor<?xi64>)
  %sizes = trigon.histogram ins(%labels : tensor<?xi64>) outs(%labels : tensor<?xi64>)
  // CHECK: trigon.group_sum ins(%{{.*}}, %{{.*}} : tensor<?x?xf32>, tensor<?xi64>) outs(%{{.*}} : tensor<?x?xf32>)
  %groups = trigon.group_sum ins(%x, %labels : tensor<?x?xf32>, tensor<?xi64>) outs(%x : tensor<?x?xf32>)
  // CHECK: trigon.compact %{{.*}} : tensor<?xi1> -> tensor<?xi64>
  %found = trigon.compact %mask : tensor<?xi1> -> tensor<?xi64>
  return
}

// CHECK-LABEL: func @meaning
func.func @meaning(%x: tensor<?x?xf32>, %bytes: tensor<?x?xi8>, %ids: tensor<?x?xi64>,
                   %mask: tensor<?x?xi1>, %radius: f32) {
  // CHECK: trigon.distance l2 unsigned ins(%{{.*}}, %{{.*}} : tensor<?x?xi8>, tensor<?x?xi8>) outs(%{{.*}} : tensor<?x?xf32>)
  %l2 = trigon.distance l2 unsigned ins(%bytes, %bytes : tensor<?x?xi8>, tensor<?x?xi8>) outs(%x : tensor<?x?xf32>)
  // CHECK: trigon.distance custom triangle ins({{.*}}) outs({{.*}}) {
  // CHECK-NEXT: ^bb0(%{{.*}}: tensor<?xf32>, %{{.*}}: tensor<?xf32>):
  %own = trigon.distance custom triangle ins(%x, %x : tensor<?x?xf32>, tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) {
  ^bb0(%a: tensor<?xf32>, %b: tensor<?xf32>):
    trigon.yield %radius : f32
  }
  // CHECK: trigon.topk largest ins({{.*}}) where(%{{.*}} : tensor<?x?xi1>) outs(%{{.*}}, %{{.*}} : tensor<?x?xf32>, tensor<?x?xi64>)
  %best:2 = trigon.topk largest ins(%l2 : tensor<?x?xf32>) where(%mask : tensor<?x?xi1>) outs(%x, %ids : tensor<?x?xf32>, tensor<?x?xi64>)
  // CHECK: trigon.within ins({{.*}}) radius(%{{.*}} : f32) where({{.*}}) -> tensor<?xi64>, tensor<?xi64>, tensor<?xf32>
  %near:3 = trigon.within ins(%l2 : tensor<?x?xf32>) radius(%radius : f32) where(%mask : tensor<?x?xi1>) -> tensor<?xi64>, tensor<?xi64>, tensor<?xf32>
  return
}

// CHECK-LABEL: func @planned
func.func @planned(%x: tensor<?x?xf32>, %starts: tensor<?x?xi64>, %ids: tensor<?xi64>,
                   %cell: tensor<f32>, %n: index, %radius: f32, %keep: i1) {
  // CHECK: trigon.sweep sum[] by %{{.*}} outs(%{{.*}} : tensor<f32>) {
  %total = trigon.sweep sum [] by %n outs(%cell : tensor<f32>) {
  ^bb0(%j: index):
    trigon.yield %radius, %keep : f32, i1
  }
  // CHECK: trigon.choice "search" prefer %{{.*}} -> tensor<?xi64> declined {plain = "too slow"}
  // CHECK-NEXT: variant "quantized" {
  %found = trigon.choice "search" prefer %n -> tensor<?xi64> declined {plain = "too slow"}
  variant "quantized" {
    // CHECK: trigon.pack %{{.*}} : tensor<?x?xf32> -> !trigon.packed<int8, l2>
    %packed = trigon.pack %x : tensor<?x?xf32> -> !trigon.packed<int8, l2>
    // CHECK: trigon.search fill l2[%{{.*}}] by %{{.*}} ins({{.*}}) using(%{{.*}} : !trigon.packed<int8, l2>) limit(%{{.*}} : f32) starts({{.*}}) outs({{.*}}) score {
    %near = trigon.search fill l2 [%n] by %n ins(%x, %x : tensor<?x?xf32>, tensor<?x?xf32>)
        using(%packed : !trigon.packed<int8, l2>) limit(%radius : f32)
        starts(%starts : tensor<?x?xi64>) outs(%ids : tensor<?xi64>) score {
    ^bb0(%i: index, %j: index, %distance: f32):
      trigon.yield %distance, %keep : f32, i1
    }
    trigon.yield %near : tensor<?xi64>
  }
  // CHECK: variant "none" {
  variant "none" {
    trigon.yield %ids : tensor<?xi64>
  }
  return
}

func.func private @unit(memref<?xf32, 1>) -> f32

// CHECK-LABEL: func @execution
func.func @execution(%n: index, %failed: i1) {
  // CHECK: %[[BUFFER:.*]] = trigon.alloc(%{{.*}}) : memref<?xf32, 1>
  %buffer = trigon.alloc(%n) : memref<?xf32, 1>
  // CHECK: {{^ *}}trigon.scan ins(%[[BUFFER]] : memref<?xf32, 1>) outs(%[[BUFFER]] : memref<?xf32, 1>)
  trigon.scan ins(%buffer : memref<?xf32, 1>) outs(%buffer : memref<?xf32, 1>)
  // CHECK: trigon.retain %[[BUFFER]] : memref<?xf32, 1>
  trigon.retain %buffer : memref<?xf32, 1>
  // CHECK: trigon.read_back %[[BUFFER]][%{{.*}}] : memref<?xf32, 1>
  %element = trigon.read_back %buffer[%n] : memref<?xf32, 1>
  // CHECK: trigon.dispatch "search" site 0 prefer %{{.*}} ["plain"] = [@unit](%[[BUFFER]]) : (memref<?xf32, 1>) -> f32
  %result = trigon.dispatch "search" site 0 prefer %n ["plain"] = [@unit](%buffer) : (memref<?xf32, 1>) -> f32
  // CHECK: trigon.address %[[BUFFER]] : memref<?xf32, 1> -> !llvm.ptr
  %address = trigon.address %buffer : memref<?xf32, 1> -> !llvm.ptr
  // CHECK: trigon.release %[[BUFFER]] : memref<?xf32, 1>
  trigon.release %buffer : memref<?xf32, 1>
  // CHECK: trigon.context : !llvm.ptr
  %context = trigon.context : !llvm.ptr
  // CHECK: trigon.scratch %{{.*}} : !llvm.ptr
  %scratch = trigon.scratch %n : !llvm.ptr
  // CHECK: trigon.bail if %{{.*}}
  trigon.bail if %failed
  return
}

// CHECK-LABEL: func @sorts
func.func @sorts(%x: tensor<?xf32>, %order: tensor<?xi64>, %buffer: memref<2x?xi8>) {
  // CHECK: trigon.sort values ins(%{{.*}} : tensor<?xf32>) outs(%{{.*}} : tensor<?xf32>){{$}}
  %values = trigon.sort values ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>)
  // CHECK: trigon.sort indices using warpsort ins({{.*}}) outs(%{{.*}} : tensor<?xi64>) less {
  %indices = trigon.sort indices using warpsort ins(%x : tensor<?xf32>) outs(%order : tensor<?xi64>) less {
  ^bb0(%a: f32, %b: f32):
    %first = arith.cmpf ogt, %a, %b : f32
    trigon.yield %first : i1
  }
  // CHECK: trigon.sort values using radix ins(%{{.*}} : memref<2x?xi8>)
  trigon.sort values using radix ins(%buffer : memref<2x?xi8>) outs(%buffer : memref<2x?xi8>)
  return
}

// CHECK-LABEL: func @ragged
func.func @ragged(%x: tensor<?xf32>, %offsets: tensor<?xi64>, %n: index, %keep: i1,
                  %values: tensor<?x3xf32>, %indices: tensor<?x3xi64>) {
  // CHECK: trigon.topk largest ins({{.*}}) segments(%{{.*}} : tensor<?xi64>) outs
  %top:2 = trigon.topk largest ins(%x : tensor<?xf32>) segments(%offsets : tensor<?xi64>)
      outs(%values, %indices : tensor<?x3xf32>, tensor<?x3xi64>)
  // CHECK: trigon.sweep largest[%{{.*}}] by %{{.*}} using radix without "buffer|scaling" segments(
  %best:2 = trigon.sweep largest [%n] by %n using radix without "buffer|scaling"
      segments(%offsets : tensor<?xi64>) outs(%values, %indices : tensor<?x3xf32>, tensor<?x3xi64>) {
  ^bb0(%row: index, %position: index):
    %score = tensor.extract %x[%position] : tensor<?xf32>
    trigon.yield %score, %keep : f32, i1
  }
  return
}
