#map = affine_map<(d0, d1) -> (d0, d1)>
#map1 = affine_map<(d0, d1) -> (d0, 0)>
#map2 = affine_map<(d0, d1, d2) -> (d0, d2)>
#map3 = affine_map<(d0, d1, d2) -> (d2, d1)>
#map4 = affine_map<(d0, d1, d2) -> (d0, d1)>
#map5 = affine_map<(d0, d1) -> (d0)>
"builtin.module"() ({
  "func.func"() <{function_type = (tensor<40x8xf32>, tensor<30x8xf32>) -> tensor<40xi64>, sym_name = "main"}> ({
  ^bb0(%arg0: tensor<40x8xf32>, %arg1: tensor<30x8xf32>):
    %0 = "arith.constant"() <{value = 0 : i64}> : () -> i64
    %1 = "arith.constant"() <{value = 2 : i64}> : () -> i64
    %2 = "arith.constant"() <{value = 0.000000e+00 : f32}> : () -> f32
    %3 = "arith.constant"() <{value = 0x7F800000 : f32}> : () -> f32
    %4 = "arith.constant"() <{value = -2.000000e+00 : f32}> : () -> f32
    %5 = "arith.constant"() <{value = dense<1.000000e+00> : tensor<40x1xf32>}> : () -> tensor<40x1xf32>
    %6 = "arith.constant"() <{value = dense<1.000000e+00> : tensor<30x1xf32>}> : () -> tensor<30x1xf32>
    %7 = "tensor.empty"() : () -> tensor<40x8xf32>
    %8 = "linalg.generic"(%arg0, %7) <{indexing_maps = [#map, #map], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg32: f32, %arg33: f32):
      %46 = "math.fpowi"(%arg32, %1) <{fastmath = #arith.fastmath<none>}> : (f32, i64) -> f32
      "linalg.yield"(%46) : (f32) -> ()
    }) : (tensor<40x8xf32>, tensor<40x8xf32>) -> tensor<40x8xf32>
    %9 = "tensor.empty"() : () -> tensor<40x1xf32>
    %10 = "linalg.fill"(%2, %9) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg30: f32, %arg31: f32):
      "linalg.yield"(%arg30) : (f32) -> ()
    }) : (f32, tensor<40x1xf32>) -> tensor<40x1xf32>
    %11 = "linalg.generic"(%8, %10) <{indexing_maps = [#map, #map1], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg28: f32, %arg29: f32):
      %45 = "arith.addf"(%arg28, %arg29) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%45) : (f32) -> ()
    }) : (tensor<40x8xf32>, tensor<40x1xf32>) -> tensor<40x1xf32>
    %12 = "tensor.empty"() : () -> tensor<30x8xf32>
    %13 = "linalg.generic"(%arg1, %12) <{indexing_maps = [#map, #map], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg26: f32, %arg27: f32):
      %44 = "math.fpowi"(%arg26, %1) <{fastmath = #arith.fastmath<none>}> : (f32, i64) -> f32
      "linalg.yield"(%44) : (f32) -> ()
    }) : (tensor<30x8xf32>, tensor<30x8xf32>) -> tensor<30x8xf32>
    %14 = "tensor.empty"() : () -> tensor<30x1xf32>
    %15 = "linalg.fill"(%2, %14) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg24: f32, %arg25: f32):
      "linalg.yield"(%arg24) : (f32) -> ()
    }) : (f32, tensor<30x1xf32>) -> tensor<30x1xf32>
    %16 = "linalg.generic"(%13, %15) <{indexing_maps = [#map, #map1], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg22: f32, %arg23: f32):
      %43 = "arith.addf"(%arg22, %arg23) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%43) : (f32) -> ()
    }) : (tensor<30x8xf32>, tensor<30x1xf32>) -> tensor<30x1xf32>
    %17 = "linalg.generic"(%arg0, %7) <{indexing_maps = [#map, #map], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg20: f32, %arg21: f32):
      %42 = "arith.mulf"(%arg20, %4) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%42) : (f32) -> ()
    }) : (tensor<40x8xf32>, tensor<40x8xf32>) -> tensor<40x8xf32>
    %18 = "tensor.concat"(%17, %11, %5) <{dim = 1 : i64}> : (tensor<40x8xf32>, tensor<40x1xf32>, tensor<40x1xf32>) -> tensor<40x10xf32>
    %19 = "tensor.concat"(%arg1, %6, %16) <{dim = 1 : i64}> : (tensor<30x8xf32>, tensor<30x1xf32>, tensor<30x1xf32>) -> tensor<30x10xf32>
    %20 = "tensor.empty"() : () -> tensor<10x30xf32>
    %21 = "linalg.transpose"(%19, %20) <{permutation = array<i64: 1, 0>}> ({
    ^bb0(%arg18: f32, %arg19: f32):
      "linalg.yield"(%arg18) : (f32) -> ()
    }) : (tensor<30x10xf32>, tensor<10x30xf32>) -> tensor<10x30xf32>
    %22 = "tensor.empty"() : () -> tensor<40x30xf32>
    %23 = "linalg.fill"(%2, %22) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg16: f32, %arg17: f32):
      "linalg.yield"(%arg16) : (f32) -> ()
    }) : (f32, tensor<40x30xf32>) -> tensor<40x30xf32>
    %24 = "linalg.matmul"(%18, %21, %23) <{indexing_maps = [#map2, #map3, #map4], operandSegmentSizes = array<i32: 2, 1>}> ({
    ^bb0(%arg13: f32, %arg14: f32, %arg15: f32):
      %40 = "arith.mulf"(%arg13, %arg14) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %41 = "arith.addf"(%arg15, %40) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      "linalg.yield"(%41) : (f32) -> ()
    }) : (tensor<40x10xf32>, tensor<10x30xf32>, tensor<40x30xf32>) -> tensor<40x30xf32>
    %25 = "linalg.generic"(%24, %22) <{indexing_maps = [#map, #map], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg11: f32, %arg12: f32):
      %38 = "arith.cmpf"(%arg11, %2) <{fastmath = #arith.fastmath<none>, predicate = 11 : i64}> : (f32, f32) -> i1
      %39 = "arith.select"(%38, %2, %arg11) : (i1, f32, f32) -> f32
      "linalg.yield"(%39) : (f32) -> ()
    }) : (tensor<40x30xf32>, tensor<40x30xf32>) -> tensor<40x30xf32>
    %26 = "linalg.generic"(%25, %22) <{indexing_maps = [#map, #map], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<parallel>], operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg9: f32, %arg10: f32):
      %37 = "math.sqrt"(%arg9) <{fastmath = #arith.fastmath<none>}> : (f32) -> f32
      "linalg.yield"(%37) : (f32) -> ()
    }) : (tensor<40x30xf32>, tensor<40x30xf32>) -> tensor<40x30xf32>
    %27 = "tensor.empty"() : () -> tensor<40xi64>
    %28 = "linalg.fill"(%0, %27) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg7: i64, %arg8: i64):
      "linalg.yield"(%arg7) : (i64) -> ()
    }) : (i64, tensor<40xi64>) -> tensor<40xi64>
    %29 = "tensor.empty"() : () -> tensor<40xf32>
    %30 = "linalg.fill"(%3, %29) <{operandSegmentSizes = array<i32: 1, 1>}> ({
    ^bb0(%arg5: f32, %arg6: f32):
      "linalg.yield"(%arg5) : (f32) -> ()
    }) : (f32, tensor<40xf32>) -> tensor<40xf32>
    %31:2 = "linalg.generic"(%26, %30, %28) <{indexing_maps = [#map, #map5, #map5], iterator_types = [#linalg.iterator_type<parallel>, #linalg.iterator_type<reduction>], operandSegmentSizes = array<i32: 1, 2>}> ({
    ^bb0(%arg2: f32, %arg3: f32, %arg4: i64):
      %32 = "linalg.index"() <{dim = 1 : i64}> : () -> index
      %33 = "arith.index_cast"(%32) : (index) -> i64
      %34 = "arith.minimumf"(%arg2, %arg3) <{fastmath = #arith.fastmath<none>}> : (f32, f32) -> f32
      %35 = "arith.cmpf"(%arg2, %arg3) <{fastmath = #arith.fastmath<none>, predicate = 4 : i64}> : (f32, f32) -> i1
      %36 = "arith.select"(%35, %33, %arg4) : (i1, i64, i64) -> i64
      "linalg.yield"(%34, %36) : (f32, i64) -> ()
    }) : (tensor<40x30xf32>, tensor<40xf32>, tensor<40xi64>) -> (tensor<40xf32>, tensor<40xi64>)
    "func.return"(%31#1) : (tensor<40xi64>) -> ()
  }) : () -> ()
}) : () -> ()
