// RUN: trigon-opt %s --trigon-assign-buffers | FileCheck %s --implicit-check-not=tensor \
// RUN:   --implicit-check-not=trigon.retain --implicit-check-not=trigon.release
// RUN: trigon-opt %s --trigon-assign-buffers=gpu | FileCheck %s --check-prefix=GPU

// Each result carries a reference, and an argument has none to give.
// CHECK-LABEL: func @returns
// CHECK: %[[SUMS:.*]] = trigon.alloc(%{{.*}}) : memref<?xf32>
// CHECK: trigon.retain %arg0
// CHECK-NEXT: trigon.retain %[[SUMS]]
// CHECK-NEXT: return %arg0, %[[SUMS]], %[[SUMS]]
func.func @returns(%x: tensor<?xf32>) -> (tensor<?xf32>, tensor<?xf32>, tensor<?xf32>) {
  %sums = trigon.scan ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>)
  return %x, %sums, %sums : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>
}

// CHECK-LABEL: func @early_release
// CHECK: %[[FIRST:.*]] = trigon.alloc
// CHECK: %[[SECOND:.*]] = trigon.alloc
// CHECK-NEXT: trigon.scan ins(%[[FIRST]]
// CHECK-NEXT: trigon.release %[[FIRST]]
// CHECK-NEXT: memref.load %[[SECOND]]
// CHECK-NEXT: trigon.release %[[SECOND]]
// GPU-LABEL: func @early_release(%arg0: memref<4xf32, 1>
// GPU: trigon.read_back
func.func @early_release(%x: tensor<4xf32>, %i: index) -> f32 {
  %first = trigon.scan ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>)
  %second = trigon.scan ins(%first : tensor<4xf32>) outs(%first : tensor<4xf32>)
  %v = tensor.extract %second[%i] : tensor<4xf32>
  return %v : f32
}

// `previous = current` moves a reference and no element.
// CHECK-LABEL: func @rotate
// CHECK-COUNT-2: trigon.retain %arg0
// CHECK-NEXT: %[[LAST:.*]]:2 = scf.for {{.*}} iter_args(%[[PREVIOUS:.*]] = %arg0, %[[CURRENT:.*]] = %arg0)
// CHECK-NEXT: trigon.release %[[PREVIOUS]]
// CHECK-NEXT: %[[NEXT:.*]] = trigon.alloc
// CHECK-NEXT: trigon.scan
// CHECK-NEXT: scf.yield %[[CURRENT]], %[[NEXT]]
// CHECK: trigon.release %[[LAST]]#1
func.func @rotate(%x: tensor<4xf32>, %n: index) -> tensor<4xf32> {
  %last:2 = scf.for %i = %n to %n step %n iter_args(%previous = %x, %current = %x) -> (tensor<4xf32>, tensor<4xf32>) {
    %next = trigon.scan ins(%current : tensor<4xf32>) outs(%x : tensor<4xf32>)
    scf.yield %current, %next : tensor<4xf32>, tensor<4xf32>
  }
  return %last#0 : tensor<4xf32>
}

// A loop that also reads its initial value cannot take the only reference.
// CHECK-LABEL: func @captured
// CHECK: %[[START:.*]] = trigon.alloc
// CHECK: trigon.retain %[[START]]
// CHECK-NEXT: scf.while
// CHECK: ^bb0(%[[OLD:.*]]: memref<4xf32>)
// CHECK-NEXT: trigon.release %[[OLD]]
// CHECK-NEXT: trigon.retain %[[START]]
// CHECK-NEXT: scf.yield %[[START]]
// CHECK-NEXT: }
// CHECK-NEXT: trigon.release %[[START]]
func.func @captured(%x: tensor<4xf32>, %again: i1) -> tensor<4xf32> {
  %start = trigon.scan ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>)
  %last = scf.while (%now = %start) : (tensor<4xf32>) -> tensor<4xf32> {
    scf.condition(%again) %now : tensor<4xf32>
  } do {
  ^bb0(%old: tensor<4xf32>):
    scf.yield %start : tensor<4xf32>
  }
  return %last : tensor<4xf32>
}

// CHECK-LABEL: func @branches
// CHECK: %[[SUMS:.*]] = trigon.alloc
// CHECK: scf.if
// CHECK-NEXT: scf.yield %[[SUMS]]
// CHECK-NEXT: } else {
// CHECK-NEXT: trigon.release %[[SUMS]]
// CHECK-NEXT: trigon.retain %arg0
func.func @branches(%x: tensor<4xf32>, %summed: i1) -> tensor<4xf32> {
  %sums = trigon.scan ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>)
  %chosen = scf.if %summed -> tensor<4xf32> {
    scf.yield %sums : tensor<4xf32>
  } else {
    scf.yield %x : tensor<4xf32>
  }
  return %chosen : tensor<4xf32>
}

// CHECK-LABEL: func @packed
// CHECK: %[[PACKED:.*]] = trigon.pack
// CHECK: trigon.search
// CHECK: trigon.release %[[PACKED]]
// GPU-LABEL: func @packed
// GPU: trigon.search {{.*}} outs(%{{.*}} : memref<4x4xf32, 1>)
// GPU-NEXT: ^bb0(%[[ROW:.*]]: memref<4xf32>, %{{.*}}: memref<4xf32>)
// GPU-NEXT: memref.load %[[ROW]]
func.func @packed(%x: tensor<4x4xf32>, %n: index, %keep: i1) -> tensor<4x4xf32> {
  %packed = trigon.pack %x : tensor<4x4xf32> -> !trigon.packed<exact, custom>
  %all = trigon.search store custom [%n] by %n ins(%x, %x : tensor<4x4xf32>, tensor<4x4xf32>)
      using(%packed : !trigon.packed<exact, custom>) outs(%x : tensor<4x4xf32>) formula {
  ^bb0(%a: tensor<4xf32>, %b: tensor<4xf32>):
    %v = tensor.extract %a[%n] : tensor<4xf32>
    trigon.yield %v : f32
  } score {
  ^bb0(%i: index, %j: index, %distance: f32):
    trigon.yield %distance, %keep : f32, i1
  }
  return %all : tensor<4x4xf32>
}
