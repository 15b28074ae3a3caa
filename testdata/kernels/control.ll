source_filename = "control.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"
define protected amdgpu_kernel void @collatz(ptr addrspace(1) noundef writeonly align 4 captures(none) %out) local_unnamed_addr #0 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %1 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %2 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 12
  %3 = load i16, ptr addrspace(4) %2, align 4, !range !8, !invariant.load !9, !noundef !9
  %conv.i = zext nneg i16 %3 to i32
  %mul.i = mul i32 %0, %conv.i
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add.i = add i32 %mul.i, %4
  %cmp.not.i1 = icmp eq i32 %add.i, 0
  br i1 %cmp.not.i1, label %__clang_ocl_kern_imp_collatz.exit, label %for.body.i.preheader
for.body.i.preheader:
  %add1.i = add nsw i32 %add.i, 1
  br label %for.body.i
for.body.i:
  %n.0.i3 = phi i32 [ %cond.i, %cond.end.i ], [ %add1.i, %for.body.i.preheader ]
  %steps.0.i2 = phi i32 [ %inc.i, %cond.end.i ], [ 0, %for.body.i.preheader ]
  %and.i = and i32 %n.0.i3, 1
  %tobool.not.i = icmp eq i32 %and.i, 0
  br i1 %tobool.not.i, label %cond.false.i, label %cond.true.i
cond.true.i:
  %mul3.i = mul i32 %n.0.i3, 3
  %add4.i = add i32 %mul3.i, 1
  br label %cond.end.i
cond.false.i:
  %div10.i = lshr exact i32 %n.0.i3, 1
  br label %cond.end.i
cond.end.i:
  %cond.i = phi i32 [ %add4.i, %cond.true.i ], [ %div10.i, %cond.false.i ]
  %inc.i = add nuw nsw i32 %steps.0.i2, 1
  %cmp.not.i = icmp eq i32 %cond.i, 1
  br i1 %cmp.not.i, label %__clang_ocl_kern_imp_collatz.exit, label %for.body.i
__clang_ocl_kern_imp_collatz.exit:
  %steps.0.i.lcssa = phi i32 [ 0, %entry ], [ %inc.i, %cond.end.i ]
  %idxprom.i = sext i32 %add.i to i64
  %arrayidx.i = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %idxprom.i
  store i32 %steps.0.i.lcssa, ptr addrspace(1) %arrayidx.i, align 4
  ret void
}
define protected amdgpu_kernel void @switches(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef readonly align 4 captures(none) %in, i32 noundef %mode) local_unnamed_addr #1 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %1 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %2 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 12
  %3 = load i16, ptr addrspace(4) %2, align 4, !range !8, !invariant.load !9, !noundef !9
  %conv.i = zext nneg i16 %3 to i32
  %mul.i = mul i32 %0, %conv.i
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add.i = add i32 %mul.i, %4
  %idxprom.i = sext i32 %add.i to i64
  %arrayidx.i = getelementptr inbounds i32, ptr addrspace(1) %in, i64 %idxprom.i
  %5 = load i32, ptr addrspace(1) %arrayidx.i, align 4, !amdgpu.noclobber !9
  %and.i = and i32 %5, 7
  switch i32 %and.i, label %sw.default.i [
    i32 0, label %sw.bb.i
    i32 1, label %sw.bb4.i
    i32 5, label %sw.bb4.i
    i32 2, label %sw.bb8.i
    i32 6, label %__clang_ocl_kern_imp_switches.exit
  ]
sw.bb.i:
  %arrayidx3.i = getelementptr i8, ptr addrspace(1) %arrayidx.i, i64 4
  %6 = load i32, ptr addrspace(1) %arrayidx3.i, align 4
  br label %sw.epilog.i
sw.bb4.i:
  %7 = getelementptr i32, ptr addrspace(1) %out, i64 %idxprom.i
  %arrayidx7.i = getelementptr i8, ptr addrspace(1) %7, i64 512
  store i32 %5, ptr addrspace(1) %arrayidx7.i, align 4
  br label %sw.bb8.i
sw.bb8.i:
  %mul9.i = mul nsw i32 %5, 9
  br label %sw.epilog.i
