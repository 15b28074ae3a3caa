; The last piece of an odd store takes its data from a register that has been written by then.
; cpu: gfx942
; emit: mir

define void @five_bytes(ptr addrspace(1) %p, i40 %v) {
  store i40 %v, ptr addrspace(1) %p
  ret void
}
