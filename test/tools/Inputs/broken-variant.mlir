// One variant holds a cast that no lowering can remove.
func.func @choose(%which: i64) -> i64 {
  %preferred = arith.index_cast %which : i64 to index
  %result = trigon.choice "example" prefer %preferred -> i64
  variant "good" {
    %seven = arith.constant 7 : i64
    trigon.yield %seven : i64
  }
  variant "broken" {
    %nothing = builtin.unrealized_conversion_cast to i64
    trigon.yield %nothing : i64
  }
  return %result : i64
}