sw.default.i:
  %8 = load i32, ptr addrspace(1) %in, align 4, !amdgpu.noclobber !9
  %xor.i = xor i32 %8, %5
  br label %sw.epilog.i
sw.epilog.i:
  %value.0.i = phi i32 [ %xor.i, %sw.default.i ], [ %6, %sw.bb.i ], [ %mul9.i, %sw.bb8.i ]
  switch i32 %mode, label %sw.epilog20.i [
    i32 1, label %sw.bb12.i
    i32 4, label %sw.bb15.i
    i32 9, label %sw.bb17.i
  ]
sw.bb12.i:
  %arrayidx13.i = getelementptr inbounds nuw i8, ptr addrspace(1) %in, i64 4
  %9 = load i32, ptr addrspace(1) %arrayidx13.i, align 4
  %add14.i = add nsw i32 %9, %value.0.i
  br label %sw.epilog20.i
sw.bb15.i:
  %arrayidx16.i = getelementptr inbounds nuw i8, ptr addrspace(1) %in, i64 8
  %10 = load i32, ptr addrspace(1) %arrayidx16.i, align 4
  %sub.i = sub nsw i32 %value.0.i, %10
  br label %sw.epilog20.i
sw.bb17.i:
  %arrayidx18.i = getelementptr inbounds nuw i8, ptr addrspace(1) %in, i64 12
  %11 = load i32, ptr addrspace(1) %arrayidx18.i, align 4
  %mul19.i = mul nsw i32 %11, %value.0.i
  br label %sw.epilog20.i
sw.epilog20.i:
  %value.1.i = phi i32 [ %value.0.i, %sw.epilog.i ], [ %add14.i, %sw.bb12.i ], [ %sub.i, %sw.bb15.i ], [ %mul19.i, %sw.bb17.i ]
  %arrayidx22.i = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %idxprom.i
  store i32 %value.1.i, ptr addrspace(1) %arrayidx22.i, align 4
  br label %__clang_ocl_kern_imp_switches.exit
__clang_ocl_kern_imp_switches.exit:
  ret void
}
define protected amdgpu_kernel void @nested_loops(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef readonly align 4 captures(none) %in) local_unnamed_addr #2 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %1 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %2 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 12
  %3 = load i16, ptr addrspace(4) %2, align 4, !range !8, !invariant.load !9, !noundef !9
  %conv.i = zext nneg i16 %3 to i32
  %mul.i = mul i32 %0, %conv.i
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add.i = add i32 %mul.i, %4
  %rem.i = srem i32 %add.i, 7
  %cmp.i.not7 = icmp sgt i32 %rem.i, 0
  br i1 %cmp.i.not7, label %for.body.i, label %__clang_ocl_kern_imp_nested_loops.exit
for.body.i:
  %sum.0.i10 = phi i32 [ %sum.4.i, %for.inc23.i ], [ 0, %entry ]
  %row.0.i8 = phi i32 [ %inc24.i, %for.inc23.i ], [ 0, %entry ]
  %idxprom.i = zext nneg i32 %row.0.i8 to i64
  %arrayidx.i = getelementptr inbounds nuw i32, ptr addrspace(1) %in, i64 %idxprom.i
  %5 = load i32, ptr addrspace(1) %arrayidx.i, align 4, !amdgpu.noclobber !9
  %and.i = and i32 %5, 1
  %tobool.not.i = icmp eq i32 %and.i, 0
  br i1 %tobool.not.i, label %for.body6.i, label %for.inc23.i
for.cond2.i:
  %inc.i = add nuw nsw i32 %column.0.i2, 1
  %exitcond.not = icmp eq i32 %inc.i, 12
  br i1 %exitcond.not, label %cleanup21.i, label %for.body6.i
