; Bytes are cut from a whole register, and stored from the values that they were made of.
; cpu: gfx942 gfx1100

define float @pair(ptr addrspace(1) %p) {
  %v = load <2 x i8>, ptr addrspace(1) %p, align 1
  %a = extractelement <2 x i8> %v, i32 0
  %b = extractelement <2 x i8> %v, i32 1
  %x = uitofp i8 %a to float
  %y = uitofp i8 %b to float
  %r = fadd float %x, %y
  ret float %r
}

define void @triple(ptr addrspace(1) %p, i8 %a, i8 %b, i8 %c) {
  %x = insertelement <3 x i8> poison, i8 %a, i32 0
  %y = insertelement <3 x i8> %x, i8 %b, i32 1
  %v = insertelement <3 x i8> %y, i8 %c, i32 2
  store <3 x i8> %v, ptr addrspace(1) %p, align 1
  ret void
}

define i8 @clamped(ptr addrspace(1) %p) {
  %v = load i8, ptr addrspace(1) %p
  %r = call i8 @llvm.smax.i8(i8 %v, i8 1)
  ret i8 %r
}
