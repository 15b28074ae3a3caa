; Whole functions, with register classes, a tied input, a stack object and a value that must leave a VGPR.
; cpu: gfx942:-sramecc
; emit: mir

define i64 @compare_and_swap(ptr addrspace(1) inreg %b, i32 %i, i64 %old, i64 %new) {
  %x = zext i32 %i to i64
  %p = getelementptr i8, ptr addrspace(1) %b, i64 %x
  %r = cmpxchg ptr addrspace(1) %p, i64 %old, i64 %new syncscope("agent") acquire monotonic
  %v = extractvalue { i64, i1 } %r, 0
  ret i64 %v
}

define <2 x i16> @tied(ptr addrspace(1) %p, <2 x i16> %old) {
  %h = load i16, ptr addrspace(1) %p
  %r = insertelement <2 x i16> %old, i16 %h, i32 1
  ret <2 x i16> %r
}

define void @stack(i32 %v) {
  %s = alloca [2 x i32], addrspace(5)
  store volatile i32 %v, ptr addrspace(5) %s, !nontemporal !0
  ret void
}

define i32 @loaded_base(ptr addrspace(1) inreg %b) {
  %p = load ptr addrspace(1), ptr addrspace(1) %b
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

!0 = !{i32 1}

; A 64-bit constant is one move only where the sign and the zero extension of a literal agree.
define void @wide_constants(ptr %p, i64 %v) {
  %a = add i64 %v, 2147483647
  %b = xor i64 %v, %a
  %c = add i64 %b, 2147483648
  store i64 %c, ptr %p
  ret void
}
