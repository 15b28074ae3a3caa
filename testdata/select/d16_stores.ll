; A store of the high half needs no shift.
; cpu: gfx803 gfx942

define void @half(ptr addrspace(1) %p, i32 %v) {
  %s = lshr i32 %v, 16
  %t = trunc i32 %s to i16
  store i16 %t, ptr addrspace(1) %p
  ret void
}

define void @byte(ptr addrspace(1) %p, i32 %v) {
  %s = ashr i32 %v, 16
  %t = trunc i32 %s to i8
  store i8 %t, ptr addrspace(1) %p
  ret void
}

define void @shift_by_24(ptr addrspace(1) %p, i32 %v) {
  %s = lshr i32 %v, 24
  %t = trunc i32 %s to i8
  store i8 %t, ptr addrspace(1) %p
  ret void
}
