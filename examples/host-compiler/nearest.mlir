// Which of three points is nearest to (5, 7)? `main` gives its index, 1.

func.func @main() -> i64 {
  %query = arith.constant dense<[[5.0, 7.0]]> : tensor<1x2xf32>
  %points = arith.constant dense<[[3.0, 4.0], [6.0, 8.0], [0.0, 1.0]]> : tensor<3x2xf32>
  %zeros = arith.constant dense<0.0> : tensor<1x3xf32>
  %worst = arith.constant dense<0x7F800000> : tensor<1xf32>
  %first = arith.constant dense<0> : tensor<1xi64>
  %d = linalg.generic {
    indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (j, k)>, affine_map<(i, j, k) -> (i, j)>],
    iterator_types = ["parallel", "parallel", "reduction"]
  } ins(%query, %points : tensor<1x2xf32>, tensor<3x2xf32>) outs(%zeros : tensor<1x3xf32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %gap = arith.subf %x, %y : f32
    %square = arith.mulf %gap, %gap : f32
    %next = arith.addf %sum, %square : f32
    linalg.yield %next : f32
  } -> tensor<1x3xf32>
  %best:2 = linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>, affine_map<(i, j) -> (i)>],
    iterator_types = ["parallel", "reduction"]
  } ins(%d : tensor<1x3xf32>) outs(%worst, %first : tensor<1xf32>, tensor<1xi64>) {
  ^bb0(%x: f32, %value: f32, %index: i64):
    %j = linalg.index 1 : index
    %own = arith.index_cast %j : index to i64
    %wins = arith.cmpf olt, %x, %value : f32
    %v = arith.select %wins, %x, %value : f32
    %i = arith.select %wins, %own, %index : i64
    linalg.yield %v, %i : f32, i64
  } -> (tensor<1xf32>, tensor<1xi64>)
  %c0 = arith.constant 0 : index
  %nearest = tensor.extract %best#1[%c0] : tensor<1xi64>
  return %nearest : i64
}
