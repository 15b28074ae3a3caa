; Narrow atomics work on the enclosing dword.
; cpu: gfx942

define i8 @and(ptr addrspace(1) %p, i8 %v) {
  %r = atomicrmw and ptr addrspace(1) %p, i8 %v syncscope("agent") monotonic
  ret i8 %r
}

define i16 @min(ptr addrspace(1) %p, i16 %v) {
  %r = atomicrmw min ptr addrspace(1) %p, i16 %v syncscope("agent") monotonic
  ret i16 %r
}

define half @fadd(ptr addrspace(1) %p, half %v) {
  %r = atomicrmw fadd ptr addrspace(1) %p, half %v syncscope("agent") monotonic
  ret half %r
}

define { i8, i1 } @cmpxchg(ptr addrspace(1) %p, i8 %a, i8 %b) {
  %r = cmpxchg ptr addrspace(1) %p, i8 %a, i8 %b monotonic monotonic
  ret { i8, i1 } %r
}
