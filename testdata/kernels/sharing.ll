source_filename = "sharing.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"
@transpose.tile = internal unnamed_addr addrspace(3) global [16 x [17 x float]] undef, align 4
@reduce.partial = internal unnamed_addr addrspace(3) global [128 x i32] undef, align 4
@histogram.counts = internal addrspace(3) global [16 x i32] undef, align 4
@bitonic_sort.keys = internal unnamed_addr addrspace(3) global [128 x i16] undef, align 2
@generic_atomics.shared = internal addrspace(3) global i32 undef, align 4
define protected amdgpu_kernel void @transpose(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef readonly align 4 captures(none) %in, i32 noundef %width, i32 noundef %height) local_unnamed_addr #0 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %1 = tail call i32 @llvm.amdgcn.workitem.id.y()
  %2 = tail call i32 @llvm.amdgcn.workgroup.id.y()
  %3 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %4 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %5 = getelementptr inbounds nuw i8, ptr addrspace(4) %3, i64 12
  %6 = load <2 x i16>, ptr addrspace(4) %5, align 4, !invariant.load !8
  %7 = zext <2 x i16> %6 to <2 x i32>
  %8 = insertelement <2 x i32> poison, i32 %4, i64 0
  %9 = insertelement <2 x i32> %8, i32 %2, i64 1
  %10 = mul <2 x i32> %9, %7
  %11 = insertelement <2 x i32> poison, i32 %0, i64 0
  %12 = insertelement <2 x i32> %11, i32 %1, i64 1
  %13 = add <2 x i32> %10, %12
  %14 = extractelement <2 x i32> %13, i64 1
  %mul1.i = mul nsw i32 %14, %width
  %15 = extractelement <2 x i32> %13, i64 0
  %add5.i = add nsw i32 %15, %mul1.i
  %idxprom.i = sext i32 %add5.i to i64
  %arrayidx.i = getelementptr inbounds float, ptr addrspace(1) %in, i64 %idxprom.i
  %16 = load float, ptr addrspace(1) %arrayidx.i, align 4, !amdgpu.noclobber !8
  %arrayidx7.i = getelementptr inbounds nuw [17 x float], ptr addrspace(3) @transpose.tile, i32 %1
  %arrayidx9.i = getelementptr inbounds nuw float, ptr addrspace(3) %arrayidx7.i, i32 %0
  store float %16, ptr addrspace(3) %arrayidx9.i, align 4
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %arrayidx11.i = getelementptr inbounds nuw [17 x float], ptr addrspace(3) @transpose.tile, i32 %0
  %arrayidx13.i = getelementptr inbounds nuw float, ptr addrspace(3) %arrayidx11.i, i32 %1
  %17 = load float, ptr addrspace(3) %arrayidx13.i, align 4
  %mul14.i = shl i32 %4, 4
  %add15.i = add i32 %mul14.i, %1
  %mul16.i = mul i32 %height, %add15.i
  %mul17.i = shl i32 %2, 4
  %add18.i = add i32 %mul17.i, %0
  %add19.i = add i32 %add18.i, %mul16.i
  %idxprom20.i = zext i32 %add19.i to i64
  %arrayidx21.i = getelementptr inbounds nuw float, ptr addrspace(1) %out, i64 %idxprom20.i
  store float %17, ptr addrspace(1) %arrayidx21.i, align 4
  ret void
}
define protected amdgpu_kernel void @reduce(ptr addrspace(1) noundef align 4 captures(none) %total, ptr addrspace(1) noundef readonly align 4 captures(none) %in, i32 noundef %n) local_unnamed_addr #1 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %1 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %2 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 12
  %3 = load i16, ptr addrspace(4) %2, align 4, !range !9, !invariant.load !8, !noundef !8
  %conv.i = zext nneg i16 %3 to i32
  %mul.i = mul i32 %0, %conv.i
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add.i = add i32 %mul.i, %4
  %cmp.i = icmp slt i32 %add.i, %n
  br i1 %cmp.i, label %cond.true.i, label %cond.end.i
