#map = affine_map<(d0, d1, d2) -> (d0, 0, d2)>
#map1 = affine_map<(d0, d1, d2) -> (0, d1, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map4 = affine_map<(d0, d1) -> (d0, d1)>
#map5 = affine_map<(d0, d1) -> (d0)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<40x8xf32>, tensor<30x8xf32>) -> (tensor<40xf32>, tensor<40xi64>), sym_name = "main"}> ({
  ^bb0(%arg0: tensor<40x8xf32>, %arg1: tensor<30x8xf32>):
    %0 = "arith.constant"() <{value = 0.000000e+00 : f32}> : () -> f32
    %1 = "arith.constant"() <{value = 0 : i64}> : () -> i64
    %2 = "arith.constant"() <{value = 0x7F800000 : f32}> : () -> f32
    %3 = "arith.constant"() <{value = 5.000000e-01 : f32}> : () -> f32
    %4 = "arith.constant"() <{value = 2.000000e+00 : f32}> : () -> f32
    %5 = "tensor.expand_shape"(%arg0) <{reassociation = [[0], [1, 2]], static_output_shape = array<i64: 40, 1, 8>}> : (tensor<40x8xf32>) -> tensor<40x1x8xf32>
    %6 = "tensor.expand_shape"(%arg1) <{reassociation = [[0, 1], [2]], static_output_shape = array<i64: 1, 30, 8>}> : (tensor<30x8xf32>) -> tensor<1x30x8xf32>
    %7 = "tensor.empty"() : () -> tensor<40x30x8xf32>
    %8 = "linalg.generic"(%5, %6, %7) <{indexing_maps = [#map, #map1, #map2], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg15: f32, %arg16: f32, %arg17: f32):
      %27 = "arith.subf"(%arg15, %arg16) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%27) : (f32) -> ()
    }) : (tensor<40x1x8xf32>, tensor<1x30x8xf32>, tensor<40x30x8xf32>) -> tensor<40x30x8xf32>
    %9 = "tensor.empty"() : () -> tensor<40x30xf32>
    %10 = "linalg.fill"(%0, %9) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg13: f32, %arg14: f32):
      "linalg.yield"(%arg13) : (f32) -> ()
    }) : (f32, tensor<40x30xf32>) -> tensor<40x30xf32>
    %11 = "linalg.generic"(%8, %10) <{indexing_maps = [#map2, #map3], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg11: f32, %arg12: f32):
      %24 = "math.absf"(%arg11) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      %25 = "math.powf"(%24, %4) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %26 = "arith.addf"(%25, %arg12) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%26) : (f32) -> ()
    }) : (tensor<40x30x8xf32>, tensor<40x30xf32>) -> tensor<40x30xf32>
    %12 = "linalg.generic"(%11, %9) <{indexing_maps = [#map4, #map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg9: f32, %arg10: f32):
      %23 = "math.powf"(%arg9, %3) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%23) : (f32) -> ()
    }) : (tensor<40x30xf32>, tensor<40x30xf32>) -> tensor<40x30xf32>
    %13 = "tensor.empty"() : () -> tensor<40xi64>
    %14 = "linalg.fill"(%1, %13) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg7: i64, %arg8: i64):
      "linalg.yield"(%arg7) : (i64) -> ()
    }) : (i64, tensor<40xi64>) -> tensor<40xi64>
    %15 = "tensor.empty"() : () -> tensor<40xf32>
    %16 = "linalg.fill"(%2, %15) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg5: f32, %arg6: f32):
      "linalg.yield"(%arg5) : (f32) -> ()
    }) : (f32, tensor<40xf32>) -> tensor<40xf32>
    %17:2 = "linalg.generic"(%12, %16, %14) <{indexing_maps = [#map4, #map5, #map5], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 2>}> ({
    ^bb0(%arg2: f32, %arg3: f32, %arg4: i64):
      %18 = "linalg.index"() <{dim = 1 : i64}> : () -> index
      %19 = "arith.index_cast"(%18) : (index) -> i64
      %20 = "arith.minimumf"(%arg2, %arg3) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %21 = "arith.cmpf"(%arg2, %arg3) <{fastmath = #arith.fastmath<none>, predicate = 4 : i64}> : (f32, f32) -> i1
      %22 = "arith.select"(%21, %19, %arg4) : (i1, i64, i64) -> i64
      "linalg.yield"(%20, %22) : (f32, i64) -> ()
    }) : (tensor<40x30xf32>, tensor<40xf32>, tensor<40xi64>) -> (tensor<40xf32>, tensor<40xi64>)
    "func.return"(%17#0, %17#1) : (tensor<40xf32>, tensor<40xi64>) -> ()
  }) : () -> ()
}) : () -> ()
