source_filename = "memory.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"
%struct.Link = type { i64, i32 }
%struct.Record = type { [11 x i32] }
@squares = hidden local_unnamed_addr addrspace(4) constant [8 x i16] [i16 0, i16 -1, i16 4, i16 -9, i16 16, i16 -25, i16 36, i16 -49], align 2
@weights = hidden local_unnamed_addr addrspace(4) constant [4 x float] [float 5.000000e-01, float 1.500000e+00, float -2.000000e+00, float 8.000000e+00], align 4
@generic_pointer.shared = internal addrspace(3) global [64 x i32] undef, align 4
define protected amdgpu_kernel void @stencil(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef readonly align 4 captures(none) %in, i32 noundef %width, i32 noundef %height) local_unnamed_addr #0 {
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
  %cmp.i = icmp sgt i32 %add.i, 0
  %cmp5.i = icmp sgt i32 %add3.i, 0
  %or.cond.i.not = select i1 %cmp.i, i1 %cmp5.i, i1 false
  %sub.i = add nsw i32 %width, -1
  %cmp8.not.i = icmp slt i32 %add.i, %sub.i
  %or.cond46.i = select i1 %or.cond.i.not, i1 %cmp8.not.i, i1 false
  %sub11.i = add nsw i32 %height, -1
  %cmp12.not.i = icmp slt i32 %add3.i, %sub11.i
  %or.cond47.i = select i1 %or.cond46.i, i1 %cmp12.not.i, i1 false
  br i1 %or.cond47.i, label %if.end.i, label %__clang_ocl_kern_imp_stencil.exit
if.end.i:
  %mul14.i = mul nsw i32 %add3.i, %width
  %idx.ext.i = sext i32 %mul14.i to i64
  %add.ptr.i = getelementptr inbounds float, ptr addrspace(1) %in, i64 %idx.ext.i
  %idx.ext15.i = zext nneg i32 %add.i to i64
  %add.ptr16.i = getelementptr inbounds nuw float, ptr addrspace(1) %add.ptr.i, i64 %idx.ext15.i
  %arrayidx.i = getelementptr inbounds i8, ptr addrspace(1) %add.ptr16.i, i64 -4
  %9 = load float, ptr addrspace(1) %arrayidx.i, align 4, !amdgpu.noclobber !9
  %arrayidx17.i = getelementptr inbounds nuw i8, ptr addrspace(1) %add.ptr16.i, i64 4
  %10 = load float, ptr addrspace(1) %arrayidx17.i, align 4, !amdgpu.noclobber !9
  %add18.i = fadd float %9, %10
  %sub19.i = sub nsw i32 0, %width
  %idxprom.i = sext i32 %sub19.i to i64
  %arrayidx20.i = getelementptr inbounds float, ptr addrspace(1) %add.ptr16.i, i64 %idxprom.i
  %11 = load float, ptr addrspace(1) %arrayidx20.i, align 4, !amdgpu.noclobber !9
  %add21.i = fadd float %add18.i, %11
  %idxprom22.i = sext i32 %width to i64
  %arrayidx23.i = getelementptr inbounds float, ptr addrspace(1) %add.ptr16.i, i64 %idxprom22.i
  %12 = load float, ptr addrspace(1) %arrayidx23.i, align 4, !amdgpu.noclobber !9
  %add24.i = fadd float %add21.i, %12
  %13 = load float, ptr addrspace(1) %add.ptr16.i, align 4, !amdgpu.noclobber !9
  %14 = tail call float @llvm.fmuladd.f32(float %13, float -4.000000e+00, float %add24.i)
  %add28.i = add nsw i32 %mul14.i, %add.i
  %idxprom29.i = sext i32 %add28.i to i64
  %arrayidx30.i = getelementptr inbounds float, ptr addrspace(1) %out, i64 %idxprom29.i
  store float %14, ptr addrspace(1) %arrayidx30.i, align 4
  br label %__clang_ocl_kern_imp_stencil.exit