cond.true.i:
  %idxprom.i = sext i32 %add.i to i64
  %arrayidx.i = getelementptr inbounds i32, ptr addrspace(1) %in, i64 %idxprom.i
  %5 = load i32, ptr addrspace(1) %arrayidx.i, align 4, !amdgpu.noclobber !8
  br label %cond.end.i
cond.end.i:
  %cond.i = phi i32 [ %5, %cond.true.i ], [ 0, %entry ]
  %arrayidx3.i = getelementptr inbounds nuw i32, ptr addrspace(3) @reduce.partial, i32 %4
  store i32 %cond.i, ptr addrspace(3) %arrayidx3.i, align 4
  br label %for.body.i
for.cond.cleanup.i:
  %cmp14.i = icmp eq i32 %4, 0
  br i1 %cmp14.i, label %if.then16.i, label %__clang_ocl_kern_imp_reduce.exit
for.body.i:
  %stride.0.i1 = phi i32 [ 64, %cond.end.i ], [ %div26.i, %for.inc.i ]
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %cmp6.i = icmp samesign ult i32 %4, %stride.0.i1
  br i1 %cmp6.i, label %if.then.i, label %for.inc.i
if.then.i:
  %arrayidx10.i = getelementptr inbounds nuw i32, ptr addrspace(3) %arrayidx3.i, i32 %stride.0.i1
  %6 = load i32, ptr addrspace(3) %arrayidx10.i, align 4
  %7 = load i32, ptr addrspace(3) %arrayidx3.i, align 4
  %add13.i = add nsw i32 %7, %6
  store i32 %add13.i, ptr addrspace(3) %arrayidx3.i, align 4
  br label %for.inc.i
for.inc.i:
  %div26.i = lshr i32 %stride.0.i1, 1
  %cmp4.not.i = icmp eq i32 %div26.i, 0
  br i1 %cmp4.not.i, label %for.cond.cleanup.i, label %for.body.i
if.then16.i:
  %8 = load i32, ptr addrspace(3) @reduce.partial, align 4
  %9 = atomicrmw add ptr addrspace(1) %total, i32 %8 syncscope("agent") monotonic, align 4, !amdgpu.no.fine.grained.memory !8, !amdgpu.no.remote.memory !8
  br label %__clang_ocl_kern_imp_reduce.exit
__clang_ocl_kern_imp_reduce.exit:
  ret void
}
define protected amdgpu_kernel void @histogram(ptr addrspace(1) noundef align 4 captures(none) %bins, ptr addrspace(1) noundef readonly align 1 captures(none) %in, i32 noundef %n) local_unnamed_addr #2 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %cmp.i = icmp samesign ult i32 %0, 16
  br i1 %cmp.i, label %if.then.i, label %if.end.i
if.then.i:
  %arrayidx.i = getelementptr inbounds nuw i32, ptr addrspace(3) @histogram.counts, i32 %0
  store i32 0, ptr addrspace(3) %arrayidx.i, align 4
  br label %if.end.i
if.end.i:
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %1 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %2 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %3 = getelementptr inbounds nuw i8, ptr addrspace(4) %2, i64 12
  %4 = load i16, ptr addrspace(4) %3, align 4, !range !9, !invariant.load !8, !noundef !8
  %conv.i = zext nneg i16 %4 to i32
  %mul.i = mul i32 %1, %conv.i
  %add.i = add i32 %mul.i, %0
  %cmp1.i1 = icmp slt i32 %add.i, %n
  br i1 %cmp1.i1, label %for.body.i.lr.ph, label %for.cond.cleanup.i
for.body.i.lr.ph:
  %5 = tail call align 4 dereferenceable(64) ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %6 = getelementptr inbounds nuw i8, ptr addrspace(4) %5, i64 12
  %7 = load i32, ptr addrspace(4) %6, align 4, !range !10, !invariant.load !8
  br label %for.body.i
