; Small copies become accesses, the last of which may overlap.
; cpu: gfx942

define void @copy_36(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 4 %p, ptr addrspace(1) align 4 %q, i64 36, i1 false)
  ret void
}

define void @copy_31(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) align 4 %p, ptr addrspace(1) align 4 %q, i64 31, i1 false)
  ret void
}

define void @move_20(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  call void @llvm.memmove.p1.p1.i64(ptr addrspace(1) align 4 %p, ptr addrspace(1) align 4 %q, i64 20, i1 false)
  ret void
}

define void @set_7(ptr addrspace(1) %p, ptr addrspace(1) %q) {
  call void @llvm.memset.p1.i64(ptr addrspace(1) align 1 %p, i8 1, i64 7, i1 false)
  ret void
}