__clang_ocl_kern_imp_stencil.exit:
  ret void
}
define protected amdgpu_kernel void @half_pairs(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef writeonly align 2 captures(none) %high, ptr addrspace(1) noundef readonly align 2 captures(none) %in, ptr addrspace(1) noundef readonly align 4 captures(none) %pairs) local_unnamed_addr #1 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %idxprom.i = zext nneg i32 %0 to i64
  %arrayidx.i = getelementptr inbounds nuw half, ptr addrspace(1) %in, i64 %idxprom.i
  %1 = load half, ptr addrspace(1) %arrayidx.i, align 2, !amdgpu.noclobber !9
  %vecinit.i = insertelement <2 x half> poison, half %1, i64 0
  %sub.i = sub nsw i32 127, %0
  %idxprom1.i = zext i32 %sub.i to i64
  %arrayidx2.i = getelementptr inbounds nuw half, ptr addrspace(1) %in, i64 %idxprom1.i
  %2 = load half, ptr addrspace(1) %arrayidx2.i, align 2, !amdgpu.noclobber !9
  %vecinit3.i = insertelement <2 x half> %vecinit.i, half %2, i64 1
  %arrayidx5.i = getelementptr inbounds nuw <2 x half>, ptr addrspace(1) %out, i64 %idxprom.i
  store <2 x half> %vecinit3.i, ptr addrspace(1) %arrayidx5.i, align 4
  %arrayidx7.i = getelementptr inbounds nuw <2 x half>, ptr addrspace(1) %pairs, i64 %idxprom.i
  %3 = load <2 x half>, ptr addrspace(1) %arrayidx7.i, align 4
  %4 = extractelement <2 x half> %3, i64 1
  %arrayidx9.i = getelementptr inbounds nuw half, ptr addrspace(1) %high, i64 %idxprom.i
  store half %4, ptr addrspace(1) %arrayidx9.i, align 2
  %arrayidx11.i = getelementptr inbounds nuw i8, ptr addrspace(1) %arrayidx.i, i64 64
  %5 = load half, ptr addrspace(1) %arrayidx11.i, align 2
  %6 = insertelement <2 x half> %3, half %5, i64 0
  %arrayidx14.i = getelementptr inbounds nuw i8, ptr addrspace(1) %arrayidx5.i, i64 256
  store <2 x half> %6, ptr addrspace(1) %arrayidx14.i, align 4
  %sub15.i = sub nsw i32 63, %0
  %idxprom16.i = zext i32 %sub15.i to i64
  %arrayidx17.i = getelementptr inbounds nuw <2 x half>, ptr addrspace(1) %pairs, i64 %idxprom16.i
  %7 = load <2 x half>, ptr addrspace(1) %arrayidx17.i, align 4
  %8 = tail call <2 x half> @llvm.fmuladd.v2f16(<2 x half> %vecinit3.i, <2 x half> %7, <2 x half> splat (half 0xH3800))
  %arrayidx20.i = getelementptr inbounds nuw i8, ptr addrspace(1) %arrayidx5.i, i64 512
  store <2 x half> %8, ptr addrspace(1) %arrayidx20.i, align 4
  ret void
}
define protected amdgpu_kernel void @private_array(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef readonly align 4 captures(none) %in, i32 noundef %pick) local_unnamed_addr #2 {
entry:
  %table.i = alloca [80 x i32], align 4, addrspace(5)
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %1 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %2 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 12
  %3 = load i16, ptr addrspace(4) %2, align 4, !range !8, !invariant.load !9, !noundef !9
  %conv.i = zext nneg i16 %3 to i32
  %mul.i = mul i32 %0, %conv.i
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add.i = add i32 %mul.i, %4
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %table.i) #12
  %broadcast.splatinsert = insertelement <2 x i32> poison, i32 %add.i, i64 0
  %broadcast.splat = shufflevector <2 x i32> %broadcast.splatinsert, <2 x i32> poison, <2 x i32> zeroinitializer
  br label %vector.body
vector.body:
  %index = phi i32 [ 0, %entry ], [ %index.next, %vector.body ]
  %5 = zext nneg i32 %index to i64
  %6 = getelementptr inbounds nuw i32, ptr addrspace(1) %in, i64 %5
  %wide.load = load <2 x i32>, ptr addrspace(1) %6, align 4
  %7 = mul nsw <2 x i32> %wide.load, %broadcast.splat
  %8 = getelementptr inbounds nuw i32, ptr addrspace(5) %table.i, i32 %index
  store <2 x i32> %7, ptr addrspace(5) %8, align 4
  %index.next = add nuw i32 %index, 2
  %9 = icmp eq i32 %index.next, 80
  br i1 %9, label %__clang_ocl_kern_imp_private_array.exit, label %vector.body
