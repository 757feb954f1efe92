declare void @addQuads(ptr, ptr, ptr)

define <16 x i32> @emulated(<16 x i32> %sums, <64 x i8> %left, <64 x i8> %right) noinline {
  %s = alloca <16 x i32>
  %l = alloca <64 x i8>
  %r = alloca <64 x i8>
  store <16 x i32> %sums, ptr %s
  store <64 x i8> %left, ptr %l
  store <64 x i8> %right, ptr %r
  call void @addQuads(ptr %s, ptr %l, ptr %r)
  %result = load <16 x i32>, ptr %s
  ret <16 x i32> %result
}
