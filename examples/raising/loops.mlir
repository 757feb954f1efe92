// Searches and k-means as a C front end emits them, with no mention of Trigon.

// for (i < m) {
//   for (j < n) { dist[j] = 0; for (c < d) dist[j] += square(q[i][c] - p[j][c]); }
//   for (r < k) {
//     best = FLT_MAX; at = -1;
//     for (j < n) if (dist[j] < best) { best = dist[j]; at = j; }
//     values[i][r] = best; indices[i][r] = at; dist[at] = FLT_MAX;
//   }
// }
func.func @knn(%q: memref<?x?xf32>, %p: memref<?x?xf32>, %values: memref<?x?xf32> {llvm.noalias},
               %indices: memref<?x?xi32> {llvm.noalias}) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %most = arith.constant 3.40282347E+38 : f32
  %none = arith.constant -1 : i32
  %m = memref.dim %q, %c0 : memref<?x?xf32>
  %d = memref.dim %q, %c1 : memref<?x?xf32>
  %n = memref.dim %p, %c0 : memref<?x?xf32>
  %k = memref.dim %values, %c1 : memref<?x?xf32>
  %dist = memref.alloc(%n) : memref<?xf32>
  affine.for %i = 0 to %m {
    affine.for %j = 0 to %n {
      affine.store %zero, %dist[%j] : memref<?xf32>
      affine.for %c = 0 to %d {
        %x = affine.load %q[%i, %c] : memref<?x?xf32>
        %y = affine.load %p[%j, %c] : memref<?x?xf32>
        %gap = arith.subf %x, %y : f32
        %square = arith.mulf %gap, %gap : f32
        %sum = affine.load %dist[%j] : memref<?xf32>
        %next = arith.addf %sum, %square : f32
        affine.store %next, %dist[%j] : memref<?xf32>
      }
    }
    affine.for %r = 0 to %k {
      %found:2 = affine.for %j = 0 to %n iter_args(%at = %none, %best = %most) -> (i32, f32) {
        %own = arith.index_cast %j : index to i32
        %x = affine.load %dist[%j] : memref<?xf32>
        %wins = arith.cmpf olt, %x, %best : f32
        %next:2 = scf.if %wins -> (i32, f32) {
          %again = affine.load %dist[%j] : memref<?xf32>
          scf.yield %own, %again : i32, f32
        } else {
          scf.yield %at, %best : i32, f32
        }
        affine.yield %next#0, %next#1 : i32, f32
      }
      affine.store %found#1, %values[%i, %r] : memref<?x?xf32>
      affine.store %found#0, %indices[%i, %r] : memref<?x?xi32>
      %at = arith.index_cast %found#0 : i32 to index
      memref.store %most, %dist[%at] : memref<?xf32>
    }
  }
  memref.dealloc %dist : memref<?xf32>
  return
}

// The row of greatest inner product, on flat arrays, with `int` counters and each
// variable in memory.
func.func @most_similar(%q: memref<?xf32>, %p: memref<?xf32>, %out: memref<?xi32> {llvm.noalias},
                        %m: i32, %n: i32, %d: i32) {
  %c0 = arith.constant 0 : i32
  %c1 = arith.constant 1 : i32
  %zero = arith.constant 0.0 : f32
  %least = arith.constant -1.0e30 : f32
  %sum = memref.alloca() : memref<f32>
  %best = memref.alloca() : memref<f32>
  scf.for %i = %c0 to %m step %c1 : i32 {
    %row = arith.index_cast %i : i32 to index
    memref.store %least, %best[] : memref<f32>
    memref.store %c0, %out[%row] : memref<?xi32>
    scf.for %j = %c0 to %n step %c1 : i32 {
      memref.store %zero, %sum[] : memref<f32>
      scf.for %c = %c0 to %d step %c1 : i32 {
        %0 = arith.muli %i, %d : i32
        %1 = arith.addi %0, %c : i32
        %2 = arith.index_cast %1 : i32 to index
        %x = memref.load %q[%2] : memref<?xf32>
        %3 = arith.muli %j, %d : i32
        %4 = arith.addi %3, %c : i32
        %5 = arith.index_cast %4 : i32 to index
        %y = memref.load %p[%5] : memref<?xf32>
        %product = arith.mulf %x, %y : f32
        %before = memref.load %sum[] : memref<f32>
        %after = arith.addf %before, %product : f32
        memref.store %after, %sum[] : memref<f32>
      }
      %own = memref.load %sum[] : memref<f32>
      %held = memref.load %best[] : memref<f32>
      %wins = arith.cmpf ogt, %own, %held : f32
      scf.if %wins {
        memref.store %own, %best[] : memref<f32>
        memref.store %j, %out[%row] : memref<?xi32>
      }
    }
  }
  return
}