__clang_ocl_kern_imp_private_array.exit:
  %idxprom5.i = sext i32 %add.i to i64
  %arrayidx6.i = getelementptr inbounds i32, ptr addrspace(1) %in, i64 %idxprom5.i
  %10 = load i32, ptr addrspace(1) %arrayidx6.i, align 4, !amdgpu.noclobber !9
  %and.i = and i32 %10, 63
  %arrayidx8.i = getelementptr inbounds nuw i32, ptr addrspace(5) %table.i, i32 %and.i
  %11 = load i32, ptr addrspace(5) %arrayidx8.i, align 4
  %add9.i = add nsw i32 %11, 1000
  store i32 %add9.i, ptr addrspace(5) %arrayidx8.i, align 4
  %add12.i = add nsw i32 %10, %add.i
  %and13.i = and i32 %add12.i, 63
  %arrayidx15.i = getelementptr inbounds nuw i32, ptr addrspace(5) %table.i, i32 %and13.i
  %12 = load i32, ptr addrspace(5) %arrayidx15.i, align 4
  %arrayidx17.i = getelementptr inbounds i32, ptr addrspace(5) %table.i, i32 %pick
  %13 = load i32, ptr addrspace(5) %arrayidx17.i, align 4
  %add18.i = add nsw i32 %13, %12
  %arrayidx19.i = getelementptr inbounds nuw i8, ptr addrspace(5) %table.i, i32 316
  %14 = load i32, ptr addrspace(5) %arrayidx19.i, align 4
  %sub.i = sub i32 %add18.i, %14
  %arrayidx21.i = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %idxprom5.i
  store i32 %sub.i, ptr addrspace(1) %arrayidx21.i, align 4
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %table.i) #12
  ret void
}
define protected amdgpu_kernel void @private_bytes(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef readonly align 4 captures(none) %in) local_unnamed_addr #3 {
entry:
  %bytes.i = alloca [64 x i8], align 1, addrspace(5)
  %shorts.i = alloca [8 x i16], align 2, addrspace(5)
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x()
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %bytes.i) #12
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %shorts.i) #12
  br label %for.body.i
for.body.i:
  %k.0.i1 = phi i32 [ 0, %entry ], [ %inc.i, %for.body.i ]
  %mul.i = mul nuw nsw i32 %k.0.i1, 5
  %add.i = add nuw nsw i32 %mul.i, %0
  %conv.i = trunc i32 %add.i to i8
  %arrayidx.i = getelementptr inbounds nuw i8, ptr addrspace(5) %bytes.i, i32 %k.0.i1
  store volatile i8 %conv.i, ptr addrspace(5) %arrayidx.i, align 1
  %inc.i = add nuw nsw i32 %k.0.i1, 1
  %exitcond.not = icmp eq i32 %inc.i, 64
  br i1 %exitcond.not, label %for.body7.i, label %for.body.i
for.body7.i:
  %k1.0.i2 = phi i32 [ %inc14.i, %for.body7.i ], [ 0, %for.body.i ]
  %1 = trunc nuw nsw i32 %k1.0.i2 to i16
  %conv9.i = mul nsw i16 %1, -1000
  %add10.i = add nuw nsw i32 %k1.0.i2, %0
  %and.i = and i32 %add10.i, 7
  %arrayidx12.i = getelementptr inbounds nuw i16, ptr addrspace(5) %shorts.i, i32 %and.i
  store volatile i16 %conv9.i, ptr addrspace(5) %arrayidx12.i, align 2
  %inc14.i = add nuw nsw i32 %k1.0.i2, 1
  %exitcond3.not = icmp eq i32 %inc14.i, 8
  br i1 %exitcond3.not, label %__clang_ocl_kern_imp_private_bytes.exit, label %for.body7.i
