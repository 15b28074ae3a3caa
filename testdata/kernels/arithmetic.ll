source_filename = "arithmetic.cl"
target datalayout = "e-m:e-p:64:64-p1:64:64-p2:32:32-p3:32:32-p4:64:64-p5:32:32-p6:32:32-p7:160:256:256:32-p8:128:128:128:48-p9:192:256:256:32-i64:64-v16:16-v24:32-v32:32-v48:64-v96:128-v192:256-v256:256-v512:512-v1024:1024-v2048:2048-n32:64-S32-A5-G1-ni:7:8:9"
target triple = "amdgcn-amd-amdhsa"
%struct.Settings = type { i32, [4 x i16] }
define protected amdgpu_kernel void @narrow_integers(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef align 1 captures(none) %bytes, ptr addrspace(1) noundef align 2 captures(none) %shorts) local_unnamed_addr #0 {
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
  %arrayidx.i = getelementptr inbounds i8, ptr addrspace(1) %bytes, i64 %idxprom.i
  %5 = load i8, ptr addrspace(1) %arrayidx.i, align 1, !amdgpu.noclobber !9
  %arrayidx2.i = getelementptr inbounds i16, ptr addrspace(1) %shorts, i64 %idxprom.i
  %6 = load i16, ptr addrspace(1) %arrayidx2.i, align 2, !amdgpu.noclobber !9
  %conv3.i = sext i8 %5 to i32
  %mul4.i = mul i8 %5, 3
  %add5.i = add i8 %mul4.i, 7
  %7 = ashr i8 %add5.i, 2
  store i8 %7, ptr addrspace(1) %arrayidx.i, align 1
  %mul13.i = mul i16 %6, %6
  %conv16.i = zext i8 %5 to i32
  %8 = or i8 %5, 1
  %conv18.i = zext i8 %8 to i16
  %div.i = udiv i16 %mul13.i, %conv18.i
  store i16 %div.i, ptr addrspace(1) %arrayidx2.i, align 2
  %conv23.i = zext i16 %6 to i32
  %sext.i = shl i32 %conv23.i, 24
  %conv24.i = ashr exact i32 %sext.i, 24
  %cmp.i = icmp sgt i32 %conv24.i, %conv3.i
  %conv26.i = sext i16 %6 to i32
  %cond.i = select i1 %cmp.i, i32 %conv26.i, i32 %conv16.i
  %cmp29.i = icmp sgt i16 %6, 1000
  %conv30.i = zext i1 %cmp29.i to i32
  %add31.i = add nsw i32 %cond.i, %conv30.i
  %arrayidx33.i = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %idxprom.i
  store i32 %add31.i, ptr addrspace(1) %arrayidx33.i, align 4
  ret void
}
define protected amdgpu_kernel void @long_integers(ptr addrspace(1) noundef writeonly align 8 captures(none) %out, ptr addrspace(1) noundef readonly align 8 captures(none) %in, i64 noundef %k) local_unnamed_addr #0 {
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
  %arrayidx.i = getelementptr inbounds i64, ptr addrspace(1) %in, i64 %idxprom.i
  %5 = load <2 x i64>, ptr addrspace(1) %arrayidx.i, align 8
  %6 = extractelement <2 x i64> %5, i64 1
  %7 = extractelement <2 x i64> %5, i64 0
  %mul4.i = mul nsw i64 %6, %7
  %mul5.i = mul nsw i64 %k, %k
  %sub.i = sub nsw i64 %mul4.i, %mul5.i
  %mul6.i = shl nsw i32 %add.i, 2
  %idxprom7.i = sext i32 %mul6.i to i64
  %arrayidx8.i = getelementptr inbounds i64, ptr addrspace(1) %out, i64 %idxprom7.i
  store i64 %sub.i, ptr addrspace(1) %arrayidx8.i, align 8
  %and.i = and i32 %add.i, 63
  %sh_prom.i = zext nneg i32 %and.i to i64
  %shl.i = shl i64 %7, %sh_prom.i
  %shr.i = ashr i64 %6, %sh_prom.i
  %and11.i = and i64 %k, 63
  %shr13.i = lshr i64 %k, %and11.i
  %xor.i = xor i64 %shr.i, %shr13.i
  %xor14.i = xor i64 %xor.i, %shl.i
  %arrayidx18.i = getelementptr i8, ptr addrspace(1) %arrayidx8.i, i64 8
  store i64 %xor14.i, ptr addrspace(1) %arrayidx18.i, align 8
  %cmp.i = icmp slt i64 %7, %6
  br i1 %cmp.i, label %cond.true.i, label %cond.false.i
