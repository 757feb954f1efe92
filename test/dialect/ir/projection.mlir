// RUN: trigon-opt %s --split-input-file --verify-diagnostics | trigon-opt --split-input-file | FileCheck %s

// CHECK-LABEL: func @round_trip
func.func @round_trip(%rows: tensor<?x8xi8>, %basis: tensor<8x3xf32>, %centre: tensor<8xf32>,
                      %p: tensor<?x4xf32>, %e: tensor<?xf32>) {
  // CHECK: trigon.project unsigned normalized negated %arg0 : tensor<?x8xi8> onto(%arg1 : tensor<8x3xf32>)
  // CHECK-SAME: centre(%arg2 : tensor<8xf32>) outs(%arg3, %arg4 : tensor<?x4xf32>, tensor<?xf32>)
  %proxies, %errors = trigon.project unsigned normalized negated %rows : tensor<?x8xi8>
      onto(%basis : tensor<8x3xf32>) centre(%centre : tensor<8xf32>)
      outs(%p, %e : tensor<?x4xf32>, tensor<?xf32>)
  return
}

// -----

func.func @short_basis(%rows: tensor<?x8xf32>, %basis: tensor<7x3xf32>, %p: tensor<?x3xf32>) {
  // expected-error @+1 {{the basis}}
  %products = trigon.project %rows : tensor<?x8xf32> onto(%basis : tensor<7x3xf32>)
      outs(%p : tensor<?x3xf32>)
  return
}

// -----

func.func @narrow_centre(%rows: tensor<?x8xf64>, %basis: tensor<8x3xf32>, %centre: tensor<8xf32>,
                         %p: tensor<?x3xf32>) {
  // expected-error @+1 {{the centre}}
  %products = trigon.project %rows : tensor<?x8xf64> onto(%basis : tensor<8x3xf32>)
      centre(%centre : tensor<8xf32>) outs(%p : tensor<?x3xf32>)
  return
}

// -----

func.func @three_outs(%rows: tensor<?x8xf32>, %basis: tensor<8x3xf32>, %e: tensor<?xf32>) {
  // expected-error @+1 {{expects one or two outs, but has 3}}
  %all:3 = trigon.project %rows : tensor<?x8xf32> onto(%basis : tensor<8x3xf32>)
      outs(%e, %e, %e : tensor<?xf32>, tensor<?xf32>, tensor<?xf32>)
  return
}