for.body6.i:
  %sum.1.i3 = phi i32 [ %sum.2.i, %for.cond2.i ], [ %sum.0.i10, %for.body.i ]
  %column.0.i2 = phi i32 [ %inc.i, %for.cond2.i ], [ %row.0.i8, %for.body.i ]
  %add7.i = add nsw i32 %column.0.i2, %add.i
  %idxprom8.i = sext i32 %add7.i to i64
  %arrayidx9.i = getelementptr inbounds i32, ptr addrspace(1) %in, i64 %idxprom8.i
  %6 = load i32, ptr addrspace(1) %arrayidx9.i, align 4, !amdgpu.noclobber !9
  %and10.i = and i32 %6, 255
  %cmp11.i = icmp samesign ugt i32 %and10.i, 240
  br i1 %cmp11.i, label %cleanup.i, label %if.end14.i
if.end14.i:
  %cmp15.i = icmp samesign ult i32 %and10.i, 40
  br i1 %cmp15.i, label %cleanup.i, label %if.end18.i
if.end18.i:
  %mul19.i = mul nuw nsw i32 %and10.i, %row.0.i8
  %add20.i = add nsw i32 %mul19.i, %sum.1.i3
  br label %cleanup.i
cleanup.i:
  %cond30.i = phi i1 [ true, %if.end18.i ], [ false, %for.body6.i ], [ false, %if.end14.i ]
  %cleanup.dest.slot.0.i = phi i32 [ 0, %if.end18.i ], [ 8, %for.body6.i ], [ 5, %if.end14.i ]
  %sum.2.i = phi i32 [ %add20.i, %if.end18.i ], [ %sum.1.i3, %for.body6.i ], [ %sum.1.i3, %if.end14.i ]
  br i1 %cond30.i, label %for.cond2.i, label %cleanup21.i
cleanup21.i:
  %cleanup.dest.slot.1.i.ph = phi i32 [ 5, %for.cond2.i ], [ %cleanup.dest.slot.0.i, %cleanup.i ]
  %cond.i = icmp eq i32 %cleanup.dest.slot.1.i.ph, 5
  br i1 %cond.i, label %for.end.i, label %__clang_ocl_kern_imp_nested_loops.exit
for.end.i:
  %xor.i = xor i32 %sum.2.i, 5
  br label %for.inc23.i
for.inc23.i:
  %sum.4.i = phi i32 [ %sum.0.i10, %for.body.i ], [ %xor.i, %for.end.i ]
  %inc24.i = add nuw nsw i32 %row.0.i8, 1
  %exitcond16.not = icmp eq i32 %inc24.i, %rem.i
  br i1 %exitcond16.not, label %__clang_ocl_kern_imp_nested_loops.exit, label %for.body.i
__clang_ocl_kern_imp_nested_loops.exit:
  %cmp.i.not.lcssa = phi i1 [ false, %entry ], [ true, %cleanup21.i ], [ false, %for.inc23.i ]
  %sum.5.i = phi i32 [ 0, %entry ], [ %sum.2.i, %cleanup21.i ], [ %sum.4.i, %for.inc23.i ]
  %sub.i = sub nsw i32 0, %sum.5.i
  %spec.select.i = select i1 %cmp.i.not.lcssa, i32 %sum.5.i, i32 %sub.i
  %idxprom28.i = sext i32 %add.i to i64
  %arrayidx29.i = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %idxprom28.i
  store i32 %spec.select.i, ptr addrspace(1) %arrayidx29.i, align 4
  ret void
}
define protected amdgpu_kernel void @matrix_product(ptr addrspace(1) noundef writeonly align 4 captures(none) %c, ptr addrspace(1) noundef readonly align 4 captures(none) %a, ptr addrspace(1) noundef readonly align 4 captures(none) %b, i32 noundef %n) local_unnamed_addr #3 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %1 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %2 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 12
  %3 = load i16, ptr addrspace(4) %2, align 4, !range !8, !invariant.load !9, !noundef !9
  %conv.i = zext nneg i16 %3 to i32
  %mul.i = mul i32 %0, %conv.i
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add.i = add i32 %mul.i, %4
  %5 = tail call i32 @llvm.amdgcn.workgroup.id.y()
  %6 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 14
  %7 = load i16, ptr addrspace(4) %6, align 2, !range !8, !invariant.load !9, !noundef !9
  %conv1.i = zext nneg i16 %7 to i32
  %mul2.i = mul i32 %5, %conv1.i
  %8 = tail call i32 @llvm.amdgcn.workitem.id.y()
  %add3.i = add i32 %mul2.i, %8
  %cmp.i1 = icmp sgt i32 %n, 0
  %mul5.i = mul nsw i32 %add3.i, %n
  br i1 %cmp.i1, label %for.body.i, label %__clang_ocl_kern_imp_matrix_product.exit