cond.true.i:
  %or.i = or i64 %7, %k
  br label %__clang_ocl_kern_imp_long_integers.exit
cond.false.i:
  %cmp20.i = icmp ult i64 %7, %k
  br i1 %cmp20.i, label %cond.true22.i, label %cond.false24.i
cond.true22.i:
  %and23.i = and i64 %6, %k
  br label %__clang_ocl_kern_imp_long_integers.exit
cond.false24.i:
  %sub25.i = sub nsw i64 0, %6
  br label %__clang_ocl_kern_imp_long_integers.exit
__clang_ocl_kern_imp_long_integers.exit:
  %cond27.i = phi i64 [ %or.i, %cond.true.i ], [ %and23.i, %cond.true22.i ], [ %sub25.i, %cond.false24.i ]
  %arrayidx31.i = getelementptr i8, ptr addrspace(1) %arrayidx8.i, i64 16
  store i64 %cond27.i, ptr addrspace(1) %arrayidx31.i, align 8
  %cmp32.i = icmp slt i64 %k, 0
  %k..i = select i1 %cmp32.i, i64 %k, i64 %7
  %cond39.i = add nsw i64 %k..i, 4886718345
  %arrayidx43.i = getelementptr i8, ptr addrspace(1) %arrayidx8.i, i64 24
  store i64 %cond39.i, ptr addrspace(1) %arrayidx43.i, align 8
  ret void
}
define protected amdgpu_kernel void @divide_ints(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef readonly align 4 captures(none) %in, i32 noundef %k) local_unnamed_addr #0 {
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
  %arrayidx3.i = getelementptr i8, ptr addrspace(1) %arrayidx.i, i64 4
  %6 = load i32, ptr addrspace(1) %arrayidx3.i, align 4
  %and.i = and i32 %add.i, 31
  %shr.i = ashr i32 %6, %and.i
  %or.i = or i32 %shr.i, 2
  %div.i = sdiv i32 %5, %or.i
  %mul4.i = mul nsw i32 %add.i, 5
  %idxprom5.i = sext i32 %mul4.i to i64
  %arrayidx6.i = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %idxprom5.i
  store i32 %div.i, ptr addrspace(1) %arrayidx6.i, align 4
  %arrayidx9.i = getelementptr i8, ptr addrspace(1) %arrayidx.i, i64 8
  %7 = load i32, ptr addrspace(1) %arrayidx9.i, align 4
  %rem.i = srem i32 %7, %or.i
  %arrayidx13.i = getelementptr i8, ptr addrspace(1) %arrayidx6.i, i64 4
  store i32 %rem.i, ptr addrspace(1) %arrayidx13.i, align 4
  %div14.i = udiv i32 %5, %or.i
  %arrayidx18.i = getelementptr i8, ptr addrspace(1) %arrayidx6.i, i64 8
  store i32 %div14.i, ptr addrspace(1) %arrayidx18.i, align 4
  %8 = load i32, ptr addrspace(1) %arrayidx9.i, align 4
  %rem22.i = urem i32 %8, %or.i
  %arrayidx26.i = getelementptr i8, ptr addrspace(1) %arrayidx6.i, i64 12
  store i32 %rem22.i, ptr addrspace(1) %arrayidx26.i, align 4
  %div27.i = sdiv i32 %5, 7
  %rem28.i = srem i32 %5, 8
  %add29.i = add nsw i32 %div27.i, %rem28.i
  %div30.i = udiv i32 %5, 10
  %add31.i = add nsw i32 %add29.i, %div30.i
  %div32.i = sdiv i32 1000000, %k
  %add33.i = add nsw i32 %add31.i, %div32.i
  %arrayidx37.i = getelementptr i8, ptr addrspace(1) %arrayidx6.i, i64 16
  store i32 %add33.i, ptr addrspace(1) %arrayidx37.i, align 4
  ret void
}
define protected amdgpu_kernel void @divide_longs(ptr addrspace(1) noundef writeonly align 8 captures(none) %out, ptr addrspace(1) noundef readonly align 8 captures(none) %in) local_unnamed_addr #0 {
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
  %arrayidx.i = getelementptr inbounds i64, ptr addrspace(1) %in, i64 %idxprom.i
  %5 = load i64, ptr addrspace(1) %arrayidx.i, align 8, !amdgpu.noclobber !9
  %arrayidx3.i = getelementptr i8, ptr addrspace(1) %arrayidx.i, i64 8
  %6 = load i64, ptr addrspace(1) %arrayidx3.i, align 8
  %and.i = and i32 %add.i, 63
  %sh_prom.i = zext nneg i32 %and.i to i64
  %shr.i = ashr i64 %6, %sh_prom.i
  %or.i = or i64 %shr.i, 2
  %div.i = sdiv i64 %5, %or.i
  %mul4.i = shl nsw i32 %add.i, 2
  %idxprom5.i = sext i32 %mul4.i to i64
  %arrayidx6.i = getelementptr inbounds i64, ptr addrspace(1) %out, i64 %idxprom5.i
  store i64 %div.i, ptr addrspace(1) %arrayidx6.i, align 8
  %arrayidx9.i = getelementptr i8, ptr addrspace(1) %arrayidx.i, i64 16
  %7 = load i64, ptr addrspace(1) %arrayidx9.i, align 8
  %rem.i = srem i64 %7, %or.i
  %arrayidx13.i = getelementptr i8, ptr addrspace(1) %arrayidx6.i, i64 8
  store i64 %rem.i, ptr addrspace(1) %arrayidx13.i, align 8
  %div14.i = udiv i64 %5, %or.i
  %arrayidx18.i = getelementptr i8, ptr addrspace(1) %arrayidx6.i, i64 16
  store i64 %div14.i, ptr addrspace(1) %arrayidx18.i, align 8
  %8 = load i64, ptr addrspace(1) %arrayidx9.i, align 8
  %rem22.i = urem i64 %8, %or.i
  %arrayidx26.i = getelementptr i8, ptr addrspace(1) %arrayidx6.i, i64 24
  store i64 %rem22.i, ptr addrspace(1) %arrayidx26.i, align 8
  ret void
}
define protected amdgpu_kernel void @floats(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef readonly align 4 captures(none) %in, float noundef %k) local_unnamed_addr #0 {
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
  %arrayidx.i = getelementptr inbounds float, ptr addrspace(1) %in, i64 %idxprom.i
  %5 = load <2 x float>, ptr addrspace(1) %arrayidx.i, align 4
  %6 = extractelement <2 x float> %5, i64 1
  %7 = extractelement <2 x float> %5, i64 0
  %div.i = fdiv float %7, %6
  %mul4.i = shl nsw i32 %add.i, 2
  %idxprom5.i = sext i32 %mul4.i to i64
  %arrayidx6.i = getelementptr inbounds float, ptr addrspace(1) %out, i64 %idxprom5.i
  store float %div.i, ptr addrspace(1) %arrayidx6.i, align 4
  %8 = tail call float @llvm.fabs.f32(float %7)
  %fneg.i = fneg float %6
  %9 = tail call float @llvm.maxnum.f32(float %8, float %fneg.i)
  %div7.i = fmul float %6, 1.250000e-01
  %10 = tail call float @llvm.floor.f32(float %div7.i)
  %sub.i = fsub float %9, %10
  %arrayidx11.i = getelementptr i8, ptr addrspace(1) %arrayidx6.i, i64 4
  store float %sub.i, ptr addrspace(1) %arrayidx11.i, align 4
  %cmp.i = fcmp olt float %7, %6
  %mul13.i = fmul float %k, %k
  %11 = tail call float @llvm.copysign.f32(float %mul13.i, float %7)
  %12 = tail call float @llvm.minnum.f32(float %7, float %k)
  %cond.i = select i1 %cmp.i, float %11, float %12
  %arrayidx17.i = getelementptr i8, ptr addrspace(1) %arrayidx6.i, i64 8
  store float %cond.i, ptr addrspace(1) %arrayidx17.i, align 4
  %foldExtExtBinop = fmul <2 x float> %5, %5
  %mul18.i = extractelement <2 x float> %foldExtExtBinop, i64 0
  %13 = tail call float @llvm.sqrt.f32(float %mul18.i)
  %arrayidx22.i = getelementptr i8, ptr addrspace(1) %arrayidx6.i, i64 12
  store float %13, ptr addrspace(1) %arrayidx22.i, align 4
  ret void
}
define protected amdgpu_kernel void @doubles(ptr addrspace(1) noundef writeonly align 8 captures(none) %out, ptr addrspace(1) noundef readonly align 8 captures(none) %in, double noundef %k) local_unnamed_addr #0 {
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
  %arrayidx.i = getelementptr inbounds double, ptr addrspace(1) %in, i64 %idxprom.i
  %5 = load <2 x double>, ptr addrspace(1) %arrayidx.i, align 8
  %6 = extractelement <2 x double> %5, i64 1
  %7 = extractelement <2 x double> %5, i64 0
  %8 = tail call double @llvm.fma.f64(double %7, double %k, double %6)
  %sub.i = fadd double %8, -1.000000e-01
  %mul4.i = mul nsw i32 %add.i, 3
  %idxprom5.i = sext i32 %mul4.i to i64
  %arrayidx6.i = getelementptr inbounds double, ptr addrspace(1) %out, i64 %idxprom5.i
  store double %sub.i, ptr addrspace(1) %arrayidx6.i, align 8
  %div.i = fdiv double %7, %6
  %arrayidx10.i = getelementptr i8, ptr addrspace(1) %arrayidx6.i, i64 8
  store double %div.i, ptr addrspace(1) %arrayidx10.i, align 8
  %cmp.i = fcmp ult double %7, %6
  br i1 %cmp.i, label %cond.false.i, label %cond.true.i