for.cond.cleanup.i:
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  br i1 %cmp.i, label %if.then11.i, label %__clang_ocl_kern_imp_histogram.exit
for.body.i:
  %i.0.i2 = phi i32 [ %add.i, %for.body.i.lr.ph ], [ %add8.i, %for.body.i ]
  %idxprom3.i = sext i32 %i.0.i2 to i64
  %arrayidx4.i = getelementptr inbounds i8, ptr addrspace(1) %in, i64 %idxprom3.i
  %8 = load i8, ptr addrspace(1) %arrayidx4.i, align 1, !amdgpu.noclobber !8
  %9 = lshr i8 %8, 4
  %10 = zext nneg i8 %9 to i32
  %arrayidx7.i = getelementptr inbounds nuw i32, ptr addrspace(3) @histogram.counts, i32 %10
  %11 = atomicrmw add ptr addrspace(3) %arrayidx7.i, i32 1 syncscope("workgroup") monotonic, align 4, !amdgpu.no.fine.grained.memory !8, !amdgpu.no.remote.memory !8
  %add8.i = add i32 %7, %i.0.i2
  %cmp1.i = icmp slt i32 %add8.i, %n
  br i1 %cmp1.i, label %for.body.i, label %for.cond.cleanup.i
if.then11.i:
  %arrayidx16.i = getelementptr inbounds nuw i32, ptr addrspace(3) @histogram.counts, i32 %0
  %idxprom12.i = zext nneg i32 %0 to i64
  %arrayidx13.i = getelementptr inbounds nuw i32, ptr addrspace(1) %bins, i64 %idxprom12.i
  %12 = load i32, ptr addrspace(3) %arrayidx16.i, align 4
  %13 = atomicrmw add ptr addrspace(1) %arrayidx13.i, i32 %12 syncscope("agent") monotonic, align 4, !amdgpu.no.fine.grained.memory !8, !amdgpu.no.remote.memory !8
  br label %__clang_ocl_kern_imp_histogram.exit
__clang_ocl_kern_imp_histogram.exit:
  ret void
}
define protected amdgpu_kernel void @prefix_sum(ptr addrspace(1) noundef align 8 captures(none) %data, ptr addrspace(3) noundef align 8 captures(none) %buffer) local_unnamed_addr #1 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %idxprom.i = zext nneg i32 %0 to i64
  %arrayidx.i = getelementptr inbounds nuw i64, ptr addrspace(1) %data, i64 %idxprom.i
  %1 = load i64, ptr addrspace(1) %arrayidx.i, align 8, !amdgpu.noclobber !8
  %2 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %3 = getelementptr inbounds nuw i8, ptr addrspace(4) %2, i64 12
  %4 = load i16, ptr addrspace(4) %3, align 4, !range !9, !invariant.load !8, !noundef !8
  %conv.i = zext nneg i16 %4 to i32
  %cmp.i1 = icmp samesign ugt i16 %4, 1
  br i1 %cmp.i1, label %for.body.i.lr.ph, label %__clang_ocl_kern_imp_prefix_sum.exit
for.body.i.lr.ph:
  %arrayidx3.i = getelementptr inbounds nuw i64, ptr addrspace(3) %buffer, i32 %0
  br label %for.body.i
for.body.i:
  %distance.0.i3 = phi i32 [ 1, %for.body.i.lr.ph ], [ %mul.i, %if.end.i ]
  %sum.0.i2 = phi i64 [ %1, %for.body.i.lr.ph ], [ %sum.1.i, %if.end.i ]
  store i64 %sum.0.i2, ptr addrspace(3) %arrayidx3.i, align 8
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %cmp4.not.i = icmp samesign ult i32 %0, %distance.0.i3
  br i1 %cmp4.not.i, label %if.end.i, label %if.then.i
if.then.i:
  %sub.i = sub nuw nsw i32 %0, %distance.0.i3
  %arrayidx7.i = getelementptr inbounds nuw i64, ptr addrspace(3) %buffer, i32 %sub.i
  %5 = load i64, ptr addrspace(3) %arrayidx7.i, align 8
  %add.i = add nsw i64 %5, %sum.0.i2
  br label %if.end.i
if.end.i:
  %sum.1.i = phi i64 [ %add.i, %if.then.i ], [ %sum.0.i2, %for.body.i ]
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %mul.i = shl nuw nsw i32 %distance.0.i3, 1
  %cmp.i = icmp samesign ult i32 %mul.i, %conv.i
  br i1 %cmp.i, label %for.body.i, label %__clang_ocl_kern_imp_prefix_sum.exit