__clang_ocl_kern_imp_private_bytes.exit:
  %and16.i = shl nuw nsw i32 %0, 3
  %2 = and i32 %and16.i, 8
  %cond.idx.i = xor i32 %2, 8
  %cond.i = getelementptr inbounds nuw i8, ptr addrspace(5) %shorts.i, i32 %cond.idx.i
  %cond.ascast.i = addrspacecast ptr addrspace(5) %cond.i to ptr
  %idxprom18.i = zext nneg i32 %0 to i64
  %arrayidx19.i = getelementptr inbounds nuw i32, ptr addrspace(1) %in, i64 %idxprom18.i
  %3 = load i32, ptr addrspace(1) %arrayidx19.i, align 4, !amdgpu.noclobber !9
  %and20.i = and i32 %3, 63
  %arrayidx22.i = getelementptr inbounds nuw i8, ptr addrspace(5) %bytes.i, i32 %and20.i
  %4 = load volatile i8, ptr addrspace(5) %arrayidx22.i, align 1
  %conv23.i = sext i8 %4 to i32
  %5 = load volatile i16, ptr %cond.ascast.i, align 2, !noalias.addrspace !10
  %conv24.i = sext i16 %5 to i32
  %add25.i = add nsw i32 %conv24.i, %conv23.i
  %arrayidx27.i = getelementptr inbounds nuw i32, ptr addrspace(1) %out, i64 %idxprom18.i
  store i32 %add25.i, ptr addrspace(1) %arrayidx27.i, align 4
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %shorts.i) #12
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %bytes.i) #12
  ret void
}
define protected amdgpu_kernel void @generic_pointer(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef align 4 %in) local_unnamed_addr #4 {
entry:
  %own.i = alloca [4 x i32], align 4, addrspace(5)
  %chosen.i = alloca ptr, align 8, addrspace(5)
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %own.i) #12
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add.i = add nuw nsw i32 %0, 100
  %arrayidx.i = getelementptr inbounds nuw i32, ptr addrspace(3) @generic_pointer.shared, i32 %0
  store i32 %add.i, ptr addrspace(3) %arrayidx.i, align 4
  br label %vector.body
vector.body:
  %index = phi i32 [ 0, %entry ], [ %index.next, %vector.body ]
  %vec.ind = phi <2 x i32> [ <i32 0, i32 1>, %entry ], [ %vec.ind.next, %vector.body ]
  %1 = or disjoint <2 x i32> %vec.ind, splat (i32 200)
  %2 = getelementptr inbounds nuw i32, ptr addrspace(5) %own.i, i32 %index
  store <2 x i32> %1, ptr addrspace(5) %2, align 4
  %index.next = add nuw i32 %index, 2
  %vec.ind.next = add nuw nsw <2 x i32> %vec.ind, splat (i32 2)
  %3 = icmp eq i32 %index.next, 4
  br i1 %3, label %__clang_ocl_kern_imp_generic_pointer.exit, label %vector.body
