; A wrong rewrite of ../miscompiled/undef_input_is_any_value.ll, which `verify --rewritten` must refute.
target triple = "amdgcn-amd-amdhsa"
define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %in, i64 %k) {
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %c = icmp ne i32 %t, 0
  br i1 %c, label %then, label %join
then:
  %addr_.0 = zext i32 %t to i64
  %addr_.1 = getelementptr i8, ptr addrspace(1) %in, i64 %addr_.0
  %b = load i8, ptr addrspace(1) %addr_.1
  %z = zext i8 %b to i32
  %x = add i32 %z, 4
  br label %join
join:
  %i = phi i32 [ undef, %entry ], [ %x, %then ]
  %m = call i32 @llvm.umin.i32(i32 %i, i32 10)
  %s = sub i32 %m, 4
  %j = ashr i32 %s, 1
  %addr_.2 = shl i64 %k, 2
  %addr_.3 = shl i32 %j, 2
  %addr_.4 = getelementptr i8, ptr addrspace(1) %out, i64 %addr_.2
  %addr_.5 = zext i32 %addr_.3 to i64
  %addr_.6 = getelementptr i8, ptr addrspace(1) %addr_.4, i64 %addr_.5
  store i32 1, ptr addrspace(1) %addr_.6
  ret void
}
