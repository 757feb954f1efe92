"builtin.module"() <{sym_name = "jit_kmeans"}> ({
  "func.func"() <{arg_attrs = [{}, {}], function_type = (tensor<40x8xf32>, tensor<30x8xf32>) -> tensor<30x8xf32>, res_attrs = [{jax.result_info = "result"}], sym_name = "main", sym_visibility = "public"}> ({
  ^bb0(%arg18: tensor<40x8xf32>, %arg19: tensor<30x8xf32>):
    %57 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %58:3 = "stablehlo.while"(%arg18, %57, %arg19) ({
    ^bb0(%arg23: tensor<40x8xf32>, %arg24: tensor<i32>, %arg25: tensor<30x8xf32>):
      %62 = "stablehlo.constant"() <{value = dense<5> : tensor<i32>}> : () -> tensor<i32>
      %63 = "stablehlo.compare"(%arg24, %62) <{compare_type = #stablehlo<comparison_type SIGNED>, comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<i32>, tensor<i32>) -> tensor<i1>
      "stablehlo.return"(%63) : (tensor<i1>) -> ()
    }, {
    ^bb0(%arg20: tensor<40x8xf32>, %arg21: tensor<i32>, %arg22: tensor<30x8xf32>):
      %59 = "func.call"(%arg20, %arg22) <{callee = @closed_call}> : (tensor<40x8xf32>, tensor<30x8xf32>) -> tensor<30x8xf32>
      %60 = "stablehlo.constant"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
      %61 = "stablehlo.add"(%arg21, %60) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%arg20, %61, %59) : (tensor<40x8xf32>, tensor<i32>, tensor<30x8xf32>) -> ()
    }) : (tensor<40x8xf32>, tensor<i32>, tensor<30x8xf32>) -> (tensor<40x8xf32>, tensor<i32>, tensor<30x8xf32>)
    "func.return"(%58#2) : (tensor<30x8xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<40x8xf32>, tensor<30x8xf32>) -> tensor<30x8xf32>, res_attrs = [{}], sym_name = "closed_call", sym_visibility = "private"}> ({
  ^bb0(%arg10: tensor<40x8xf32>, %arg11: tensor<30x8xf32>):
    %18 = "stablehlo.broadcast_in_dim"(%arg10) <{broadcast_dimensions = array<i64: 0, 2>}> : (tensor<40x8xf32>) -> tensor<40x1x8xf32>
    %19 = "stablehlo.broadcast_in_dim"(%arg11) <{broadcast_dimensions = array<i64: 1, 2>}> : (tensor<30x8xf32>) -> tensor<1x30x8xf32>
    %20 = "stablehlo.broadcast_in_dim"(%18) <{broadcast_dimensions = array<i64: 0, 1, 2>}> : (tensor<40x1x8xf32>) -> tensor<40x30x8xf32>
    %21 = "stablehlo.broadcast_in_dim"(%19) <{broadcast_dimensions = array<i64: 0, 1, 2>}> : (tensor<1x30x8xf32>) -> tensor<40x30x8xf32>
    %22 = "stablehlo.subtract"(%20, %21) : (tensor<40x30x8xf32>, tensor<40x30x8xf32>) -> tensor<40x30x8xf32>
    %23 = "stablehlo.multiply"(%22, %22) : (tensor<40x30x8xf32>, tensor<40x30x8xf32>) -> tensor<40x30x8xf32>
    %24 = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %25 = "stablehlo.reduce"(%23, %24) <{dimensions = array<i64: 2>}> ({
    ^bb0(%arg16: tensor<f32>, %arg17: tensor<f32>):
      %56 = "stablehlo.add"(%arg16, %arg17) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%56) : (tensor<f32>) -> ()
    }) : (tensor<40x30x8xf32>, tensor<f32>) -> tensor<40x30xf32>
    %26 = "func.call"(%25) <{callee = @argmin}> : (tensor<40x30xf32>) -> tensor<40xi32>
    %27 = "stablehlo.constant"() <{value = dense<0.000000e+00> : tensor<f32>}> : () -> tensor<f32>
    %28 = "stablehlo.broadcast_in_dim"(%27) <{broadcast_dimensions = array<i64>}> : (tensor<f32>) -> tensor<30x8xf32>
    %29 = "stablehlo.broadcast_in_dim"(%26) <{broadcast_dimensions = array<i64: 0>}> : (tensor<40xi32>) -> tensor<40x1xi32>
    %30 = "stablehlo.scatter"(%28, %29, %arg10) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg14: tensor<f32>, %arg15: tensor<f32>):
      %55 = "stablehlo.add"(%arg14, %arg15) : (tensor<f32>, tensor<f32>) -> tensor<f32>
      "stablehlo.return"(%55) : (tensor<f32>) -> ()
    }) : (tensor<30x8xf32>, tensor<40x1xi32>, tensor<40x8xf32>) -> tensor<30x8xf32>
    %31 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %32 = "stablehlo.broadcast_in_dim"(%31) <{broadcast_dimensions = array<i64>}> : (tensor<i32>) -> tensor<30xi32>
    %33 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %34 = "func.call"(%26, %33) <{callee = @clip}> : (tensor<40xi32>, tensor<i32>) -> tensor<40xi32>
    %35 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %36 = "stablehlo.broadcast_in_dim"(%35) <{broadcast_dimensions = array<i64>}> : (tensor<i32>) -> tensor<40xi32>
    %37 = "stablehlo.compare"(%34, %36) <{compare_type = #stablehlo<comparison_type SIGNED>, comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<40xi32>, tensor<40xi32>) -> tensor<40xi1>
    %38 = "stablehlo.constant"() <{value = dense<30> : tensor<i32>}> : () -> tensor<i32>
    %39 = "stablehlo.broadcast_in_dim"(%38) <{broadcast_dimensions = array<i64>}> : (tensor<i32>) -> tensor<40xi32>
    %40 = "stablehlo.add"(%34, %39) : (tensor<40xi32>, tensor<40xi32>) -> tensor<40xi32>
    %41 = "stablehlo.select"(%37, %40, %34) : (tensor<40xi1>, tensor<40xi32>, tensor<40xi32>) -> tensor<40xi32>
    %42 = "stablehlo.broadcast_in_dim"(%41) <{broadcast_dimensions = array<i64: 0>}> : (tensor<40xi32>) -> tensor<40x1xi32>
    %43 = "stablehlo.constant"() <{value = dense<1> : tensor<i32>}> : () -> tensor<i32>
    %44 = "stablehlo.broadcast_in_dim"(%43) <{broadcast_dimensions = array<i64>}> : (tensor<i32>) -> tensor<40xi32>
    %45 = "stablehlo.scatter"(%32, %42, %44) <{indices_are_sorted = false, scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>, unique_indices = false}> ({
    ^bb0(%arg12: tensor<i32>, %arg13: tensor<i32>):
      %54 = "stablehlo.add"(%arg12, %arg13) : (tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%54) : (tensor<i32>) -> ()
    }) : (tensor<30xi32>, tensor<40x1xi32>, tensor<40xi32>) -> tensor<30xi32>
    %46 = "stablehlo.broadcast_in_dim"(%45) <{broadcast_dimensions = array<i64: 0>}> : (tensor<30xi32>) -> tensor<30x1xi32>
    %47 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %48 = "stablehlo.broadcast_in_dim"(%47) <{broadcast_dimensions = array<i64>}> : (tensor<i32>) -> tensor<30x1xi32>
    %49 = "stablehlo.compare"(%46, %48) <{compare_type = #stablehlo<comparison_type SIGNED>, comparison_direction = #stablehlo<comparison_direction GT>}> : (tensor<30x1xi32>, tensor<30x1xi32>) -> tensor<30x1xi1>
    %50 = "stablehlo.convert"(%46) : (tensor<30x1xi32>) -> tensor<30x1xf32>
    %51 = "stablehlo.broadcast_in_dim"(%50) <{broadcast_dimensions = array<i64: 0, 1>}> : (tensor<30x1xf32>) -> tensor<30x8xf32>
    %52 = "stablehlo.divide"(%30, %51) : (tensor<30x8xf32>, tensor<30x8xf32>) -> tensor<30x8xf32>
    %53 = "func.call"(%49, %52, %arg11) <{callee = @_where}> : (tensor<30x1xi1>, tensor<30x8xf32>, tensor<30x8xf32>) -> tensor<30x8xf32>
    "func.return"(%53) : (tensor<30x8xf32>) -> ()
  }) : () -> ()
  "func.func"() <{function_type = (tensor<40x30xf32>) -> tensor<40xi32>, sym_name = "argmin", sym_visibility = "private"}> ({
  ^bb0(%arg5: tensor<40x30xf32>):
    %5 = "stablehlo.iota"() <{iota_dimension = 1 : i64}> : () -> tensor<40x30xi32>
    %6 = "stablehlo.constant"() <{value = dense<0x7F800000> : tensor<f32>}> : () -> tensor<f32>
    %7 = "stablehlo.constant"() <{value = dense<0> : tensor<i32>}> : () -> tensor<i32>
    %8:2 = "stablehlo.reduce"(%arg5, %5, %6, %7) <{dimensions = array<i64: 1>}> ({
    ^bb0(%arg6: tensor<f32>, %arg7: tensor<i32>, %arg8: tensor<f32>, %arg9: tensor<i32>):
      %9 = "stablehlo.compare"(%arg6, %arg8) <{compare_type = #stablehlo<comparison_type FLOAT>, comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %10 = "stablehlo.compare"(%arg6, %arg6) <{compare_type = #stablehlo<comparison_type FLOAT>, comparison_direction = #stablehlo<comparison_direction NE>}> : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %11 = "stablehlo.or"(%9, %10) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %12 = "stablehlo.compare"(%arg6, %arg8) <{compare_type = #stablehlo<comparison_type FLOAT>, comparison_direction = #stablehlo<comparison_direction EQ>}> : (tensor<f32>, tensor<f32>) -> tensor<i1>
      %13 = "stablehlo.compare"(%arg7, %arg9) <{compare_type = #stablehlo<comparison_type SIGNED>, comparison_direction = #stablehlo<comparison_direction LT>}> : (tensor<i32>, tensor<i32>) -> tensor<i1>
      %14 = "stablehlo.and"(%12, %13) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %15 = "stablehlo.or"(%11, %14) : (tensor<i1>, tensor<i1>) -> tensor<i1>
      %16 = "stablehlo.select"(%11, %arg6, %arg8) : (tensor<i1>, tensor<f32>, tensor<f32>) -> tensor<f32>
      %17 = "stablehlo.select"(%15, %arg7, %arg9) : (tensor<i1>, tensor<i32>, tensor<i32>) -> tensor<i32>
      "stablehlo.return"(%16, %17) : (tensor<f32>, tensor<i32>) -> ()
    }) : (tensor<40x30xf32>, tensor<40x30xi32>, tensor<f32>, tensor<i32>) -> (tensor<40xf32>, tensor<40xi32>)
    "func.return"(%8#1) : (tensor<40xi32>) -> ()
  }) : () -> ()
  "func.func"() <{arg_attrs = [{}, {}], function_type = (tensor<40xi32>, tensor<i32>) -> tensor<40xi32>, res_attrs = [{}], sym_name = "clip", sym_visibility = "private"}> ({
  ^bb0(%arg3: tensor<40xi32>, %arg4: tensor<i32>):
    %2 = "stablehlo.convert"(%arg4) : (tensor<i32>) -> tensor<i32>
    %3 = "stablehlo.broadcast_in_dim"(%2) <{broadcast_dimensions = array<i64>}> : (tensor<i32>) -> tensor<40xi32>
    %4 = "stablehlo.maximum"(%3, %arg3) : (tensor<40xi32>, tensor<40xi32>) -> tensor<40xi32>
    "func.return"(%4) : (tensor<40xi32>) -> ()
  }) : () -> ()
  "func.func"() <{arg_attrs = [{}, {}, {}], function_type = (tensor<30x1xi1>, tensor<30x8xf32>, tensor<30x8xf32>) -> tensor<30x8xf32>, res_attrs = [{}], sym_name = "_where", sym_visibility = "private"}> ({
  ^bb0(%arg0: tensor<30x1xi1>, %arg1: tensor<30x8xf32>, %arg2: tensor<30x8xf32>):
    %0 = "stablehlo.broadcast_in_dim"(%arg0) <{broadcast_dimensions = array<i64: 0, 1>}> : (tensor<30x1xi1>) -> tensor<30x8xi1>
    %1 = "stablehlo.select"(%0, %arg1, %arg2) : (tensor<30x8xi1>, tensor<30x8xf32>, tensor<30x8xf32>) -> tensor<30x8xf32>
    "func.return"(%1) : (tensor<30x8xf32>) -> ()
  }) : () -> ()
}) {mhlo.num_partitions = 1 : i32, mhlo.num_replicas = 1 : i32} : () -> ()
