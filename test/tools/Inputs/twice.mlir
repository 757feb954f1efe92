// A function with none of the signature's attributes.
func.func @twice(%x: tensor<?xf32>) -> tensor<?xf32> {
  %c0 = arith.constant 0 : index
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %init = tensor.empty(%n) : tensor<?xf32>
  %result = trigon.map outs(%init : tensor<?xf32>) {
  ^bb0(%i: index):
    %value = tensor.extract %x[%i] : tensor<?xf32>
    %sum = arith.addf %value, %value : f32
    trigon.yield %sum : f32
  }
  return %result : tensor<?xf32>
}