__clang_ocl_kern_imp_generic_pointer.exit:
  %idxprom.i = zext nneg i32 %0 to i64
  %4 = addrspacecast ptr addrspace(1) %in to ptr
  %add.ptr.i = getelementptr inbounds nuw i32, ptr %4, i64 %idxprom.i
  %5 = insertelement <3 x ptr> poison, ptr %add.ptr.i, i64 0
  %add.ptr5.i = getelementptr inbounds nuw i32, ptr addrspacecast (ptr addrspace(3) @generic_pointer.shared to ptr), i64 %idxprom.i
  %6 = insertelement <3 x ptr> %5, ptr %add.ptr5.i, i64 1
  %arraydecay.ascast.i = addrspacecast ptr addrspace(5) %own.i to ptr
  %and.i = and i32 %0, 3
  %idx.ext7.i = zext nneg i32 %and.i to i64
  %add.ptr8.i = getelementptr inbounds nuw i32, ptr %arraydecay.ascast.i, i64 %idx.ext7.i
  %7 = insertelement <3 x ptr> %6, ptr %add.ptr8.i, i64 2
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %chosen.i)
  %rem.i.lhs.trunc = trunc nuw nsw i32 %0 to i16
  %rem.i2 = urem i16 %rem.i.lhs.trunc, 3
  %rem.i.zext = zext nneg i16 %rem.i2 to i32
  %8 = extractelement <3 x ptr> %7, i32 %rem.i.zext
  store volatile ptr %8, ptr addrspace(5) %chosen.i, align 8
  %chosen.i.0.chosen.i.0.chosen.i.0.chosen.0..i = load volatile ptr, ptr addrspace(5) %chosen.i, align 8
  %9 = load i32, ptr %chosen.i.0.chosen.i.0.chosen.i.0.chosen.0..i, align 4
  %add11.i = add nsw i32 %9, 5000
  store i32 %add11.i, ptr %chosen.i.0.chosen.i.0.chosen.i.0.chosen.0..i, align 4
  %arrayidx13.i = getelementptr inbounds nuw i32, ptr addrspace(1) %in, i64 %idxprom.i
  %10 = load i32, ptr addrspace(1) %arrayidx13.i, align 4
  %11 = load i32, ptr addrspace(3) %arrayidx.i, align 4
  %mul.i = mul nsw i32 %11, 3
  %add16.i = add nsw i32 %mul.i, %10
  %arrayidx19.i = getelementptr inbounds nuw i32, ptr addrspace(5) %own.i, i32 %and.i
  %12 = load i32, ptr addrspace(5) %arrayidx19.i, align 4
  %mul20.i = mul nsw i32 %12, 7
  %add21.i = add nsw i32 %add16.i, %mul20.i
  %arrayidx23.i = getelementptr inbounds nuw i32, ptr addrspace(1) %out, i64 %idxprom.i
  store i32 %add21.i, ptr addrspace(1) %arrayidx23.i, align 4
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %chosen.i)
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %own.i) #12
  ret void
}
define protected amdgpu_kernel void @far_offsets(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef readonly align 4 captures(none) %in) local_unnamed_addr #1 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add.ptr.i = getelementptr inbounds nuw i8, ptr addrspace(1) %in, i64 12000
  %idx.ext.i = zext nneg i32 %0 to i64
  %add.ptr1.i = getelementptr inbounds nuw i32, ptr addrspace(1) %add.ptr.i, i64 %idx.ext.i
  %arrayidx.i = getelementptr inbounds i8, ptr addrspace(1) %add.ptr1.i, i64 -11996
  %1 = load i32, ptr addrspace(1) %arrayidx.i, align 4, !amdgpu.noclobber !9
  %arrayidx2.i = getelementptr inbounds i8, ptr addrspace(1) %add.ptr1.i, i64 -4096
  %2 = load i32, ptr addrspace(1) %arrayidx2.i, align 4, !amdgpu.noclobber !9
  %mul.i = shl i32 %2, 1
  %add.i = add i32 %mul.i, %1
  %arrayidx3.i = getelementptr inbounds nuw i8, ptr addrspace(1) %add.ptr1.i, i64 4092
  %3 = load <2 x i32>, ptr addrspace(1) %arrayidx3.i, align 4
  %4 = mul <2 x i32> %3, <i32 3, i32 5>
  %5 = extractelement <2 x i32> %4, i64 0
  %add5.i = add i32 %add.i, %5
  %6 = extractelement <2 x i32> %4, i64 1
  %add8.i = add i32 %add5.i, %6
  %arrayidx9.i = getelementptr inbounds nuw i8, ptr addrspace(1) %add.ptr1.i, i64 10000
  %7 = load i32, ptr addrspace(1) %arrayidx9.i, align 4, !amdgpu.noclobber !9
  %mul10.i = mul i32 %7, 7
  %add11.i = add i32 %add8.i, %mul10.i
  %arrayidx12.i = getelementptr inbounds nuw i32, ptr addrspace(1) %out, i64 %idx.ext.i
  store i32 %add11.i, ptr addrspace(1) %arrayidx12.i, align 4
  %cmp.i = icmp eq i32 %0, 0
  br i1 %cmp.i, label %if.then.i, label %__clang_ocl_kern_imp_far_offsets.exit
if.then.i:
  %arrayidx14.i = getelementptr inbounds nuw i8, ptr addrspace(1) %out, i64 8000
  %arrayidx13.i = getelementptr inbounds nuw i8, ptr addrspace(1) %in, i64 20000
  %8 = load i32, ptr addrspace(1) %arrayidx13.i, align 4
  store i32 %8, ptr addrspace(1) %arrayidx14.i, align 4
  br label %__clang_ocl_kern_imp_far_offsets.exit
