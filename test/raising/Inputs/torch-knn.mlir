#map = affine_map<(d0, d1, d2) -> (d0, 0, d2)>
#map1 = affine_map<(d0, d1, d2) -> (0, d1, d2)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1, d2)>
#map3 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map4 = affine_map<(d0, d1) -> (d0, d1)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<40x8xf32>, tensor<30x8xf32>) -> (tensor<40x5xf32>, tensor<40x5xi64>), sym_name = "main"}> ({
  ^bb0(%arg0: tensor<40x8xf32>, %arg1: tensor<30x8xf32>):
    %0 = "arith.constant"() <{value = 2 : i64}> : () -> i64
    %1 = "arith.constant"() <{value = 0.000000e+00 : f32}> : () -> f32
    %2 = "tensor.expand_shape"(%arg0) <{reassociation = [[0], [1, 2]], static_output_shape = array<i64: 40, 1, 8>}> : (tensor<40x8xf32>) -> tensor<40x1x8xf32>
    %3 = "tensor.expand_shape"(%arg1) <{reassociation = [[0, 1], [2]], static_output_shape = array<i64: 1, 30, 8>}> : (tensor<30x8xf32>) -> tensor<1x30x8xf32>
    %4 = "tensor.empty"() : () -> tensor<40x30x8xf32>
    %5 = "linalg.generic"(%2, %3, %4) <{indexing_maps = [#map, #map1, #map2], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg13: f32, %arg14: f32, %arg15: f32):
      %20 = "arith.subf"(%arg13, %arg14) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%20) : (f32) -> ()
    }) : (tensor<40x1x8xf32>, tensor<1x30x8xf32>, tensor<40x30x8xf32>) -> tensor<40x30x8xf32>
    %6 = "linalg.generic"(%5, %4) <{indexing_maps = [#map2, #map2], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg11: f32, %arg12: f32):
      %19 = "math.fpowi"(%arg11, %0) <{fastmath = #arith.fastmath<none>}> : (f32, i64) -> f32
      "linalg.yield"(%19) : (f32) -> ()
    }) : (tensor<40x30x8xf32>, tensor<40x30x8xf32>) -> tensor<40x30x8xf32>
    %7 = "tensor.empty"() : () -> tensor<40x30xf32>
    %8 = "linalg.fill"(%1, %7) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg9: f32, %arg10: f32):
      "linalg.yield"(%arg9) : (f32) -> ()
    }) : (f32, tensor<40x30xf32>) -> tensor<40x30xf32>
    %9 = "linalg.generic"(%6, %8) <{indexing_maps = [#map2, #map3], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg7: f32, %arg8: f32):
      %18 = "arith.addf"(%arg7, %arg8) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%18) : (f32) -> ()
    }) : (tensor<40x30x8xf32>, tensor<40x30xf32>) -> tensor<40x30xf32>
    %10 = "tensor.empty"() : () -> tensor<40x30xi64>
    %11 = "linalg.generic"(%10) <{indexing_maps = [#map4], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 0, 1>}> ({
    ^bb0(%arg6: i64):
      %16 = "linalg.index"() <{dim = 1 : i64}> : () -> index
      %17 = "arith.index_cast"(%16) : (index) -> i64
      "linalg.yield"(%17) : (i64) -> ()
    }) : (tensor<40x30xi64>) -> tensor<40x30xi64>
    %12:2 = "tm_tensor.sort"(%9, %11) <{dimension = 1 : i64, operandSegmentSizes = array<i32: 0, 2>}> ({
    ^bb0(%arg2: f32, %arg3: f32, %arg4: i64, %arg5: i64):
      %15 = "arith.cmpf"(%arg2, %arg3) <{fastmath = #arith.fastmath<none>, predicate = 5 : i64}> : (f32, f32) -> i1
      "tm_tensor.yield"(%15) : (i1) -> ()
    }) : (tensor<40x30xf32>, tensor<40x30xi64>) -> (tensor<40x30xf32>, tensor<40x30xi64>)
    %13 = "tensor.extract_slice"(%12#0) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 0, 0>, static_sizes = array<i64: 40, 5>, static_strides = array<i64: 1, 1>}> : (tensor<40x30xf32>) -> tensor<40x5xf32>
    %14 = "tensor.extract_slice"(%12#1) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 0, 0>, static_sizes = array<i64: 40, 5>, static_strides = array<i64: 1, 1>}> : (tensor<40x30xi64>) -> tensor<40x5xi64>
    "func.return"(%13, %14) : (tensor<40x5xf32>, tensor<40x5xi64>) -> ()
  }) : () -> ()
}) : () -> ()
