; Scratch registers must not be negative before gfx12, nor carry out of bit 1 on gfx11.
; cpu: gfx942 gfx1100 gfx1200

define i32 @nuw(ptr addrspace(5) inreg %b, i32 %i) {
  %m = and i32 %i, 1020
  %a = getelementptr inbounds nuw i8, ptr addrspace(5) %b, i32 %m
  %p = getelementptr inbounds nuw i8, ptr addrspace(5) %a, i32 16
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @low_bits_may_carry(ptr addrspace(5) inreg %b, i32 %i) {
  %m = and i32 %i, 1023
  %a = getelementptr inbounds nuw i8, ptr addrspace(5) %b, i32 %m
  %p = getelementptr inbounds nuw i8, ptr addrspace(5) %a, i32 16
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @base_may_be_negative(ptr addrspace(5) inreg %b, i32 %i) {
  %m = and i32 %i, 1020
  %a = getelementptr nusw i8, ptr addrspace(5) %b, i32 %m
  %p = getelementptr nusw i8, ptr addrspace(5) %a, i32 16
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @no_flags(ptr addrspace(5) %b) {
  %p = getelementptr i8, ptr addrspace(5) %b, i32 16
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @stack() {
  %s = alloca [8 x i32], addrspace(5)
  %p = getelementptr i8, ptr addrspace(5) %s, i32 12
  %v = load volatile i32, ptr addrspace(5) %p
  ret i32 %v
}