__clang_ocl_kern_imp_prefix_sum.exit:
  %sum.0.i.lcssa = phi i64 [ %1, %entry ], [ %sum.1.i, %if.end.i ]
  store i64 %sum.0.i.lcssa, ptr addrspace(1) %arrayidx.i, align 8
  ret void
}
define protected amdgpu_kernel void @bitonic_sort(ptr addrspace(1) noundef align 2 captures(none) %data) local_unnamed_addr #3 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %idxprom.i = zext nneg i32 %0 to i64
  %arrayidx.i = getelementptr inbounds nuw i16, ptr addrspace(1) %data, i64 %idxprom.i
  %1 = load i16, ptr addrspace(1) %arrayidx.i, align 2, !amdgpu.noclobber !8
  %arrayidx2.i = getelementptr inbounds nuw i16, ptr addrspace(3) @bitonic_sort.keys, i32 %0
  store i16 %1, ptr addrspace(3) %arrayidx2.i, align 2
  br label %for.cond3.i.preheader
for.cond3.i.preheader:
  %size.0.i3 = phi i32 [ 2, %entry ], [ %mul.i, %for.cond.cleanup5.i ]
  %stride.0.i1 = lshr exact i32 %size.0.i3, 1
  %and.i = and i32 %size.0.i3, %0
  %2 = icmp ne i32 %and.i, 0
  br label %for.body6.i
for.cond.cleanup5.i:
  %mul.i = shl nuw nsw i32 %size.0.i3, 1
  %cmp.i = icmp samesign ult i32 %size.0.i3, 65
  br i1 %cmp.i, label %for.cond3.i.preheader, label %__clang_ocl_kern_imp_bitonic_sort.exit
for.body6.i:
  %stride.0.i2 = phi i32 [ %stride.0.i1, %for.cond3.i.preheader ], [ %stride.0.i, %if.end22.i ]
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %xor.i = xor i32 %stride.0.i2, %0
  %cmp7.i = icmp samesign ugt i32 %xor.i, %0
  br i1 %cmp7.i, label %if.then.i, label %if.end22.i
if.then.i:
  %3 = load i16, ptr addrspace(3) %arrayidx2.i, align 2
  %arrayidx11.i = getelementptr inbounds nuw i16, ptr addrspace(3) @bitonic_sort.keys, i32 %xor.i
  %4 = load i16, ptr addrspace(3) %arrayidx11.i, align 2
  %cmp13.i = icmp sgt i16 %3, %4
  %cmp15.i = xor i1 %2, %cmp13.i
  br i1 %cmp15.i, label %if.then17.i, label %if.end22.i
if.then17.i:
  store i16 %4, ptr addrspace(3) %arrayidx2.i, align 2
  store i16 %3, ptr addrspace(3) %arrayidx11.i, align 2
  br label %if.end22.i
if.end22.i:
  %stride.0.i = lshr i32 %stride.0.i2, 1
  %cmp4.not.i = icmp eq i32 %stride.0.i, 0
  br i1 %cmp4.not.i, label %for.cond.cleanup5.i, label %for.body6.i
__clang_ocl_kern_imp_bitonic_sort.exit:
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %5 = load i16, ptr addrspace(3) %arrayidx2.i, align 2
  store i16 %5, ptr addrspace(1) %arrayidx.i, align 2
  ret void
}
define protected amdgpu_kernel void @compare_and_swap(ptr addrspace(1) noundef align 4 captures(none) %products, ptr addrspace(1) noundef readonly align 4 captures(none) %in) local_unnamed_addr #4 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %1 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %2 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 12
  %3 = load i16, ptr addrspace(4) %2, align 4, !range !9, !invariant.load !8, !noundef !8
  %conv.i = zext nneg i16 %3 to i32
  %mul.i = mul i32 %0, %conv.i
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add.i = add i32 %mul.i, %4
  %and.i = and i32 %add.i, 3
  %idx.ext.i = zext nneg i32 %and.i to i64
  %add.ptr.i = getelementptr inbounds nuw i32, ptr addrspace(1) %products, i64 %idx.ext.i
  %5 = load atomic i32, ptr addrspace(1) %add.ptr.i syncscope("agent") monotonic, align 4
  %idxprom.i = sext i32 %add.i to i64
  %arrayidx.i = getelementptr inbounds i32, ptr addrspace(1) %in, i64 %idxprom.i
  br label %while.cond.i
