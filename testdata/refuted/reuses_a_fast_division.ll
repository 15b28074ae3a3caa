; A wrong rewrite of ../rewrite/reuses_a_fast_division.ll, which `verify --rewritten` must refute.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %guess, float %d, i64 %k) {
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %t1 = add i32 %t, 41
  %f = uitofp i32 %t1 to float
  %rough = fdiv fast float %f, %d
  %ri = fptoui float %rough to i16
  store i16 %ri, ptr addrspace(1) %guess
  %exact = fdiv float %f, %d
  %ei = fptoui float %exact to i16
  %addr_.0 = shl i64 %k, 2
  %addr_.1 = zext i16 %ri to i32
  %addr_.2 = shl i32 %addr_.1, 2
  %addr_.3 = getelementptr i8, ptr addrspace(1) %out, i64 %addr_.0
  %addr_.4 = zext i32 %addr_.2 to i64
  %addr_.5 = getelementptr i8, ptr addrspace(1) %addr_.3, i64 %addr_.4
  store i32 1, ptr addrspace(1) %addr_.5
  ret void
}
