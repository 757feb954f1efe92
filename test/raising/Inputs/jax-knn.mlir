"builtin.module"() <{sym_name = "jit_knn"}> ({
  "func.func"() <{arg_attrs = [{}, {}], function_type = (tensor<40x8xf32>, tensor<30x8xf32>) -> (tensor<40x10xf32>, tensor<40x10xi32>), res_attrs = [{jax.result_info = "result[0]"}, {jax.result_info = "result[1]"}], sym_name = "main", sym_visibility = "public"}> ({
  ^bb0(%arg0: tensor<40x8xf32>, %arg1: tensor<30x8xf32>):
    %0 = "stablehlo.broadcast_in_dim"(%arg0) <{broadcast_dimensions = array<i64: 0, 2>}> : (tensor<40x8xf32>) -> tensor<40x1x8xf32>
    %1 = "stablehlo.broadcast_in_dim"(%arg1) <{broadcast_dimensions = array<i64: 1, 2>}> : (tensor<30x8xf32>) -> tensor<1x30x8xf32>
    %2 = "stablehlo.broadcast_in_dim"(%0) <{broadcast_dimensions = array<i64: 0, 1, 2>}> : (tensor<40x1x8xf32>) -> tensor<40x30x8xf32>
    %3 = "stablehlo.broadcast_in_dim"(%1) <{broadcast_dimensions = array<i64: 0, 1, 2>}> : (tensor<1x30x8xf32>) -> tensor<40x30x8xf32>
    %4 = "stablehlo.subtract"(%2, %3) : (tensor<40x30x8xf32>, tensor<40x30x8xf32>) -> tensor<40x30x8xf32>
    %5 = "stablehlo.multiply"(%4, %4) : (tensor<40x30x8xf32>, tensor<40x30x8xf32>) -> tensor<40x30x8xf32>
    %6 = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %7 = "stablehlo.reduce"(%5, %6) <{dimensions = array<i64: 2>}> ({
    ^bb0(%arg2: tensor<f32>, %arg3: tensor<f32>):
      %11 = "stablehlo.add"(%arg2, %arg3) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%11) : (tensor<f32>) -> ()
    }) : (tensor<40x30x8xf32>, tensor<f32>) -> tensor<40x30xf32>
    %8 = "stablehlo.negate"(%7) : (tensor<40x30xf32>) -> tensor<40x30xf32>
    %9:2 = "chlo.top_k"(%8) <{k = 10 : i64}> : (tensor<40x30xf32>) -> (tensor<40x10xf32>, tensor<40x10xi32>)
    %10 = "stablehlo.negate"(%9#0) : (tensor<40x10xf32>) -> tensor<40x10xf32>
    "func.return"(%10, %9#1) : (tensor<40x10xf32>, tensor<40x10xi32>) -> ()
  }) : () -> ()
}) {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} : () -> ()