// Lloyd's algorithm, in place. It gives the changes of label in its last step.
func.func @kmeans(%x: memref<?x?xf32>, %centers: memref<?x?xf32> {llvm.noalias},
                  %labels: memref<?xi32> {llvm.noalias}, %steps: index) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %none = arith.constant 0 : i32
  %one = arith.constant 1 : i32
  %zero = arith.constant 0.0 : f32
  %inf = arith.constant 0x7F800000 : f32
  %n = memref.dim %x, %c0 : memref<?x?xf32>
  %d = memref.dim %x, %c1 : memref<?x?xf32>
  %k = memref.dim %centers, %c0 : memref<?x?xf32>
  %sums = memref.alloc(%k, %d) : memref<?x?xf32>
  %counts = memref.alloc(%k) : memref<?xi32>
  %last = scf.for %step = %c0 to %steps step %c1 iter_args(%unused = %none) -> i32 {
    scf.for %j = %c0 to %k step %c1 {
      memref.store %none, %counts[%j] : memref<?xi32>
      scf.for %c = %c0 to %d step %c1 {
        memref.store %zero, %sums[%j, %c] : memref<?x?xf32>
      }
    }
    %changes = scf.for %i = %c0 to %n step %c1 iter_args(%changed = %none) -> i32 {
      %found:2 = scf.for %j = %c0 to %k step %c1 iter_args(%best = %inf, %at = %none) -> (f32, i32) {
        %distance = scf.for %c = %c0 to %d step %c1 iter_args(%sum = %zero) -> f32 {
          %a = memref.load %x[%i, %c] : memref<?x?xf32>
          %b = memref.load %centers[%j, %c] : memref<?x?xf32>
          %gap = arith.subf %a, %b : f32
          %square = arith.mulf %gap, %gap : f32
          %next = arith.addf %sum, %square : f32
          scf.yield %next : f32
        }
        %own = arith.index_cast %j : index to i32
        %wins = arith.cmpf olt, %distance, %best : f32
        %value = arith.select %wins, %distance, %best : f32
        %index = arith.select %wins, %own, %at : i32
        scf.yield %value, %index : f32, i32
      }
      %old = memref.load %labels[%i] : memref<?xi32>
      %differs = arith.cmpi ne, %old, %found#1 : i32
      %total = scf.if %differs -> i32 {
        %more = arith.addi %changed, %one : i32
        scf.yield %more : i32
      } else {
        scf.yield %changed : i32
      }
      memref.store %found#1, %labels[%i] : memref<?xi32>
      %label = arith.index_cast %found#1 : i32 to index
      %count = memref.load %counts[%label] : memref<?xi32>
      %next = arith.addi %count, %one : i32
      memref.store %next, %counts[%label] : memref<?xi32>
      scf.for %c = %c0 to %d step %c1 {
        %a = memref.load %x[%i, %c] : memref<?x?xf32>
        %sum = memref.load %sums[%label, %c] : memref<?x?xf32>
        %more = arith.addf %sum, %a : f32
        memref.store %more, %sums[%label, %c] : memref<?x?xf32>
      }
      scf.yield %total : i32
    }
    scf.for %j = %c0 to %k step %c1 {
      %count = memref.load %counts[%j] : memref<?xi32>
      %hasPoints = arith.cmpi sgt, %count, %none : i32
      scf.if %hasPoints {
        %size = arith.sitofp %count : i32 to f32
        scf.for %c = %c0 to %d step %c1 {
          %sum = memref.load %sums[%j, %c] : memref<?x?xf32>
          %mean = arith.divf %sum, %size : f32
          memref.store %mean, %centers[%j, %c] : memref<?x?xf32>
        }
      }
    }
    scf.yield %changes : i32
  }
  memref.dealloc %sums : memref<?x?xf32>
  memref.dealloc %counts : memref<?xi32>
  return %last : i32
}