for.body.i:
  %k.0.i3 = phi i32 [ %inc.i, %for.body.i ], [ 0, %entry ]
  %sum.0.i2 = phi float [ %11, %for.body.i ], [ 0.000000e+00, %entry ]
  %add6.i = add nsw i32 %k.0.i3, %mul5.i
  %idxprom.i = sext i32 %add6.i to i64
  %arrayidx.i = getelementptr inbounds float, ptr addrspace(1) %a, i64 %idxprom.i
  %9 = load float, ptr addrspace(1) %arrayidx.i, align 4, !amdgpu.noclobber !9
  %mul7.i = mul nuw nsw i32 %k.0.i3, %n
  %add8.i = add nsw i32 %mul7.i, %add.i
  %idxprom9.i = sext i32 %add8.i to i64
  %arrayidx10.i = getelementptr inbounds float, ptr addrspace(1) %b, i64 %idxprom9.i
  %10 = load float, ptr addrspace(1) %arrayidx10.i, align 4, !amdgpu.noclobber !9
  %11 = tail call float @llvm.fmuladd.f32(float %9, float %10, float %sum.0.i2)
  %inc.i = add nuw nsw i32 %k.0.i3, 1
  %exitcond.not = icmp eq i32 %inc.i, %n
  br i1 %exitcond.not, label %__clang_ocl_kern_imp_matrix_product.exit, label %for.body.i
__clang_ocl_kern_imp_matrix_product.exit:
  %sum.0.i.lcssa = phi float [ 0.000000e+00, %entry ], [ %11, %for.body.i ]
  %add13.i = add nsw i32 %mul5.i, %add.i
  %idxprom14.i = sext i32 %add13.i to i64
  %arrayidx15.i = getelementptr inbounds float, ptr addrspace(1) %c, i64 %idxprom14.i
  store float %sum.0.i.lcssa, ptr addrspace(1) %arrayidx15.i, align 4
  ret void
}
define protected amdgpu_kernel void @binary_search(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef readonly align 4 captures(none) %sorted, ptr addrspace(1) noundef readonly align 4 captures(none) %keys, i32 noundef %n) local_unnamed_addr #2 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %1 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %2 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 12
  %3 = load i16, ptr addrspace(4) %2, align 4, !range !8, !invariant.load !9, !noundef !9
  %conv.i = zext nneg i16 %3 to i32
  %mul.i = mul i32 %0, %conv.i
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add.i = add i32 %mul.i, %4
  %idxprom3.i = sext i32 %add.i to i64
  %arrayidx4.i = getelementptr inbounds i32, ptr addrspace(1) %keys, i64 %idxprom3.i
  %arrayidx8.i = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %idxprom3.i
  br label %while.cond.i
while.cond.i:
  %high.0.i = phi i32 [ %n, %entry ], [ %high.2.i, %cleanup.i ]
  %low.0.i = phi i32 [ 0, %entry ], [ %low.2.i, %cleanup.i ]
  %cmp.i = icmp slt i32 %low.0.i, %high.0.i
  br i1 %cmp.i, label %while.body.i, label %while.end.i
while.body.i:
  %add2.i = add nuw nsw i32 %low.0.i, %high.0.i
  %div39.i = lshr i32 %add2.i, 1
  %idxprom.i = zext nneg i32 %div39.i to i64
  %arrayidx.i = getelementptr inbounds nuw i32, ptr addrspace(1) %sorted, i64 %idxprom.i
  %5 = load i32, ptr addrspace(1) %arrayidx.i, align 4
  %6 = load i32, ptr addrspace(1) %arrayidx4.i, align 4
  %cmp5.not.i = icmp eq i32 %5, %6
  br i1 %cmp5.not.i, label %if.then.i, label %if.end.i
