; Where unaligned accesses do not work, pieces have the size of the alignment.
; cpu: gfx803 gfx942 gfx942:-unaligned-access-mode gfx1010

define i64 @global_align_2(ptr addrspace(1) %p) {
  %v = load i64, ptr addrspace(1) %p, align 2
  ret i64 %v
}

define void @flat_align_1(ptr %p, i16 %v) {
  store i16 %v, ptr %p, align 1
  ret void
}

define <4 x i32> @flat_align_8(ptr %p) {
  %v = load <4 x i32>, ptr %p, align 8
  ret <4 x i32> %v
}