__clang_ocl_kern_imp_far_offsets.exit:
  ret void
}
define protected amdgpu_kernel void @pointer_chase(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef readonly align 8 captures(address) %links) local_unnamed_addr #2 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %1 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %2 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 12
  %3 = load i16, ptr addrspace(4) %2, align 4, !range !8, !invariant.load !9, !noundef !9
  %conv.i = zext nneg i16 %3 to i32
  %mul.i = mul i32 %0, %conv.i
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add.i = add i32 %mul.i, %4
  %idx.ext.i = sext i32 %add.i to i64
  %cmp.not.i1 = icmp eq i32 %add.i, 0
  br i1 %cmp.not.i1, label %__clang_ocl_kern_imp_pointer_chase.exit, label %for.body.i.preheader
for.body.i.preheader:
  %add.ptr.i.idx = shl nsw i64 %idx.ext.i, 4
  %add.ptr.i = getelementptr inbounds i8, ptr addrspace(1) %links, i64 %add.ptr.i.idx
  br label %for.body.i
for.body.i:
  %link.0.i3 = phi ptr addrspace(1) [ %add.ptr3.i, %for.body.i ], [ %add.ptr.i, %for.body.i.preheader ]
  %sum.0.i2 = phi i32 [ %add2.i, %for.body.i ], [ 0, %for.body.i.preheader ]
  %value.i = getelementptr inbounds nuw i8, ptr addrspace(1) %link.0.i3, i64 8
  %5 = load i32, ptr addrspace(1) %value.i, align 8
  %add2.i = add nsw i32 %5, %sum.0.i2
  %6 = load i64, ptr addrspace(1) %link.0.i3, align 8
  %add.ptr3.i = getelementptr inbounds %struct.Link, ptr addrspace(1) %link.0.i3, i64 %6
  %cmp.not.i = icmp eq ptr addrspace(1) %add.ptr3.i, %links
  br i1 %cmp.not.i, label %__clang_ocl_kern_imp_pointer_chase.exit, label %for.body.i
__clang_ocl_kern_imp_pointer_chase.exit:
  %sum.0.i.lcssa = phi i32 [ 0, %entry ], [ %add2.i, %for.body.i ]
  %arrayidx.i = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %idx.ext.i
  store i32 %sum.0.i.lcssa, ptr addrspace(1) %arrayidx.i, align 4
  ret void
}
define protected amdgpu_kernel void @constant_table(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, i32 noundef %pick) local_unnamed_addr #5 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %and.i = and i32 %0, 7
  %idxprom.i = zext nneg i32 %and.i to i64
  %arrayidx.i = getelementptr inbounds nuw i16, ptr addrspace(4) @squares, i64 %idxprom.i
  %1 = load i16, ptr addrspace(4) %arrayidx.i, align 2
  %conv1.i = sitofp i16 %1 to float
  %idxprom2.i = sext i32 %pick to i64
  %arrayidx3.i = getelementptr inbounds float, ptr addrspace(4) @weights, i64 %idxprom2.i
  %2 = load float, ptr addrspace(4) %arrayidx3.i, align 4
  %mul.i = fmul float %2, %conv1.i
  %idxprom4.i = zext nneg i32 %0 to i64
  %arrayidx5.i = getelementptr inbounds nuw float, ptr addrspace(1) %out, i64 %idxprom4.i
  store float %mul.i, ptr addrspace(1) %arrayidx5.i, align 4
  ret void
}
define protected amdgpu_kernel void @copy_records(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef readonly align 4 captures(none) %in) local_unnamed_addr #6 {
entry:
  %0 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %1 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %2 = getelementptr inbounds nuw i8, ptr addrspace(4) %1, i64 12
  %3 = load i16, ptr addrspace(4) %2, align 4, !range !8, !invariant.load !9, !noundef !9
  %conv.i = zext nneg i16 %3 to i32
  %mul.i = mul i32 %0, %conv.i
  %4 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add.i = add i32 %mul.i, %4
  %and.i = and i32 %add.i, 1
  %tobool.not.i = icmp eq i32 %and.i, 0
  %idxprom3.i = sext i32 %add.i to i64
  %arrayidx4.i = getelementptr inbounds %struct.Record, ptr addrspace(1) %out, i64 %idxprom3.i
  br i1 %tobool.not.i, label %if.else.i, label %if.then.i
