// RUN: trigon-opt %s --split-input-file --verify-diagnostics | trigon-opt --split-input-file | FileCheck %s

// CHECK-LABEL: func @round_trip
// CHECK: trigon.adds_exactly ins(%arg0 : tensor<?x3xf32>) outs(%arg4 : tensor<3xi1>)
// CHECK: trigon.regroup ins(%arg0, %arg1 : {{.*}}) from(%arg1, %arg2, %arg3 : {{.*}}) outs(%arg2, %arg3 :
// CHECK: trigon.count_pairs %arg5 scored %arg5
func.func @round_trip(%rows: tensor<?x3xf32>, %labels: tensor<?xi64>, %sums: tensor<?x3xf64>,
                      %counts: tensor<?xi64>, %flags: tensor<3xi1>, %n: index) {
  %exact = trigon.adds_exactly ins(%rows : tensor<?x3xf32>) outs(%flags : tensor<3xi1>)
  %next:2 = trigon.regroup ins(%rows, %labels : tensor<?x3xf32>, tensor<?xi64>)
      from(%labels, %sums, %counts : tensor<?xi64>, tensor<?x3xf64>, tensor<?xi64>)
      outs(%sums, %counts : tensor<?x3xf64>, tensor<?xi64>)
  trigon.count_pairs %n scored %n
  return
}

// -----

func.func @integers(%rows: tensor<?xi64>, %flags: tensor<1xi1>) {
  // expected-error @+1 {{expects floats, but got 'tensor<?xi64>'}}
  %exact = trigon.adds_exactly ins(%rows : tensor<?xi64>) outs(%flags : tensor<1xi1>)
  return
}

// -----

func.func @rounded_sums(%rows: tensor<?xf32>, %labels: tensor<?xi64>) {
  // expected-error @+1 {{the sums}}
  %next:2 = trigon.regroup ins(%rows, %labels : tensor<?xf32>, tensor<?xi64>)
      from(%labels, %rows, %labels : tensor<?xi64>, tensor<?xf32>, tensor<?xi64>)
      outs(%rows, %labels : tensor<?xf32>, tensor<?xi64>)
  return
}
