// Searches and k-means in linalg, with no mention of Trigon.

#query = affine_map<(i, j, k) -> (i, k)>
#point = affine_map<(i, j, k) -> (j, k)>
#pair = affine_map<(i, j, k) -> (i, j)>
#all = affine_map<(i, j) -> (i, j)>
#row = affine_map<(i, j) -> (i)>
#column = affine_map<(i, j) -> (j)>
!rows = tensor<?x?xf32>

// Each query's nearest point, and the squared distance to it.
func.func @nearest(%q: !rows, %p: !rows) -> (tensor<?xf32>, tensor<?xi64>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %inf = arith.constant 0x7F800000 : f32
  %first = arith.constant 0 : i64
  %m = tensor.dim %q, %c0 : !rows
  %n = tensor.dim %p, %c0 : !rows
  %pairs = tensor.empty(%m, %n) : !rows
  %zeros = linalg.fill ins(%zero : f32) outs(%pairs : !rows) -> !rows
  %d = linalg.generic {indexing_maps = [#query, #point, #pair], iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%q, %p : !rows, !rows) outs(%zeros : !rows) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %gap = arith.subf %x, %y : f32
    %square = arith.mulf %gap, %gap : f32
    %next = arith.addf %sum, %square : f32
    linalg.yield %next : f32
  } -> !rows
  %values = tensor.empty(%m) : tensor<?xf32>
  %indices = tensor.empty(%m) : tensor<?xi64>
  %worst = linalg.fill ins(%inf : f32) outs(%values : tensor<?xf32>) -> tensor<?xf32>
  %firsts = linalg.fill ins(%first : i64) outs(%indices : tensor<?xi64>) -> tensor<?xi64>
  %best:2 = linalg.generic {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%d : !rows) outs(%worst, %firsts : tensor<?xf32>, tensor<?xi64>) {
  ^bb0(%x: f32, %value: f32, %index: i64):
    %j = linalg.index 1 : index
    %own = arith.index_cast %j : index to i64
    %wins = arith.cmpf olt, %x, %value : f32
    %v = arith.select %wins, %x, %value : f32
    %i = arith.select %wins, %own, %index : i64
    linalg.yield %v, %i : f32, i64
  } -> (tensor<?xf32>, tensor<?xi64>)
  return %best#0, %best#1 : tensor<?xf32>, tensor<?xi64>
}

// The same, by norms and a matrix product.
func.func @nearest_expanded(%q: !rows, %p: !rows) -> (tensor<?xf32>, tensor<?xi64>) {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %two = arith.constant 2.0 : f32
  %inf = arith.constant 0x7F800000 : f32
  %first = arith.constant 0 : i64
  %m = tensor.dim %q, %c0 : !rows
  %n = tensor.dim %p, %c0 : !rows
  %values = tensor.empty(%m) : tensor<?xf32>
  %ofPoints = tensor.empty(%n) : tensor<?xf32>
  %qZeros = linalg.fill ins(%zero : f32) outs(%values : tensor<?xf32>) -> tensor<?xf32>
  %pZeros = linalg.fill ins(%zero : f32) outs(%ofPoints : tensor<?xf32>) -> tensor<?xf32>
  %qq = linalg.reduce ins(%q : !rows) outs(%qZeros : tensor<?xf32>) dimensions = [1] (%x: f32, %sum: f32) {
    %square = arith.mulf %x, %x : f32
    %next = arith.addf %sum, %square : f32
    linalg.yield %next : f32
  }
  %pp = linalg.reduce ins(%p : !rows) outs(%pZeros : tensor<?xf32>) dimensions = [1] (%x: f32, %sum: f32) {
    %square = arith.mulf %x, %x : f32
    %next = arith.addf %sum, %square : f32
    linalg.yield %next : f32
  }
  %pairs = tensor.empty(%m, %n) : !rows
  %zeros = linalg.fill ins(%zero : f32) outs(%pairs : !rows) -> !rows
  %qp = linalg.matmul indexing_maps = [#query, #point, #pair] ins(%q, %p : !rows, !rows) outs(%zeros : !rows) -> !rows
  %d = linalg.generic {indexing_maps = [#row, #column, #all, #all], iterator_types = ["parallel", "parallel"]}
      ins(%qq, %pp, %qp : tensor<?xf32>, tensor<?xf32>, !rows) outs(%pairs : !rows) {
  ^bb0(%a: f32, %b: f32, %product: f32, %unused: f32):
    %norms = arith.addf %a, %b : f32
    %twice = arith.mulf %product, %two : f32
    %square = arith.subf %norms, %twice : f32
    linalg.yield %square : f32
  } -> !rows
  %indices = tensor.empty(%m) : tensor<?xi64>
  %worst = linalg.fill ins(%inf : f32) outs(%values : tensor<?xf32>) -> tensor<?xf32>
  %firsts = linalg.fill ins(%first : i64) outs(%indices : tensor<?xi64>) -> tensor<?xi64>
  %best:2 = linalg.generic {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
      ins(%d : !rows) outs(%worst, %firsts : tensor<?xf32>, tensor<?xi64>) {
  ^bb0(%x: f32, %value: f32, %index: i64):
    %j = linalg.index 1 : index
    %own = arith.index_cast %j : index to i64
    %keeps = arith.cmpf oge, %x, %value : f32
    %v = arith.minnumf %x, %value : f32
    %i = arith.select %keeps, %index, %own : i64
    linalg.yield %v, %i : f32, i64
  } -> (tensor<?xf32>, tensor<?xi64>)
  return %best#0, %best#1 : tensor<?xf32>, tensor<?xi64>
}

// Lloyd's algorithm. A centre with no points stays.
func.func @kmeans(%x: !rows, %start: !rows, %steps: index) -> !rows {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %one = arith.constant 1.0 : f32
  %inf = arith.constant 0x7F800000 : f32
  %first = arith.constant 0 : i64
  %n = tensor.dim %x, %c0 : !rows
  %k = tensor.dim %start, %c0 : !rows
  %width = tensor.dim %start, %c1 : !rows
  %last = scf.for %step = %c0 to %steps step %c1 iter_args(%centers = %start) -> !rows {
    %pairs = tensor.empty(%n, %k) : !rows
    %zeros = linalg.fill ins(%zero : f32) outs(%pairs : !rows) -> !rows
    %d = linalg.generic {indexing_maps = [#query, #point, #pair], iterator_types = ["parallel", "parallel", "reduction"]}
        ins(%x, %centers : !rows, !rows) outs(%zeros : !rows) {
    ^bb0(%a: f32, %b: f32, %sum: f32):
      %gap = arith.subf %a, %b : f32
      %square = arith.mulf %gap, %gap : f32
      %next = arith.addf %sum, %square : f32
      linalg.yield %next : f32
    } -> !rows
    %values = tensor.empty(%n) : tensor<?xf32>
    %indices = tensor.empty(%n) : tensor<?xi64>
    %worst = linalg.fill ins(%inf : f32) outs(%values : tensor<?xf32>) -> tensor<?xf32>
    %firsts = linalg.fill ins(%first : i64) outs(%indices : tensor<?xi64>) -> tensor<?xi64>
    %best:2 = linalg.generic {indexing_maps = [#all, #row, #row], iterator_types = ["parallel", "reduction"]}
        ins(%d : !rows) outs(%worst, %firsts : tensor<?xf32>, tensor<?xi64>) {
    ^bb0(%a: f32, %value: f32, %index: i64):
      %j = linalg.index 1 : index
      %own = arith.index_cast %j : index to i64
      %wins = arith.cmpf olt, %a, %value : f32
      %v = arith.select %wins, %a, %value : f32
      %i = arith.select %wins, %own, %index : i64
      linalg.yield %v, %i : f32, i64
    } -> (tensor<?xf32>, tensor<?xi64>)
    %members = linalg.generic {indexing_maps = [#row, #all], iterator_types = ["parallel", "parallel"]}
        ins(%best#1 : tensor<?xi64>) outs(%pairs : !rows) {
    ^bb0(%label: i64, %unused: f32):
      %j = linalg.index 1 : index
      %own = arith.index_cast %j : index to i64
      %belongs = arith.cmpi eq, %label, %own : i64
      %weight = arith.uitofp %belongs : i1 to f32
      linalg.yield %weight : f32
    } -> !rows
    %shape = tensor.empty(%k, %width) : !rows
    %none = linalg.fill ins(%zero : f32) outs(%shape : !rows) -> !rows
    %sums = linalg.matmul indexing_maps = [affine_map<(j, k, i) -> (i, j)>, affine_map<(j, k, i) -> (i, k)>, #pair]
        ins(%members, %x : !rows, !rows) outs(%none : !rows) -> !rows
    %groups = tensor.empty(%k) : tensor<?xf32>
    %nobody = linalg.fill ins(%zero : f32) outs(%groups : tensor<?xf32>) -> tensor<?xf32>
    %counts = linalg.reduce { arith.addf } ins(%members : !rows) outs(%nobody : tensor<?xf32>) dimensions = [0]
    %means = linalg.generic {indexing_maps = [#all, #row, #all], iterator_types = ["parallel", "parallel"]}
        ins(%sums, %counts : !rows, tensor<?xf32>) outs(%centers : !rows) {
    ^bb0(%sum: f32, %count: f32, %old: f32):
      %mean = arith.divf %sum, %count : f32
      %isEmpty = arith.cmpf olt, %count, %one : f32
      %next = arith.select %isEmpty, %old, %mean : f32
      linalg.yield %next : f32
    } -> !rows
    scf.yield %means : !rows
  }
  return %last : !rows
}
