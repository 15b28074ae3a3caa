; A wrong rewrite of ../rewrite/reuses_a_flagged_gep.ll, which `verify --rewritten` must refute.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %u) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %a = zext i32 %t to i64
  %unused = getelementptr nusw i8, ptr addrspace(1) %out, i64 %u
  %addr_.0 = getelementptr i8, ptr addrspace(1) %unused, i64 %a
  store i8 1, ptr addrspace(1) %addr_.0
  ret void
}
