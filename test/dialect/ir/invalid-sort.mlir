// RUN: trigon-opt %s --split-input-file --verify-diagnostics

func.func @no_axis(%x: tensor<f32>) {
  // expected-error @+1 {{needs an axis, but the input has rank 0}}
  %0 = trigon.sort values ins(%x : tensor<f32>) outs(%x : tensor<f32>)
  return
}

// -----

func.func @index_type(%x: tensor<4xf32>) {
  // expected-error @+1 {{expects the result to match 'tensor<4xi64>', but got 'tensor<4xf32>'}}
  %0 = trigon.sort indices ins(%x : tensor<4xf32>) outs(%x : tensor<4xf32>)
  return
}

// -----

func.func @radix_with_comparator(%x: tensor<?xf32>, %first: i1) {
  // expected-error @+1 {{cannot use 'radix' with a comparator}}
  %0 = trigon.sort values using radix ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) less {
  ^bb0(%a: f32, %b: f32):
    trigon.yield %first : i1
  }
  return
}

// -----

func.func @comparator_type(%x: tensor<?xf32>, %first: i1) {
  // expected-error @+1 {{expects its comparator to take ('f32', 'f32'), but it takes ('f32')}}
  %0 = trigon.sort values ins(%x : tensor<?xf32>) outs(%x : tensor<?xf32>) less {
  ^bb0(%a: f32):
    trigon.yield %first : i1
  }
  return
}

// -----

func.func @segments_of_a_matrix(%x: tensor<?x?xf32>, %offsets: tensor<?xi64>, %i: tensor<?x?xi64>) {
  // expected-error @+1 {{cuts a flat input into segments, but got 'tensor<?x?xf32>'}}
  %0:2 = trigon.topk largest ins(%x : tensor<?x?xf32>) segments(%offsets : tensor<?xi64>)
      outs(%x, %i : tensor<?x?xf32>, tensor<?x?xi64>)
  return
}

// -----

func.func @segments_type(%x: tensor<?xf32>, %v: tensor<?x?xf32>, %i: tensor<?x?xi64>) {
  // expected-error @+1 {{expects the segments to match 'tensor<?xi64>', but got 'tensor<?xf32>'}}
  %0:2 = trigon.topk largest ins(%x : tensor<?xf32>) segments(%x : tensor<?xf32>)
      outs(%v, %i : tensor<?x?xf32>, tensor<?x?xi64>)
  return
}

// -----

func.func @segments_without_rows(%n: index, %offsets: tensor<?xi64>, %score: i64, %keep: i1) {
  // expected-error @+1 {{has segments, but 0 axes of rows}}
  %0:2 = trigon.sweep largest [] by %n segments(%offsets : tensor<?xi64>)
      outs(%offsets, %offsets : tensor<?xi64>, tensor<?xi64>) {
  ^bb0(%column: index):
    trigon.yield %score, %keep : i64, i1
  }
  return
}

// -----

func.func @method_of_a_sum(%n: index, %total: tensor<f32>, %score: f32, %keep: i1) {
  // expected-error @+1 {{takes segments or a method only to select}}
  %0 = trigon.sweep sum [] by %n using radix outs(%total : tensor<f32>) {
  ^bb0(%column: index):
    trigon.yield %score, %keep : f32, i1
  }
  return
}
