; A wrong rewrite of ../miscompiled/flag_of_an_unchosen_arm.ll, which `verify --rewritten` must refute.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, i64 %v, i64 %w) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %a = zext i32 %t to i64
  %u = and i64 %v, 255
  %w8 = and i64 %w, 255
  %both = and i64 %a, %u
  %c = icmp eq i64 %v, 64
  %addr_.0 = select i1 %c, i64 %w8, i64 %w8
  %addr_.1 = shl i32 %t, 2
  %addr_.2 = shl i64 %u, 2
  %addr_.3 = getelementptr i8, ptr addrspace(1) %out, i64 %addr_.2
  %addr_.4 = shl i64 %addr_.0, 2
  %addr_.5 = getelementptr i8, ptr addrspace(1) %addr_.3, i64 %addr_.4
  %addr_.6 = zext i32 %addr_.1 to i64
  %addr_.7 = getelementptr i8, ptr addrspace(1) %addr_.5, i64 %addr_.6
  store i32 1, ptr addrspace(1) %addr_.7
  ret void
}
