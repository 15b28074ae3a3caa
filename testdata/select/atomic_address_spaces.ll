; Private memory has no atomics, and a flat address may be private.
; cpu: gfx90a:+enable-flat-scratch gfx942 gfx1250

define i32 @private(ptr addrspace(5) %p, i32 %v) {
  %r = atomicrmw add ptr addrspace(5) %p, i32 %v monotonic
  ret i32 %r
}

define i64 @flat_64(ptr %p, i64 %v) {
  %r = atomicrmw add ptr %p, i64 %v monotonic
  ret i64 %r
}

define i64 @flat_64_not_private(ptr %p, i64 %v) {
  %r = atomicrmw add ptr %p, i64 %v monotonic, !noalias.addrspace !1
  ret i64 %r
}

define float @flat_fadd_f32(ptr %p, float %v) {
  %r = atomicrmw fadd ptr %p, float %v monotonic, !amdgpu.no.fine.grained.memory !0, !amdgpu.ignore.denormal.mode !0
  ret float %r
}

define double @flat_fadd_f64(ptr %p, double %v) {
  %r = atomicrmw fadd ptr %p, double %v monotonic, !amdgpu.no.fine.grained.memory !0
  ret double %r
}

!0 = !{}
!1 = !{i32 5, i32 6}