if.then.i:
  %5 = getelementptr %struct.Record, ptr addrspace(1) %in, i64 %idxprom3.i
  %arrayidx2.i = getelementptr i8, ptr addrspace(1) %5, i64 -44
  tail call void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) noundef align 4 dereferenceable(44) %arrayidx4.i, ptr addrspace(1) noundef align 4 dereferenceable(44) %arrayidx2.i, i64 44, i1 false)
  br label %__clang_ocl_kern_imp_copy_records.exit
if.else.i:
  tail call void @llvm.memset.p1.i64(ptr addrspace(1) noundef align 4 dereferenceable(44) %arrayidx4.i, i8 17, i64 44, i1 false)
  br label %__clang_ocl_kern_imp_copy_records.exit
__clang_ocl_kern_imp_copy_records.exit:
  ret void
}
define protected amdgpu_kernel void @wide_vectors(ptr addrspace(1) noundef writeonly align 32 captures(none) %out, ptr addrspace(1) noundef readonly align 32 captures(none) %in, ptr addrspace(1) noundef writeonly align 16 captures(none) %triples) local_unnamed_addr #6 {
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
  %arrayidx.i = getelementptr inbounds <8 x i32>, ptr addrspace(1) %in, i64 %idxprom.i
  %5 = load <8 x i32>, ptr addrspace(1) %arrayidx.i, align 32, !amdgpu.noclobber !9
  %6 = shufflevector <8 x i32> %5, <8 x i32> poison, <8 x i32> <i32 7, i32 6, i32 5, i32 4, i32 3, i32 2, i32 1, i32 0>
  %mul1.i = shl <8 x i32> %5, splat (i32 1)
  %add2.i = add <8 x i32> %6, %mul1.i
  %arrayidx4.i = getelementptr inbounds <8 x i32>, ptr addrspace(1) %out, i64 %idxprom.i
  store <8 x i32> %add2.i, ptr addrspace(1) %arrayidx4.i, align 32
  %7 = shufflevector <8 x i32> %5, <8 x i32> poison, <3 x i32> <i32 1, i32 3, i32 5>
  %8 = shufflevector <8 x i32> %5, <8 x i32> poison, <3 x i32> <i32 0, i32 2, i32 4>
  %sub.i = sub <3 x i32> %7, %8
  %arrayidx6.i = getelementptr inbounds <3 x i32>, ptr addrspace(1) %triples, i64 %idxprom.i
  store <3 x i32> %sub.i, ptr addrspace(1) %arrayidx6.i, align 16
  ret void
}
declare void @llvm.lifetime.start.p5(ptr addrspace(5) captures(none)) #7
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #8
declare noundef align 4 ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr() #8
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #8
declare noundef i32 @llvm.amdgcn.workgroup.id.y() #8
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.y() #8
declare float @llvm.fmuladd.f32(float, float, float) #9
declare void @llvm.lifetime.end.p5(ptr addrspace(5) captures(none)) #7
declare <2 x half> @llvm.fmuladd.v2f16(<2 x half>, <2 x half>, <2 x half>) #9
declare void @llvm.memcpy.p1.p1.i64(ptr addrspace(1) noalias writeonly captures(none), ptr addrspace(1) noalias readonly captures(none), i64, i1 immarg) #10
declare void @llvm.memset.p1.i64(ptr addrspace(1) writeonly captures(none), i8, i64, i1 immarg) #11
attributes #0 = { mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: readwrite) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #1 = { mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: readwrite) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #2 = { nofree norecurse nosync nounwind memory(argmem: readwrite) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #3 = { nofree norecurse nounwind memory(argmem: readwrite, inaccessiblemem: readwrite) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #4 = { nofree norecurse nounwind memory(readwrite, target_mem0: none, target_mem1: none) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #5 = { mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: write) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #6 = { mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: readwrite) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #7 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
attributes #8 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #9 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #10 = { nocallback nofree nounwind willreturn memory(argmem: readwrite) }
attributes #11 = { nocallback nofree nounwind willreturn memory(argmem: write) }
attributes #12 = { nounwind }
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
!10 = !{i32 1, i32 5, i32 6, i32 10}
