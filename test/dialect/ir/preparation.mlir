// RUN: trigon-opt %s --split-input-file --verify-diagnostics | trigon-opt --split-input-file | FileCheck %s

// CHECK-LABEL: func @round_trip
func.func @round_trip(%actual: index, %typical: index) {
  // CHECK: trigon.hint %arg0 or %arg1 : index
  %either = trigon.hint %actual or %typical : index
  // CHECK: trigon.hint total %arg0 or %arg1 : index
  %all = trigon.hint total %actual or %typical : index
  // CHECK: trigon.byte_speed
  %speed = trigon.byte_speed
  // CHECK: trigon.absent : tensor<?x3xf32>
  %array = trigon.absent : tensor<?x3xf32>
  // CHECK: trigon.absent : !trigon.packed<int8, l2>
  %handle = trigon.absent : !trigon.packed<int8, l2>
  return
}

// -----

func.func @absent_scalar() {
  // expected-error @+1 {{result #0 must be ranked tensor or memref or handle}}
  %number = trigon.absent : f32
  return
}

// -----

func.func @total_of_floats(%x: f32) {
  // expected-error @+1 {{a total is an index}}
  %all = trigon.hint total %x or %x : f32
  return
}