if.then.i:
  store i32 %div39.i, ptr addrspace(1) %arrayidx8.i, align 4
  br label %cleanup.i
if.end.i:
  %cmp13.i = icmp slt i32 %5, %6
  %add16.i = add nuw nsw i32 %div39.i, 1
  %high.1.i = select i1 %cmp13.i, i32 %high.0.i, i32 %div39.i
  %low.1.i = select i1 %cmp13.i, i32 %add16.i, i32 %low.0.i
  br label %cleanup.i
cleanup.i:
  %high.2.i = phi i32 [ %high.0.i, %if.then.i ], [ %high.1.i, %if.end.i ]
  %low.2.i = phi i32 [ %low.0.i, %if.then.i ], [ %low.1.i, %if.end.i ]
  br i1 %cmp5.not.i, label %__clang_ocl_kern_imp_binary_search.exit, label %while.cond.i
while.end.i:
  %not.i = xor i32 %low.0.i, -1
  store i32 %not.i, ptr addrspace(1) %arrayidx8.i, align 4
  br label %__clang_ocl_kern_imp_binary_search.exit
__clang_ocl_kern_imp_binary_search.exit:
  ret void
}
define protected amdgpu_kernel void @late_exit(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noalias noundef readonly align 4 captures(none) %in) local_unnamed_addr #4 {
entry:
  tail call void @llvm.experimental.noalias.scope.decl(metadata !10)
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %1 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %2 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 12
  %3 = load i16, ptr addrspace(4) %2, align 4, !range !8, !invariant.load !9, !noalias !10, !noundef !9
  %conv.i = zext nneg i16 %3 to i32
  %mul.i = mul i32 %0, %conv.i
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add.i = add i32 %mul.i, %4
  br label %do.body.i
do.body.i:
  %k.0.i = phi i32 [ 0, %entry ], [ %inc.i, %do.body.i ]
  %odd.0.off0.i = phi i1 [ false, %entry ], [ %tobool.i, %do.body.i ]
  %inc.i = add nuw nsw i32 %k.0.i, 1
  %idxprom.i = zext nneg i32 %k.0.i to i64
  %arrayidx.i = getelementptr inbounds nuw i32, ptr addrspace(1) %in, i64 %idxprom.i
  %5 = load i32, ptr addrspace(1) %arrayidx.i, align 4, !alias.scope !10, !amdgpu.noclobber !9
  %6 = trunc i32 %5 to i1
  %tobool.i = xor i1 %odd.0.off0.i, %6
  %7 = xor i32 %5, %add.i
  %8 = and i32 %7, 15
  %cmp.i = icmp ne i32 %8, 0
  %cmp5.i = icmp samesign ult i32 %k.0.i, 39
  %9 = select i1 %cmp.i, i1 %cmp5.i, i1 false
  br i1 %9, label %do.body.i, label %do.end.i
do.end.i:
  br i1 %tobool.i, label %cond.true.i, label %cond.false.i
cond.true.i:
  %add9.i = add nsw i32 %5, %inc.i
  br label %__clang_ocl_kern_imp_late_exit.exit
cond.false.i:
  %idxprom10.i = zext nneg i32 %inc.i to i64
  %arrayidx11.i = getelementptr inbounds nuw i32, ptr addrspace(1) %in, i64 %idxprom10.i
  %10 = load i32, ptr addrspace(1) %arrayidx11.i, align 4, !alias.scope !10, !amdgpu.noclobber !9
  %sub.i = sub nsw i32 %10, %inc.i
  br label %__clang_ocl_kern_imp_late_exit.exit
__clang_ocl_kern_imp_late_exit.exit:
  %cond.i = phi i32 [ %add9.i, %cond.true.i ], [ %sub.i, %cond.false.i ]
  %idxprom12.i = sext i32 %add.i to i64
  %arrayidx13.i = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %idxprom12.i
  store i32 %cond.i, ptr addrspace(1) %arrayidx13.i, align 4, !noalias !10
  ret void
}
define protected amdgpu_kernel void @rotate_values(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, i32 noundef %rounds) local_unnamed_addr #0 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %1 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %2 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 12
  %3 = load i16, ptr addrspace(4) %2, align 4, !range !8, !invariant.load !9, !noundef !9
  %conv.i = zext nneg i16 %3 to i32
  %mul.i = mul i32 %0, %conv.i
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add.i = add i32 %mul.i, %4
  %cmp.i1.not = icmp eq i32 %rounds, 0
  br i1 %cmp.i1.not, label %for.cond4.i.preheader, label %for.body.i
