// One variant holds a function that Trigon cannot lower.
func.func @choose(%which: i64) -> i64 {
  %preferred = arith.index_cast %which : i64 to index
  %result = trigon.choice "example" prefer %preferred -> i64
  variant "good" {
    %seven = arith.constant 7 : i64
    trigon.yield %seven : i64
  }
  variant "broken" {
    %real = arith.sitofp %which : i64 to f32
    %erf = math.erf %real : f32
    %rounded = arith.fptosi %erf : f32 to i64
    trigon.yield %rounded : i64
  }
  return %result : i64
}
