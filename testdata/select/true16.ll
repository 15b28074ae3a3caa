; With true16, a 16-bit value has half a register.
; cpu: gfx1100 gfx1100:-real-true16 gfx1200:+real-true16

define half @load_half(ptr addrspace(1) %p) {
  %v = load half, ptr addrspace(1) %p, align 16
  ret half %v
}

define i8 @load_byte(ptr %p) {
  %v = load i8, ptr %p, align 16
  ret i8 %v
}

define void @store_half(ptr addrspace(5) %p, i16 %v) {
  store i16 %v, ptr addrspace(5) %p, align 16
  ret void
}

define i8 @atomic_byte(ptr addrspace(1) %p) {
  %v = load atomic i8, ptr addrspace(1) %p monotonic, align 1
  ret i8 %v
}
