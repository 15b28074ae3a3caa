; The offset and the cache policy belong to the intrinsic.
; cpu: gfx950

define void @dword(ptr addrspace(1) %b, ptr addrspace(3) inreg %lds) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 32, i32 1)
  ret void
}

define void @dword_uniform(ptr addrspace(1) inreg %b, ptr addrspace(3) inreg %lds) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  call void @llvm.amdgcn.global.load.lds(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 4, i32 32, i32 1)
  ret void
}

define void @four_dwords(ptr addrspace(1) %b, ptr addrspace(3) inreg %lds) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  call void @llvm.amdgcn.load.to.lds.p1(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 16, i32 0, i32 0)
  ret void
}

define void @four_dwords_uniform(ptr addrspace(1) inreg %b, ptr addrspace(3) inreg %lds) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  call void @llvm.amdgcn.load.to.lds.p1(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 16, i32 0, i32 0)
  ret void
}