while.cond.i:
  %seen.0.i = phi i32 [ %5, %entry ], [ %9, %while.cond.i ]
  %6 = load i32, ptr addrspace(1) %arrayidx.i, align 4
  %or.i = or i32 %6, 1
  %mul1.i = mul i32 %or.i, %seen.0.i
  %7 = cmpxchg ptr addrspace(1) %add.ptr.i, i32 %seen.0.i, i32 %mul1.i syncscope("agent") acq_rel monotonic, align 4
  %8 = extractvalue { i32, i1 } %7, 1
  %9 = extractvalue { i32, i1 } %7, 0
  br i1 %8, label %__clang_ocl_kern_imp_compare_and_swap.exit, label %while.cond.i
__clang_ocl_kern_imp_compare_and_swap.exit:
  ret void
}
define protected amdgpu_kernel void @integer_atomics(ptr addrspace(1) noundef align 4 captures(none) %words, ptr addrspace(1) noundef align 8 captures(none) %longs, ptr addrspace(1) noundef align 4 captures(none) %own, ptr addrspace(1) noundef readonly align 4 captures(none) %in) local_unnamed_addr #5 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %1 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %2 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 12
  %3 = load i16, ptr addrspace(4) %2, align 4, !range !9, !invariant.load !8, !noundef !8
  %conv.i = zext nneg i16 %3 to i32
  %mul.i = mul i32 %0, %conv.i
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add.i = add i32 %mul.i, %4
  %idxprom.i = sext i32 %add.i to i64
  %arrayidx.i = getelementptr inbounds i32, ptr addrspace(1) %in, i64 %idxprom.i
  %5 = load i32, ptr addrspace(1) %arrayidx.i, align 4, !amdgpu.noclobber !8
  %6 = atomicrmw min ptr addrspace(1) %words, i32 %5 syncscope("agent") monotonic, align 4, !amdgpu.no.fine.grained.memory !8, !amdgpu.no.remote.memory !8
  %add.ptr.i = getelementptr inbounds nuw i8, ptr addrspace(1) %words, i64 4
  %7 = atomicrmw umax ptr addrspace(1) %add.ptr.i, i32 %5 syncscope("agent") monotonic, align 4, !amdgpu.no.fine.grained.memory !8, !amdgpu.no.remote.memory !8
  %add.ptr3.i = getelementptr inbounds nuw i8, ptr addrspace(1) %words, i64 8
  %8 = atomicrmw xor ptr addrspace(1) %add.ptr3.i, i32 %5 monotonic, align 4, !amdgpu.no.fine.grained.memory !8, !amdgpu.no.remote.memory !8
  %add.ptr6.i = getelementptr inbounds nuw i8, ptr addrspace(1) %words, i64 12
  %9 = atomicrmw sub ptr addrspace(1) %add.ptr6.i, i32 %5 syncscope("agent") monotonic, align 4, !amdgpu.no.fine.grained.memory !8, !amdgpu.no.remote.memory !8
  %conv10.i = sext i32 %5 to i64
  %shl.i = shl nsw i64 %conv10.i, 8
  %10 = atomicrmw add ptr addrspace(1) %longs, i64 %shl.i syncscope("agent") monotonic, align 8, !amdgpu.no.fine.grained.memory !8, !amdgpu.no.remote.memory !8
  %add.ptr12.i = getelementptr inbounds nuw i8, ptr addrspace(1) %longs, i64 8
  %and.i = and i32 %5, 62
  %sh_prom.i = zext nneg i32 %and.i to i64
  %shl14.i = shl nuw nsw i64 1, %sh_prom.i
  %11 = atomicrmw or ptr addrspace(1) %add.ptr12.i, i64 %shl14.i syncscope("agent") monotonic, align 8, !amdgpu.no.fine.grained.memory !8, !amdgpu.no.remote.memory !8
  %add.ptr16.i = getelementptr inbounds i32, ptr addrspace(1) %own, i64 %idxprom.i
  %12 = atomicrmw xchg ptr addrspace(1) %add.ptr16.i, i32 %5 syncscope("agent") seq_cst, align 4, !amdgpu.no.fine.grained.memory !8, !amdgpu.no.remote.memory !8
  %arrayidx21.i = getelementptr i8, ptr addrspace(1) %add.ptr16.i, i64 512
  store i32 %12, ptr addrspace(1) %arrayidx21.i, align 4
  ret void
}
define protected amdgpu_kernel void @expanded_atomics(ptr addrspace(1) noundef align 4 captures(none) %sums, ptr addrspace(1) noundef align 1 captures(none) %bytes, ptr addrspace(1) noundef readonly align 4 captures(none) %in) local_unnamed_addr #5 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %1 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %2 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 12
  %3 = load i16, ptr addrspace(4) %2, align 4, !range !9, !invariant.load !8, !noundef !8
  %conv.i = zext nneg i16 %3 to i32
  %mul.i = mul i32 %0, %conv.i
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add.i = add i32 %mul.i, %4
  %and.i = and i32 %add.i, 1
  %idx.ext.i = zext nneg i32 %and.i to i64
  %add.ptr.i = getelementptr inbounds nuw float, ptr addrspace(1) %sums, i64 %idx.ext.i
  %idxprom.i = sext i32 %add.i to i64
  %arrayidx.i = getelementptr inbounds float, ptr addrspace(1) %in, i64 %idxprom.i
  %5 = load float, ptr addrspace(1) %arrayidx.i, align 4, !amdgpu.noclobber !8
  %6 = atomicrmw fadd ptr addrspace(1) %add.ptr.i, float %5 syncscope("agent") monotonic, align 4, !amdgpu.no.fine.grained.memory !8, !amdgpu.no.remote.memory !8
  %add.ptr1.i = getelementptr inbounds nuw i8, ptr addrspace(1) %sums, i64 8
  %7 = load float, ptr addrspace(1) %arrayidx.i, align 4
  %8 = atomicrmw fmax ptr addrspace(1) %add.ptr1.i, float %7 syncscope("agent") monotonic, align 4, !amdgpu.no.fine.grained.memory !8, !amdgpu.no.remote.memory !8
  %and6.i = and i32 %add.i, 7
  %idx.ext7.i = zext nneg i32 %and6.i to i64
  %add.ptr8.i = getelementptr inbounds nuw i8, ptr addrspace(1) %bytes, i64 %idx.ext7.i
  %conv10.i = trunc i32 %add.i to i8
  %9 = atomicrmw add ptr addrspace(1) %add.ptr8.i, i8 %conv10.i syncscope("agent") monotonic, align 1, !amdgpu.no.fine.grained.memory !8, !amdgpu.no.remote.memory !8
  ret void
}
define protected amdgpu_kernel void @generic_atomics(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef align 4 captures(none) %counter) local_unnamed_addr #6 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x()
  store i32 0, ptr addrspace(3) @generic_atomics.shared, align 4
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %rem.i.lhs.trunc = trunc nuw nsw i32 %0 to i16
  %rem.i1 = urem i16 %rem.i.lhs.trunc, 3
  %tobool.not.i = icmp eq i16 %rem.i1, 0
  %1 = addrspacecast ptr addrspace(1) %counter to ptr
  %cond.i = select i1 %tobool.not.i, ptr %1, ptr addrspacecast (ptr addrspace(3) @generic_atomics.shared to ptr)
  %2 = atomicrmw add ptr %cond.i, i32 %0 syncscope("workgroup") monotonic, align 4, !noalias.addrspace !11, !amdgpu.no.fine.grained.memory !8, !amdgpu.no.remote.memory !8
  fence syncscope("workgroup") release
  tail call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %3 = load i32, ptr addrspace(3) @generic_atomics.shared, align 4
  %idxprom.i = zext nneg i32 %0 to i64
  %arrayidx.i = getelementptr inbounds nuw i32, ptr addrspace(1) %out, i64 %idxprom.i
  store i32 %3, ptr addrspace(1) %arrayidx.i, align 4
  ret void
}
define protected amdgpu_kernel void @last_group(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef align 4 captures(none) %parts, ptr addrspace(1) noundef align 4 captures(none) %arrived, i32 noundef %groups) local_unnamed_addr #7 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %cmp.not.i = icmp eq i32 %0, 0
  br i1 %cmp.not.i, label %if.end.i, label %__clang_ocl_kern_imp_last_group.exit
