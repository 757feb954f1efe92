#map = affine_map<(d0, d1, d2) -> (d0, d2)>
#map1 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map3 = affine_map<(d0, d1) -> (d0, d1)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<40x8xf32>, tensor<30x8xf32>) -> (tensor<40x5xf32>, tensor<40x5xi64>), sym_name = "main"}> ({
  ^bb0(%arg0: tensor<40x8xf32>, %arg1: tensor<30x8xf32>):
    %0 = "arith.constant"() <{value = 0.000000e+00 : f32}> : () -> f32
    %1 = "tensor.empty"() : () -> tensor<8x30xf32>
    %2 = "linalg.transpose"(%arg1, %1) <{permutation = array<i64: 1, 0>}> ({
    ^bb0(%arg12: f32, %arg13: f32):
      "linalg.yield"(%arg12) : (f32) -> ()
    }) : (tensor<30x8xf32>, tensor<8x30xf32>) -> tensor<8x30xf32>
    %3 = "tensor.empty"() : () -> tensor<40x30xf32>
    %4 = "linalg.fill"(%0, %3) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg10: f32, %arg11: f32):
      "linalg.yield"(%arg10) : (f32) -> ()
    }) : (f32, tensor<40x30xf32>) -> tensor<40x30xf32>
    %5 = "linalg.matmul"(%arg0, %2, %4) <{indexing_maps = [#map, #map1, #map2], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg7: f32, %arg8: f32, %arg9: f32):
      %14 = "arith.mulf"(%arg7, %arg8) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %15 = "arith.addf"(%arg9, %14) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%15) : (f32) -> ()
    }) : (tensor<40x8xf32>, tensor<8x30xf32>, tensor<40x30xf32>) -> tensor<40x30xf32>
    %6 = "tensor.empty"() : () -> tensor<40x30xi64>
    %7 = "linalg.generic"(%6) <{indexing_maps = [#map3], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 0, 1>}> ({
    ^bb0(%arg6: i64):
      %12 = "linalg.index"() <{dim = 1 : i64}> : () -> index
      %13 = "arith.index_cast"(%12) : (index) -> i64
      "linalg.yield"(%13) : (i64) -> ()
    }) : (tensor<40x30xi64>) -> tensor<40x30xi64>
    %8:2 = "tm_tensor.sort"(%5, %7) <{dimension = 1 : i64, operandSegmentSizes = array<i32: 0, 2>}> ({
    ^bb0(%arg2: f32, %arg3: f32, %arg4: i64, %arg5: i64):
      %11 = "arith.cmpf"(%arg2, %arg3) <{fastmath = #arith.fastmath<none>, predicate = 3 : i64}> : (f32, f32) -> i1
      "tm_tensor.yield"(%11) : (i1) -> ()
    }) : (tensor<40x30xf32>, tensor<40x30xi64>) -> (tensor<40x30xf32>, tensor<40x30xi64>)
    %9 = "tensor.extract_slice"(%8#0) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 0, 0>, static_sizes = array<i64: 40, 5>, static_strides = array<i64: 1, 1>}> : (tensor<40x30xf32>) -> tensor<40x5xf32>
    %10 = "tensor.extract_slice"(%8#1) <{operandSegmentSizes = array<i32: 1, 0, 0, 0>, static_offsets = array<i64: 0, 0>, static_sizes = array<i64: 40, 5>, static_strides = array<i64: 1, 1>}> : (tensor<40x30xi64>) -> tensor<40x5xi64>
    "func.return"(%9, %10) : (tensor<40x5xf32>, tensor<40x5xi64>) -> ()
  }) : () -> ()
}) : () -> ()
