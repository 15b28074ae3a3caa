; Scope and metadata decide between an instruction and a loop.
; cpu: gfx90a gfx942 gfx1250

define i32 @add(ptr addrspace(1) %p, i32 %v) {
  %r = atomicrmw add ptr addrspace(1) %p, i32 %v monotonic
  ret i32 %r
}

define void @add_unused(ptr addrspace(1) %p, i32 %v) {
  %r = atomicrmw add ptr addrspace(1) %p, i32 %v monotonic
  ret void
}

define i32 @max_system(ptr addrspace(1) %p, i32 %v) {
  %r = atomicrmw max ptr addrspace(1) %p, i32 %v monotonic
  ret i32 %r
}

define i32 @max_agent(ptr addrspace(1) %p, i32 %v) {
  %r = atomicrmw max ptr addrspace(1) %p, i32 %v syncscope("agent") monotonic
  ret i32 %r
}

define i32 @max_not_remote(ptr addrspace(1) %p, i32 %v) {
  %r = atomicrmw max ptr addrspace(1) %p, i32 %v monotonic, !amdgpu.no.remote.memory !0
  ret i32 %r
}

define double @fadd_not_remote(ptr addrspace(1) %p, double %v) {
  %r = atomicrmw fadd ptr addrspace(1) %p, double %v monotonic, !amdgpu.no.remote.memory !0
  ret double %r
}

define float @fadd_keeps_denormals(ptr addrspace(1) %p, float %v) {
  %r = atomicrmw fadd ptr addrspace(1) %p, float %v monotonic, !amdgpu.no.fine.grained.memory !0
  ret float %r
}

define i32 @nand(ptr addrspace(1) %p, i32 %v) {
  %r = atomicrmw nand ptr addrspace(1) %p, i32 %v monotonic, !amdgpu.no.fine.grained.memory !0
  ret i32 %r
}

!0 = !{}
