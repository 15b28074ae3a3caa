; Scalar, LDS and buffer accesses are told apart.
; cpu: gfx900 gfx1200 gfx700:-flat-for-global

define i32 @constant(ptr addrspace(4) inreg %p) {
  %v = load i32, ptr addrspace(4) %p, align 4
  ret i32 %v
}

define i32 @divergent_constant(ptr addrspace(4) %p) {
  %v = load i32, ptr addrspace(4) %p, align 4
  ret i32 %v
}

define i32 @invariant(ptr addrspace(1) inreg %p) {
  %v = load i32, ptr addrspace(1) %p, align 4, !invariant.load !0
  ret i32 %v
}

define i32 @noclobber(ptr addrspace(1) inreg %p) {
  %v = load i32, ptr addrspace(1) %p, align 4, !amdgpu.noclobber !0
  ret i32 %v
}

define i32 @volatile_noclobber(ptr addrspace(1) inreg %p) {
  %v = load volatile i32, ptr addrspace(1) %p, align 4, !amdgpu.noclobber !0
  ret i32 %v
}

define i8 @widened_byte(ptr addrspace(4) inreg %p) {
  %v = load i8, ptr addrspace(4) %p, align 4
  ret i8 %v
}

define i32 @extended_byte(ptr addrspace(4) inreg %p) {
  %v = load i8, ptr addrspace(4) %p
  %x = zext i8 %v to i32
  ret i32 %x
}

define i32 @lds(ptr addrspace(3) %p) {
  %v = load i32, ptr addrspace(3) %p, align 16
  ret i32 %v
}

define i32 @private(ptr addrspace(5) %p) {
  %v = load i32, ptr addrspace(5) %p, align 16
  ret i32 %v
}

!0 = !{}