if.end.i:
  %1 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %idx.ext.i = zext i32 %1 to i64
  %add.ptr.i = getelementptr inbounds nuw i32, ptr addrspace(1) %parts, i64 %idx.ext.i
  %add.i = add i32 %1, 10
  store atomic i32 %add.i, ptr addrspace(1) %add.ptr.i syncscope("agent") release, align 4
  fence syncscope("agent") seq_cst
  %2 = atomicrmw add ptr addrspace(1) %arrived, i32 1 syncscope("agent") acq_rel, align 4, !amdgpu.no.fine.grained.memory !8, !amdgpu.no.remote.memory !8
  %sub.i = add i32 %groups, -1
  %cmp2.not.i = icmp eq i32 %2, %sub.i
  br i1 %cmp2.not.i, label %for.cond.i.preheader, label %__clang_ocl_kern_imp_last_group.exit
for.cond.i.preheader:
  %cmp5.i1.not = icmp eq i32 %groups, 0
  br i1 %cmp5.i1.not, label %for.cond.cleanup.i, label %for.body.i
for.cond.cleanup.i:
  %sum.0.i.lcssa = phi i32 [ 0, %for.cond.i.preheader ], [ %add9.i, %for.body.i ]
  store i32 %sum.0.i.lcssa, ptr addrspace(1) %out, align 4
  br label %__clang_ocl_kern_imp_last_group.exit
