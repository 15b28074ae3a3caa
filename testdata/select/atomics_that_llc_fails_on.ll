; Each of these is valid.
; cpu: gfx700 gfx1100 gfx1250
; differs: LLVM 22 aborts, or selects an instruction that the processor lacks

define i32 @flat_usub_sat(ptr %p, i32 %v) {
  %r = atomicrmw usub_sat ptr %p, i32 %v monotonic, !amdgpu.no.fine.grained.memory !0
  ret i32 %r
}

define double @global_fmin_f64(ptr addrspace(1) %p, double %v) {
  %r = atomicrmw fmin ptr addrspace(1) %p, double %v monotonic, !amdgpu.no.fine.grained.memory !0
  ret double %r
}

define i32 @private_nand(ptr addrspace(5) %p, i32 %v) {
  %r = atomicrmw nand ptr addrspace(5) %p, i32 %v monotonic
  ret i32 %r
}

define <2 x half> @vector(ptr addrspace(1) %p) {
  %v = load atomic <2 x half>, ptr addrspace(1) %p monotonic, align 4
  ret <2 x half> %v
}

!0 = !{}
