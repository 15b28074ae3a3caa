; A wrong rewrite of ../miscompiled/first_lane_never_set_it.ll, which `verify --rewritten` must refute.
target triple = "amdgcn-amd-amdhsa"

define amdgpu_kernel void @k(ptr addrspace(1) %out, ptr addrspace(1) %config, float %scale, i32 %n) {
entry:
  %t = call i32 @llvm.amdgcn.workitem.id.x()
  %takes_part = icmp ugt i32 %t, 4
  %addr_.0 = shl i32 %t, 2
  br i1 %takes_part, label %set, label %join
set:
  %first = load i32, ptr addrspace(1) %config
  %real = sitofp i32 %first to float
  %scaled = fmul float %scale, %real
  %whole = fptosi float %scaled to i32
  %addr_.1 = zext i32 %addr_.0 to i64
  %addr_.2 = getelementptr i8, ptr addrspace(1) %out, i64 %addr_.1
  store i32 1, ptr addrspace(1) %addr_.2
  br label %join
join:
  %row = phi i32 [ %whole, %set ], [ undef, %entry ]
  call void @llvm.amdgcn.s.barrier()
  %second = getelementptr inbounds i8, ptr addrspace(1) %config, i64 4
  %last = load i32, ptr addrspace(1) %second
  %least = call i32 @llvm.smin.i32(i32 %row, i32 %last)
  %addr_.3 = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %least)
  %addr_.4 = sext i32 %addr_.3 to i64
  %addr_.5 = shl i64 %addr_.4, 8
  %addr_.6 = getelementptr i8, ptr addrspace(1) %out, i64 %addr_.5
  br label %loop
loop:
  %j = phi i32 [ 0, %join ], [ %next, %latch ]
  br i1 %takes_part, label %add, label %latch
add:
  %addr_.7 = zext i32 %addr_.0 to i64
  %addr_.8 = getelementptr i8, ptr addrspace(1) %addr_.6, i64 %addr_.7
  %old = load i32, ptr addrspace(1) %addr_.8
  %new = add i32 %old, 7
  store i32 %new, ptr addrspace(1) %addr_.8
  br label %latch
latch:
  call void @llvm.amdgcn.s.barrier()
  %next = add i32 %j, 1
  %done = icmp eq i32 %next, %n
  br i1 %done, label %exit, label %loop
exit:
  ret void
}

declare i32 @llvm.amdgcn.readfirstlane.i32(i32)