for.body.i:
  %sum.0.i3 = phi i32 [ %add9.i, %for.body.i ], [ 0, %for.cond.i.preheader ]
  %k.0.i2 = phi i32 [ %inc.i, %for.body.i ], [ 0, %for.cond.i.preheader ]
  %idx.ext6.i = zext i32 %k.0.i2 to i64
  %add.ptr7.i = getelementptr inbounds nuw i32, ptr addrspace(1) %parts, i64 %idx.ext6.i
  %3 = load atomic i32, ptr addrspace(1) %add.ptr7.i syncscope("agent") acquire, align 4
  %add9.i = add nsw i32 %3, %sum.0.i3
  %inc.i = add nuw i32 %k.0.i2, 1
  %exitcond.not = icmp eq i32 %inc.i, %groups
  br i1 %exitcond.not, label %for.cond.cleanup.i, label %for.body.i
__clang_ocl_kern_imp_last_group.exit:
  ret void
}
define protected amdgpu_kernel void @lane_exchange(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef readonly align 4 captures(none) %in) local_unnamed_addr #8 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %1 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %2 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 12
  %3 = load i16, ptr addrspace(4) %2, align 4, !range !9, !invariant.load !8, !noundef !8
  %conv.i = zext nneg i16 %3 to i32
  %mul.i = mul i32 %0, %conv.i
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add.i = add i32 %mul.i, %4
  %idxprom.i = sext i32 %add.i to i64
  %arrayidx.i = getelementptr inbounds i32, ptr addrspace(1) %in, i64 %idxprom.i
  %5 = load i32, ptr addrspace(1) %arrayidx.i, align 4, !amdgpu.noclobber !8
  %6 = tail call i32 @llvm.amdgcn.mbcnt.lo(i32 -1, i32 0)
  %xor.i = shl i32 %6, 2
  %mul1.i = xor i32 %xor.i, 20
  %7 = tail call i32 @llvm.amdgcn.ds.bpermute(i32 %mul1.i, i32 %5)
  %mul2.i = shl nsw i32 %add.i, 2
  %idxprom3.i = sext i32 %mul2.i to i64
  %arrayidx4.i = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %idxprom3.i
  store i32 %7, ptr addrspace(1) %arrayidx4.i, align 4
  %8 = tail call i32 @llvm.amdgcn.readfirstlane.i32(i32 %5)
  %9 = tail call i32 @llvm.amdgcn.readlane.i32(i32 %5, i32 9)
  %sub.i = sub nsw i32 %8, %9
  %arrayidx8.i = getelementptr i8, ptr addrspace(1) %arrayidx4.i, i64 4
  store i32 %sub.i, ptr addrspace(1) %arrayidx8.i, align 4
  %cmp.i = icmp slt i32 %5, 0
  %10 = tail call i64 @llvm.amdgcn.ballot.i64(i1 %cmp.i)
  %conv10.i = trunc i64 %10 to i32
  %arrayidx14.i = getelementptr i8, ptr addrspace(1) %arrayidx4.i, i64 8
  store i32 %conv10.i, ptr addrspace(1) %arrayidx14.i, align 4
  %11 = tail call i32 @llvm.amdgcn.update.dpp.i32(i32 -1, i32 %5, i32 274, i32 15, i32 15, i1 false)
  %arrayidx18.i = getelementptr i8, ptr addrspace(1) %arrayidx4.i, i64 12
  store i32 %11, ptr addrspace(1) %arrayidx18.i, align 4
  ret void
}
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #9
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.y() #9
declare noundef i32 @llvm.amdgcn.workgroup.id.y() #9
declare noundef align 4 ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr() #9
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #9
declare void @llvm.amdgcn.s.barrier() #10
declare noundef nonnull align 4 ptr addrspace(4) @llvm.amdgcn.dispatch.ptr() #9
declare i32 @llvm.amdgcn.mbcnt.lo(i32, i32) #11
declare i32 @llvm.amdgcn.ds.bpermute(i32, i32) #12
declare i32 @llvm.amdgcn.readfirstlane.i32(i32) #13
declare i32 @llvm.amdgcn.readlane.i32(i32, i32) #12
declare i64 @llvm.amdgcn.ballot.i64(i1) #13
declare i32 @llvm.amdgcn.update.dpp.i32(i32, i32, i32 immarg, i32 immarg, i32 immarg, i1 immarg) #12
attributes #0 = { convergent mustprogress nofree norecurse nounwind willreturn "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #1 = { convergent nofree norecurse nounwind "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #2 = { convergent nofree norecurse nounwind "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #3 = { convergent nofree norecurse nounwind "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #4 = { nofree norecurse nounwind memory(argmem: readwrite) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #5 = { mustprogress nofree norecurse nounwind willreturn memory(argmem: readwrite) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #6 = { convergent mustprogress nofree norecurse nounwind willreturn "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #7 = { nofree norecurse nounwind "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #8 = { convergent mustprogress nofree norecurse nounwind willreturn memory(argmem: readwrite) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #9 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #10 = { convergent nocallback nofree nounwind willreturn }
attributes #11 = { nocallback nocreateundeforpoison nofree nosync nounwind willreturn memory(none) }
attributes #12 = { convergent nocallback nofree nounwind willreturn memory(none) }
attributes #13 = { convergent nocallback nocreateundeforpoison nofree nounwind willreturn memory(none) }
!llvm.module.flags = !{!0, !1, !2}
!opencl.ocl.version = !{!3}
!llvm.errno.tbaa = !{!4}
!0 = !{i32 1, !"amdhsa_code_object_version", i32 600}
!1 = !{i32 1, !"wchar_size", i32 4}
!2 = !{i32 8, !"PIC Level", i32 2}
!3 = !{i32 2, i32 0}
!4 = !{!5, !5, i64 0}
!5 = !{!"int", !6, i64 0}
!6 = !{!"omnipotent char", !7, i64 0}
!7 = !{!"Simple C/C++ TBAA"}
!8 = !{}
!9 = !{i16 1, i16 1025}
!10 = !{i32 1, i32 0}
!11 = !{i32 2, i32 3, i32 4, i32 10}
