// RUN: trigon run %S/Inputs/twice.mlir arg0=[1,2] | FileCheck %s
// RUN: trigon-opt %S/Inputs/twice.mlir --emit-bytecode -o %t.mlirbc
// RUN: trigon run %t.mlirbc:twice arg0=[1,2] | FileCheck %s
// CHECK: result0: f32[2] = [2, 4]

// RUN: not trigon run %s 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: [[@LINE+1]]:1: error: cannot pass a value of type 'i16'
func.func @narrow(%x: i16) -> i16 {
  return %x : i16
}