cond.true.i:
  %mul12.i = fmul double %7, -3.000000e+00
  br label %__clang_ocl_kern_imp_doubles.exit
cond.false.i:
  %div13.i = fmul double %6, 2.500000e-01
  %9 = tail call double @llvm.trunc.f64(double %div13.i)
  %conv14.i = sitofp i32 %add.i to double
  %add15.i = fadd double %9, %conv14.i
  br label %__clang_ocl_kern_imp_doubles.exit
__clang_ocl_kern_imp_doubles.exit:
  %cond.i = phi double [ %mul12.i, %cond.true.i ], [ %add15.i, %cond.false.i ]
  %arrayidx19.i = getelementptr i8, ptr addrspace(1) %arrayidx6.i, i64 16
  store double %cond.i, ptr addrspace(1) %arrayidx19.i, align 8
  ret void
}
define protected amdgpu_kernel void @conversions(ptr addrspace(1) noundef align 4 captures(none) %reals, ptr addrspace(1) noundef writeonly align 8 captures(none) %integers, ptr addrspace(1) noundef readonly align 8 captures(none) %in) local_unnamed_addr #0 {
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
  %arrayidx.i = getelementptr inbounds i64, ptr addrspace(1) %in, i64 %idxprom.i
  %5 = load i64, ptr addrspace(1) %arrayidx.i, align 8, !amdgpu.noclobber !9
  %and.i = and i32 %add.i, 63
  %sh_prom.i = zext nneg i32 %and.i to i64
  %shr.i = ashr i64 %5, %sh_prom.i
  %mul1.i = shl nsw i32 %add.i, 2
  %idxprom2.i = sext i32 %mul1.i to i64
  %arrayidx3.i = getelementptr inbounds float, ptr addrspace(1) %reals, i64 %idxprom2.i
  %6 = load float, ptr addrspace(1) %arrayidx3.i, align 4, !amdgpu.noclobber !9
  %conv4.i = trunc i64 %shr.i to i32
  %conv5.i = sitofp i32 %conv4.i to float
  store float %conv5.i, ptr addrspace(1) %arrayidx3.i, align 4
  %conv9.i = sitofp i64 %shr.i to float
  %arrayidx13.i = getelementptr i8, ptr addrspace(1) %arrayidx3.i, i64 4
  store float %conv9.i, ptr addrspace(1) %arrayidx13.i, align 4
  %mul14.i = fmul float %6, 0x3FF00418A0000000
  %conv15.i = fptrunc float %mul14.i to half
  %conv16.i = fpext half %conv15.i to float
  %arrayidx20.i = getelementptr i8, ptr addrspace(1) %arrayidx3.i, i64 8
  store float %conv16.i, ptr addrspace(1) %arrayidx20.i, align 4
  %conv21.i = uitofp i64 %shr.i to double
  %mul22.i = fmul double %conv21.i, 5.000000e-01
  %conv23.i = fptrunc double %mul22.i to float
  %arrayidx27.i = getelementptr i8, ptr addrspace(1) %arrayidx3.i, i64 12
  store float %conv23.i, ptr addrspace(1) %arrayidx27.i, align 4
  %conv28.i = fptosi float %6 to i32
  %7 = tail call float @llvm.fabs.f32(float %6)
  %conv29.i = fptoui float %7 to i32
  %conv31.i = and i32 %conv29.i, 255
  %add32.i = add nsw i32 %conv31.i, %conv28.i
  %conv33.i = sext i32 %add32.i to i64
  %mul34.i = shl nsw i32 %add.i, 1
  %idxprom35.i = sext i32 %mul34.i to i64
  %arrayidx36.i = getelementptr inbounds i64, ptr addrspace(1) %integers, i64 %idxprom35.i
  store i64 %conv33.i, ptr addrspace(1) %arrayidx36.i, align 8
  %mul37.i = fmul float %6, 0x426D1A94A0000000
  %conv38.i = fptosi float %mul37.i to i64
  %arrayidx42.i = getelementptr i8, ptr addrspace(1) %arrayidx36.i, i64 8
  store i64 %conv38.i, ptr addrspace(1) %arrayidx42.i, align 8
  ret void
}
define protected amdgpu_kernel void @bit_tricks(ptr addrspace(1) noundef writeonly align 4 captures(none) %out, ptr addrspace(1) noundef readonly align 4 captures(none) %in) local_unnamed_addr #0 {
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
  %and.i = and i32 %add.i, 31
  %shr.i = lshr i32 %5, %and.i
  %arrayidx3.i = getelementptr i8, ptr addrspace(1) %arrayidx.i, i64 4
  %6 = load i32, ptr addrspace(1) %arrayidx3.i, align 4
  %conv4.i = zext i32 %shr.i to i64
  %shl.i = shl nuw i64 %conv4.i, 32
  %conv5.i = zext i32 %6 to i64
  %or.i = or disjoint i64 %shl.i, %conv5.i
  %7 = tail call range(i32 0, 33) i32 @llvm.ctpop.i32(i32 %shr.i)
  %8 = tail call range(i32 0, 33) i32 @llvm.ctlz.i32(i32 %shr.i, i1 false)
  %mul6.i = mul nuw nsw i32 %8, 100
  %add7.i = add nuw nsw i32 %mul6.i, %7
  %9 = tail call range(i32 0, 33) i32 @llvm.cttz.i32(i32 %shr.i, i1 false)
  %mul13.i = mul nuw nsw i32 %9, 10000
  %add14.i = add nuw nsw i32 %add7.i, %mul13.i
  %mul15.i = shl nsw i32 %add.i, 2
  %idxprom16.i = sext i32 %mul15.i to i64
  %arrayidx17.i = getelementptr inbounds i32, ptr addrspace(1) %out, i64 %idxprom16.i
  store i32 %add14.i, ptr addrspace(1) %arrayidx17.i, align 4
  %10 = tail call i32 @llvm.fshl.i32(i32 %6, i32 %6, i32 %add.i)
  %11 = tail call i32 @llvm.bswap.i32(i32 %shr.i)
  %12 = tail call i32 @llvm.bitreverse.i32(i32 %6)
  %xor.i = xor i32 %10, %12
  %xor18.i = xor i32 %xor.i, %11
  %arrayidx22.i = getelementptr i8, ptr addrspace(1) %arrayidx17.i, i64 4
  store i32 %xor18.i, ptr addrspace(1) %arrayidx22.i, align 4
  %13 = tail call range(i64 0, 65) i64 @llvm.ctpop.i64(i64 %or.i)
  %cast.i = trunc nuw nsw i64 %13 to i32
  %or23.i = or i64 %or.i, 1
  %14 = tail call range(i64 0, 64) i64 @llvm.ctlz.i64(i64 %or23.i, i1 true)
  %cast24.i = trunc nuw nsw i64 %14 to i32
  %mul25.i = mul nuw nsw i32 %cast24.i, 100
  %and27.i = and i32 %add.i, 63
  %sh_prom.i = zext nneg i32 %and27.i to i64
  %shl28.i = shl i64 %or.i, %sh_prom.i
  %or29.i = or i64 %shl28.i, -9223372036854775808
  %15 = tail call range(i64 0, 64) i64 @llvm.cttz.i64(i64 %or29.i, i1 true)
  %cast30.i = trunc nuw nsw i64 %15 to i32
  %mul31.i = mul nuw nsw i32 %cast30.i, 10000
  %arrayidx36.i = getelementptr i8, ptr addrspace(1) %arrayidx17.i, i64 8
  %elt.sat.i = tail call i32 @llvm.usub.sat.i32(i32 %shr.i, i32 %6)
  %elt.max.i = tail call i32 @llvm.smax.i32(i32 %shr.i, i32 %6)
  %shr38.i = ashr i32 %6, 1
  %elt.abs.i = tail call i32 @llvm.abs.i32(i32 %shr38.i, i1 true)
  %elt.sat40.i = tail call i32 @llvm.uadd.sat.i32(i32 %shr.i, i32 %6)
  %add37.i = add i32 %elt.max.i, %elt.abs.i
  %16 = insertelement <2 x i32> poison, i32 %mul25.i, i64 0
  %17 = insertelement <2 x i32> %16, i32 %add37.i, i64 1
  %18 = insertelement <2 x i32> poison, i32 %cast.i, i64 0
  %19 = insertelement <2 x i32> %18, i32 %elt.sat.i, i64 1
  %20 = add <2 x i32> %17, %19
  %21 = insertelement <2 x i32> poison, i32 %mul31.i, i64 0
  %22 = insertelement <2 x i32> %21, i32 %elt.sat40.i, i64 1
  %23 = add <2 x i32> %20, %22
  store <2 x i32> %23, ptr addrspace(1) %arrayidx36.i, align 4
  ret void
}
define protected amdgpu_kernel void @short_vectors(ptr addrspace(1) noundef align 16 captures(none) %points, ptr addrspace(1) noundef align 4 captures(none) %pixels, ptr addrspace(1) noundef align 4 captures(none) %pairs, <4 x float> noundef %scale, i32 noundef %lane) local_unnamed_addr #0 {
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
  %arrayidx.i = getelementptr inbounds <4 x float>, ptr addrspace(1) %points, i64 %idxprom.i
  %5 = load <4 x float>, ptr addrspace(1) %arrayidx.i, align 16, !amdgpu.noclobber !9
  %6 = shufflevector <4 x float> %5, <4 x float> poison, <4 x i32> <i32 3, i32 2, i32 1, i32 0>
  %mul1.i = fmul <4 x float> %scale, %6
  %vecext.i = extractelement <4 x float> %mul1.i, i32 %lane
  %and.i = and i32 %add.i, 3
  %vecins.i = insertelement <4 x float> %mul1.i, float %vecext.i, i32 %and.i
  store <4 x float> %vecins.i, ptr addrspace(1) %arrayidx.i, align 16
  %arrayidx5.i = getelementptr inbounds <4 x i8>, ptr addrspace(1) %pixels, i64 %idxprom.i
  %7 = load <4 x i8>, ptr addrspace(1) %arrayidx5.i, align 4
  %cmp.i = icmp ugt <4 x i8> %7, splat (i8 100)
  %8 = add <4 x i8> %7, <i8 2, i8 1, i8 4, i8 3>
  %add6.i = shufflevector <4 x i8> %8, <4 x i8> poison, <4 x i32> <i32 1, i32 0, i32 3, i32 2>
  %shr.i = lshr <4 x i8> %7, splat (i8 1)
  %cond.i = select <4 x i1> %cmp.i, <4 x i8> %add6.i, <4 x i8> %shr.i
  store <4 x i8> %cond.i, ptr addrspace(1) %arrayidx5.i, align 4
  %arrayidx11.i = getelementptr inbounds <2 x i16>, ptr addrspace(1) %pairs, i64 %idxprom.i
  %9 = load <2 x i16>, ptr addrspace(1) %arrayidx11.i, align 4
  %10 = shufflevector <2 x i16> %9, <2 x i16> poison, <2 x i32> <i32 1, i32 0>
  %astype.i = bitcast <4 x i8> %7 to <2 x i16>
  %mul12.i = mul <2 x i16> %10, %astype.i
  store <2 x i16> %mul12.i, ptr addrspace(1) %arrayidx11.i, align 4
  ret void
}
define protected amdgpu_kernel void @ids(ptr addrspace(1) noundef writeonly align 4 captures(none) %out) local_unnamed_addr #1 {
entry:
  %0 = tail call align 4 dereferenceable(64) ptr addrspace(4) @llvm.amdgcn.dispatch.ptr()
  %1 = getelementptr inbounds nuw i8, ptr addrspace(4) %0, i64 12
  %2 = load i32, ptr addrspace(4) %1, align 4, !range !10, !invariant.load !9
  %3 = getelementptr inbounds nuw i8, ptr addrspace(4) %0, i64 16
  %4 = load i32, ptr addrspace(4) %3, align 4, !range !10, !invariant.load !9
  %5 = tail call i32 @llvm.amdgcn.workgroup.id.z()
  %6 = tail call align 8 dereferenceable(256) ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr()
  %7 = tail call i32 @llvm.amdgcn.workitem.id.z()
  %8 = tail call i32 @llvm.amdgcn.workgroup.id.y()
  %9 = getelementptr inbounds nuw i8, ptr addrspace(4) %6, i64 14
  %10 = tail call i32 @llvm.amdgcn.workitem.id.y()
  %11 = load <2 x i16>, ptr addrspace(4) %9, align 2, !invariant.load !9
  %12 = zext <2 x i16> %11 to <2 x i32>
  %13 = insertelement <2 x i32> poison, i32 %8, i64 0
  %14 = insertelement <2 x i32> %13, i32 %5, i64 1
  %15 = mul <2 x i32> %14, %12
  %16 = insertelement <2 x i32> poison, i32 %10, i64 0
  %17 = insertelement <2 x i32> %16, i32 %7, i64 1
  %18 = add <2 x i32> %15, %17
  %19 = extractelement <2 x i32> %18, i64 1
  %mul1.i = mul i32 %19, %4
  %20 = extractelement <2 x i32> %18, i64 0
  %add5.i = add i32 %20, %mul1.i
  %mul6.i = mul i32 %add5.i, %2
  %21 = tail call i32 @llvm.amdgcn.workgroup.id.x()
  %22 = getelementptr inbounds nuw i8, ptr addrspace(4) %6, i64 12
  %23 = load i16, ptr addrspace(4) %22, align 4, !range !8, !invariant.load !9, !noundef !9
  %conv7.i = zext nneg i16 %23 to i32
  %mul8.i = mul i32 %21, %conv7.i
  %24 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %add9.i = add i32 %mul8.i, %24
  %add10.i = add i32 %add9.i, %mul6.i
  %shl.i = shl nuw nsw i32 %10, 4
  %shl11.i = shl nuw nsw i32 %7, 8
  %shl13.i = shl i32 %21, 12
  %shl15.i = shl i32 %8, 16
  %shl17.i = shl i32 %5, 20
  %25 = or i32 %shl11.i, %shl.i
  %26 = or i32 %25, %shl13.i
  %27 = or i32 %26, %shl15.i
  %28 = or i32 %27, %shl17.i
  %or18.i = or i32 %28, %24
  %idxprom.i = zext i32 %add10.i to i64
  %arrayidx.i = getelementptr inbounds nuw i32, ptr addrspace(1) %out, i64 %idxprom.i
  store i32 %or18.i, ptr addrspace(1) %arrayidx.i, align 4
  ret void
}
define protected amdgpu_kernel void @mixed_arguments(i8 noundef %a, ptr addrspace(1) noundef writeonly align 8 captures(none) %out, i16 noundef %b, i8 noundef %c, i64 noundef %d, ptr addrspace(4) noundef readonly byref(%struct.Settings) align 4 captures(none) %0, half noundef %e) local_unnamed_addr #2 {
entry:
  %settings.i = alloca %struct.Settings, align 4, addrspace(5)
  %coerce.sroa.0.0.copyload = load i32, ptr addrspace(4) %0, align 4, !amdgpu.noclobber !9
  %coerce.sroa.2.0..sroa_idx = getelementptr inbounds nuw i8, ptr addrspace(4) %0, i64 4
  call void @llvm.lifetime.start.p5(ptr addrspace(5) %settings.i)
  %1 = getelementptr inbounds nuw i8, ptr addrspace(5) %settings.i, i32 4
  %2 = load <4 x i16>, ptr addrspace(4) %coerce.sroa.2.0..sroa_idx, align 4
  store <4 x i16> %2, ptr addrspace(5) %1, align 4
  %3 = tail call i32 @llvm.amdgcn.workitem.id.x()
  %conv.i = sext i8 %a to i64
  %conv2.i = zext i16 %b to i64
  %add.i = add nsw i64 %conv2.i, %conv.i
  %conv3.i = zext i8 %c to i64
  %add4.i = add nsw i64 %add.i, %conv3.i
  %add6.i = add nsw i64 %add4.i, %d
  %conv7.i = sext i32 %coerce.sroa.0.0.copyload to i64
  %mul.i = mul nsw i64 %add6.i, %conv7.i
  %and.i = and i32 %3, 3
  %arrayidx.i = getelementptr inbounds nuw i16, ptr addrspace(5) %1, i32 %and.i
  %4 = load i16, ptr addrspace(5) %arrayidx.i, align 2
  %conv8.i = sext i16 %4 to i64
  %conv10.i = fptosi half %e to i32
  %conv11.i = sext i32 %conv10.i to i64
  %add9.i = add i64 %mul.i, %conv11.i
  %add12.i = add i64 %add9.i, %conv8.i
  %idxprom13.i = zext nneg i32 %3 to i64
  %arrayidx14.i = getelementptr inbounds nuw i64, ptr addrspace(1) %out, i64 %idxprom13.i
  store i64 %add12.i, ptr addrspace(1) %arrayidx14.i, align 8
  call void @llvm.lifetime.end.p5(ptr addrspace(5) %settings.i)
  ret void
}
declare noundef i32 @llvm.amdgcn.workgroup.id.x() #3
declare noundef align 4 ptr addrspace(4) @llvm.amdgcn.implicitarg.ptr() #3
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.x() #3
declare float @llvm.fabs.f32(float) #4
declare float @llvm.maxnum.f32(float, float) #4
declare float @llvm.floor.f32(float) #4
declare float @llvm.copysign.f32(float, float) #4
declare float @llvm.minnum.f32(float, float) #4
declare float @llvm.sqrt.f32(float) #4
declare double @llvm.fma.f64(double, double, double) #4
declare double @llvm.trunc.f64(double) #4
declare i32 @llvm.ctpop.i32(i32) #4
declare i32 @llvm.ctlz.i32(i32, i1 immarg) #3
declare i32 @llvm.cttz.i32(i32, i1 immarg) #3
declare i32 @llvm.fshl.i32(i32, i32, i32) #4
declare i32 @llvm.bswap.i32(i32) #4
declare i32 @llvm.bitreverse.i32(i32) #4
declare i64 @llvm.ctpop.i64(i64) #4
declare i64 @llvm.ctlz.i64(i64, i1 immarg) #3
declare i64 @llvm.cttz.i64(i64, i1 immarg) #3
declare i32 @llvm.usub.sat.i32(i32, i32) #4
declare i32 @llvm.smax.i32(i32, i32) #4
declare i32 @llvm.abs.i32(i32, i1 immarg) #3
declare i32 @llvm.uadd.sat.i32(i32, i32) #4
declare noundef nonnull align 4 ptr addrspace(4) @llvm.amdgcn.dispatch.ptr() #3
declare noundef i32 @llvm.amdgcn.workgroup.id.z() #3
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.z() #3
declare noundef i32 @llvm.amdgcn.workgroup.id.y() #3
declare noundef range(i32 0, 1024) i32 @llvm.amdgcn.workitem.id.y() #3
declare void @llvm.lifetime.start.p5(ptr addrspace(5) captures(none)) #5
declare void @llvm.lifetime.end.p5(ptr addrspace(5) captures(none)) #5
attributes #0 = { mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: readwrite) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #1 = { mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: write) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workitem-id-x" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #2 = { mustprogress nofree norecurse nosync nounwind willreturn memory(argmem: write) "amdgpu-agpr-alloc"="0" "amdgpu-flat-work-group-size"="1,256" "amdgpu-no-cluster-id-x" "amdgpu-no-cluster-id-y" "amdgpu-no-cluster-id-z" "amdgpu-no-completion-action" "amdgpu-no-default-queue" "amdgpu-no-dispatch-id" "amdgpu-no-dispatch-ptr" "amdgpu-no-flat-scratch-init" "amdgpu-no-heap-ptr" "amdgpu-no-hostcall-ptr" "amdgpu-no-implicitarg-ptr" "amdgpu-no-lds-kernel-id" "amdgpu-no-multigrid-sync-arg" "amdgpu-no-queue-ptr" "amdgpu-no-workgroup-id-x" "amdgpu-no-workgroup-id-y" "amdgpu-no-workgroup-id-z" "amdgpu-no-workitem-id-x" "amdgpu-no-workitem-id-y" "amdgpu-no-workitem-id-z" "no-trapping-math"="true" "stack-protector-buffer-size"="8" "uniform-work-group-size"="true" }
attributes #3 = { nocallback nofree nosync nounwind speculatable willreturn memory(none) }
attributes #4 = { nocallback nocreateundeforpoison nofree nosync nounwind speculatable willreturn memory(none) }
attributes #5 = { nocallback nofree nosync nounwind willreturn memory(argmem: readwrite) }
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
!10 = !{i32 1, i32 0}
