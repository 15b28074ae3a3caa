; The three functions that docs/guide.md asks about.
target triple = "amdgcn-amd-amdhsa"

; out[lane] = table[index[lane]]
define amdgpu_kernel void @gather(ptr addrspace(1) %table, ptr addrspace(1) %index, ptr addrspace(1) %out) {
  %lane = call i32 @llvm.amdgcn.workitem.id.x()
  %lane64 = zext i32 %lane to i64
  %pi = getelementptr inbounds i32, ptr addrspace(1) %index, i64 %lane64
  %i = load i32, ptr addrspace(1) %pi
  %i64 = zext i32 %i to i64
  %p = getelementptr inbounds float, ptr addrspace(1) %table, i64 %i64
  %v = load float, ptr addrspace(1) %p
  %po = getelementptr inbounds float, ptr addrspace(1) %out, i64 %lane64
  store float %v, ptr addrspace(1) %po
  ret void
}

; row[1024]
define float @far(ptr addrspace(1) %row) {
  %p = getelementptr inbounds float, ptr addrspace(1) %row, i64 1024
  %v = load float, ptr addrspace(1) %p
  ret float %v
}

; atomically, *sum += x
define void @accumulate(ptr addrspace(1) inreg %sum, float %x) {
  %old = atomicrmw fadd ptr addrspace(1) %sum, float %x monotonic
  ret void
}

declare i32 @llvm.amdgcn.workitem.id.x()