for.cond4.i.preheader:
  %y.0.i.lcssa = phi i32 [ 7, %entry ], [ %x.0.i2, %for.body.i ]
  %and.i = and i32 %add.i, 7
  br label %for.cond4.i
for.body.i:
  %k.0.i4 = phi i32 [ %inc.i, %for.body.i ], [ 0, %entry ]
  %y.0.i3 = phi i32 [ %x.0.i2, %for.body.i ], [ 7, %entry ]
  %x.0.i2 = phi i32 [ %y.0.i3, %for.body.i ], [ %rounds, %entry ]
  %add2.i = add i32 %k.0.i4, 128
  %idxprom.i = zext i32 %add2.i to i64
  %arrayidx.i = getelementptr inbounds nuw i32, ptr addrspace(1) %out, i64 %idxprom.i
  store i32 %y.0.i3, ptr addrspace(1) %arrayidx.i, align 4
  %inc.i = add nuw i32 %k.0.i4, 1
  %exitcond.not = icmp eq i32 %inc.i, %rounds
  br i1 %exitcond.not, label %for.cond4.i.preheader, label %for.body.i
for.cond4.i:
  %c.0.i = phi i32 [ %a.0.i, %for.cond4.i ], [ 2, %for.cond4.i.preheader ]
  %b.0.i = phi i32 [ %c.0.i, %for.cond4.i ], [ 1, %for.cond4.i.preheader ]
  %k3.0.i = phi i32 [ %inc12.i, %for.cond4.i ], [ 0, %for.cond4.i.preheader ]
  %a.0.i = phi i32 [ %b.0.i, %for.cond4.i ], [ %add.i, %for.cond4.i.preheader ]
  %inc12.i = add nuw nsw i32 %k3.0.i, 1
  %exitcond5.not = icmp eq i32 %k3.0.i, %and.i
  br i1 %exitcond5.not, label %__clang_ocl_kern_imp_rotate_values.exit, label %for.cond4.i
__clang_ocl_kern_imp_rotate_values.exit:
  %mul14.i = mul i32 %b.0.i, 1000
  %mul16.i = mul i32 %c.0.i, 1000000
  %add15.i = add i32 %mul16.i, %y.0.i.lcssa
  %add17.i = add i32 %add15.i, %mul14.i
  %add18.i = add i32 %add17.i, %a.0.i
  %idxprom19.i = zext i32 %add.i to i64
  %arrayidx20.i = getelementptr inbounds nuw i32, ptr addrspace(1) %out, i64 %idxprom19.i
  store i32 %add18.i, ptr addrspace(1) %arrayidx20.i, align 4
  ret void
}
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #5
declare noundef align 4 ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr() #5
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #5
declare noundef i32 @llvm.amdgcn.workgroup.id.y() #5
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.y() #5
declare float @llvm.fmuladd.f32(float, float, float) #6
declare void @llvm.experimental.noalias.scope.decl(metadata) #7
attributes #0 = { nofree norecurse nosync nounwind memory(argmem: write) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #1 = { mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: readwrite) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #2 = { nofree norecurse nosync nounwind memory(argmem: readwrite) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #3 = { nofree norecurse nosync nounwind memory(argmem: readwrite) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #4 = { nofree norecurse nosync nounwind memory(argmem: readwrite, inaccessiblemem: readwrite) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #5 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #6 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #7 = { nocallback nofree nosync nounwind willreturn memory(inaccessiblemem: readwrite) }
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
!8 = !{i16 1, i16 1025}
!9 = !{}
!10 = !{!11}
!11 = distinct !{!11, !12, !"__clang_ocl_kern_imp_late_exit: %in"}
!12 = distinct !{!12, !"__clang_ocl_kern_imp_late_exit"}
