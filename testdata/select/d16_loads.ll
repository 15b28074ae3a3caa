; A load of one half keeps the other, unless SRAM ECC may be on.
; cpu: gfx900 gfx906 gfx906:-sramecc gfx1100

define <2 x i16> @high(ptr addrspace(1) %p, <2 x i16> %old) {
  %h = load i16, ptr addrspace(1) %p
  %r = insertelement <2 x i16> %old, i16 %h, i32 1
  ret <2 x i16> %r
}

define <2 x i16> @low(ptr addrspace(1) %p, <2 x i16> %old) {
  %h = load i16, ptr addrspace(1) %p
  %r = insertelement <2 x i16> %old, i16 %h, i32 0
  ret <2 x i16> %r
}

define <2 x i16> @low_beside_constant(ptr addrspace(1) %p, <2 x i16> %old) {
  %h = load i16, ptr addrspace(1) %p
  %r = insertelement <2 x i16> splat (i16 7), i16 %h, i32 0
  ret <2 x i16> %r
}

define <2 x i16> @signed_byte(ptr addrspace(1) %p, <2 x i16> %old) {
  %l = load i8, ptr addrspace(1) %p
  %h = sext i8 %l to i16
  %r = insertelement <2 x i16> %old, i16 %h, i32 1
  ret <2 x i16> %r
}

define <2 x i16> @volatile_low_first(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %lo = load volatile i16, ptr addrspace(1) %p
  %hi = load volatile i16, ptr addrspace(1) %q
  %a = insertelement <2 x i16> poison, i16 %lo, i32 0
  %r = insertelement <2 x i16> %a, i16 %hi, i32 1
  ret <2 x i16> %r
}

define <2 x i16> @volatile_high_first(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  %hi = load volatile i16, ptr addrspace(1) %p
  %lo = load volatile i16, ptr addrspace(1) %q
  %a = insertelement <2 x i16> poison, i16 %lo, i32 0
  %r = insertelement <2 x i16> %a, i16 %hi, i32 1
  ret <2 x i16> %r
}
