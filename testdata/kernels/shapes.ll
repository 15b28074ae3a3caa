; Kernels in shapes that OpenCL C does not give. This file has no source: edit it as it is.
target triple = "amdgcn-amd-amdhsa"

@dynamic = external addrspace(3) global [0 x i8], align 16
@bytes = internal addrspace(3) global [400 x i8] undef, align 1
@cells = internal addrspace(3) global [8 x i32] undef, align 8
@calls = protected addrspace(1) global i32 40

; As Triton writes a kernel: masked vector accesses, and a reduction through LDS of unstated size.
define amdgpu_kernel void @masked_rows(ptr addrspace(1) inreg %out, ptr addrspace(1) inreg %in, i32 inreg %n) #0 {
entry:
  %row = call i32 @llvm.amdgcn.workgroup.id.x()
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %first = shl nuw nsw i32 %item, 1
  %one = insertelement <2 x i32> poison, i32 %first, i64 0
  %both = shufflevector <2 x i32> %one, <2 x i32> poison, <2 x i32> zeroinitializer
  %columns = or disjoint <2 x i32> %both, <i32 0, i32 1>
  %n.one = insertelement <2 x i32> poison, i32 %n, i64 0
  %n.both = shufflevector <2 x i32> %n.one, <2 x i32> poison, <2 x i32> zeroinitializer
  %mask = icmp slt <2 x i32> %columns, %n.both
  %start = shl i32 %row, 7
  %index = add i32 %start, %first
  %any = extractelement <2 x i1> %mask, i64 0
  br i1 %any, label %load, label %reduce
load:
  %from = getelementptr half, ptr addrspace(1) %in, i32 %index
  %loaded = load <2 x half>, ptr addrspace(1) %from, align 4
  br label %reduce
reduce:
  %pair = phi <2 x half> [ %loaded, %load ], [ zeroinitializer, %entry ]
  %wide = fpext <2 x half> %pair to <2 x float>
  %masked = select <2 x i1> %mask, <2 x float> %wide, <2 x float> splat (float -1.0e3)
  %own = call float @llvm.vector.reduce.fmax.v2f32(<2 x float> %masked)
  %slot = getelementptr float, ptr addrspace(3) @dynamic, i32 %item
  store float %own, ptr addrspace(3) %slot
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %all = load <64 x float>, ptr addrspace(3) @dynamic, align 16
  %largest = call float @llvm.vector.reduce.fmax.v64f32(<64 x float> %all)
  %largest.one = insertelement <2 x float> poison, float %largest, i64 0
  %largest.both = shufflevector <2 x float> %largest.one, <2 x float> poison, <2 x i32> zeroinitializer
  %shifted = fsub <2 x float> %wide, %largest.both
  %narrow = fptrunc <2 x float> %shifted to <2 x half>
  %result = select <2 x i1> %mask, <2 x half> %narrow, <2 x half> zeroinitializer
  %to = getelementptr half, ptr addrspace(1) %out, i32 %index
  store <2 x half> %result, ptr addrspace(1) %to, align 4
  ret void
}

define amdgpu_kernel void @odd_types(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %start = mul i32 %group, 40
  %i = add i32 %start, %item
  %from = getelementptr <16 x i8>, ptr addrspace(1) %in, i32 %i
  %bytes = load <16 x i8>, ptr addrspace(1) %from
  %signs = icmp slt <16 x i8> %bytes, zeroinitializer
  %mask = bitcast <16 x i1> %signs to i16
  %a = zext i16 %mask to i32
  %sum = call i8 @llvm.vector.reduce.add.v16i8(<16 x i8> %bytes)
  %b = zext i8 %sum to i32
  %wide = bitcast <16 x i8> %bytes to i128
  %low = trunc i128 %wide to i20
  %fields = bitcast i20 %low to <4 x i5>
  %largest = call i5 @llvm.vector.reduce.umax.v4i5(<4 x i5> %fields)
  %c = zext i5 %largest to i32
  %high = lshr i128 %wide, 72
  %three = trunc i128 %high to i24
  %d = zext i24 %three to i32
  %v0 = insertelement <4 x i32> poison, i32 %a, i64 0
  %v1 = insertelement <4 x i32> %v0, i32 %b, i64 1
  %v2 = insertelement <4 x i32> %v1, i32 %c, i64 2
  %v3 = insertelement <4 x i32> %v2, i32 %d, i64 3
  %to = getelementptr <4 x i32>, ptr addrspace(1) %out, i32 %i
  store <4 x i32> %v3, ptr addrspace(1) %to
  ret void
}

; Each work-item moves a different number of bytes, up or down, and fills some.
define amdgpu_kernel void @move_bytes(ptr addrspace(1) %data) #0 {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr [40 x i8], ptr addrspace(1) %data, i32 %item
  %from = getelementptr i8, ptr addrspace(1) %own, i32 8
  %to = getelementptr i8, ptr addrspace(1) %own, i32 %item
  call void @llvm.memmove.p1.p1.i32(ptr addrspace(1) %to, ptr addrspace(1) %from, i32 %item, i1 false)
  %count = lshr i32 %item, 1
  %start = sub i32 40, %count
  %tail = getelementptr i8, ptr addrspace(1) %own, i32 %start
  %byte = trunc i32 %item to i8
  call void @llvm.memset.p1.i32(ptr addrspace(1) %tail, i8 %byte, i32 %count, i1 false)
  ret void
}

; The second array lies beyond the immediates of gfx942 and gfx1100.
define amdgpu_kernel void @large_frame(ptr addrspace(1) %data) #0 {
  %near = alloca [1250 x i32], align 4, addrspace(5)
  %far = alloca [64 x i32], align 4, addrspace(5)
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr i32, ptr addrspace(1) %data, i32 %item
  %value = load i32, ptr addrspace(1) %own
  %last = getelementptr inbounds i32, ptr addrspace(5) %near, i32 1249
  store volatile i32 %value, ptr addrspace(5) %last
  call void @llvm.memset.p5.i32(ptr addrspace(5) align 4 %far, i8 0, i32 256, i1 false)
  %third = getelementptr inbounds i32, ptr addrspace(5) %far, i32 3
  store volatile i32 77, ptr addrspace(5) %third
  %chosen = getelementptr inbounds i32, ptr addrspace(5) %far, i32 %item
  %a = load volatile i32, ptr addrspace(5) %chosen
  %b = load volatile i32, ptr addrspace(5) %last
  %sum = add i32 %a, %b
  %result = add i32 %sum, %item
  store i32 %result, ptr addrspace(1) %own
  ret void
}

define amdgpu_kernel void @unaligned_lds(ptr addrspace(1) %out, ptr addrspace(1) %in) #0 {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %from = getelementptr [5 x i8], ptr addrspace(1) %in, i32 %item
  %own = getelementptr [5 x i8], ptr addrspace(3) @bytes, i32 %item
  call void @llvm.memcpy.p3.p1.i32(ptr addrspace(3) %own, ptr addrspace(1) %from, i32 5, i1 false)
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %neighbour = xor i32 %item, 1
  %other = getelementptr [5 x i8], ptr addrspace(3) @bytes, i32 %neighbour
  %record = load <{ i8, i32 }>, ptr addrspace(3) %other, align 1
  %byte = extractvalue <{ i8, i32 }> %record, 0
  %word = extractvalue <{ i8, i32 }> %record, 1
  %extended = sext i8 %byte to i32
  %result = xor i32 %word, %extended
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %item
  store i32 %result, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @lds_atomics(ptr addrspace(1) %out) #0 {
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  store <8 x i32> zeroinitializer, ptr addrspace(3) @cells, align 8
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %centred = sub i32 %item, 40
  %single = uitofp i32 %item to float
  %double = uitofp i32 %item to double
  %triple = mul i32 %item, 3
  %added = zext i32 %triple to i64
  %p1 = getelementptr i32, ptr addrspace(3) @cells, i32 1
  %p2 = getelementptr i32, ptr addrspace(3) @cells, i32 2
  %p3 = getelementptr i32, ptr addrspace(3) @cells, i32 3
  %p4 = getelementptr i32, ptr addrspace(3) @cells, i32 4
  %p6 = getelementptr i32, ptr addrspace(3) @cells, i32 6
  %r0 = atomicrmw min ptr addrspace(3) @cells, i32 %centred syncscope("workgroup") monotonic
  %r1 = atomicrmw umax ptr addrspace(3) %p1, i32 %item syncscope("workgroup") monotonic
  %r2 = atomicrmw uinc_wrap ptr addrspace(3) %p2, i32 6 syncscope("workgroup") monotonic
  %r3 = atomicrmw fadd ptr addrspace(3) %p3, float %single syncscope("workgroup") monotonic
  %r6 = atomicrmw fmax ptr addrspace(3) %p6, double %double syncscope("workgroup") monotonic
  br label %retry
retry:
  %guess = phi i64 [ 0, %entry ], [ %seen, %retry ]
  %sum = add i64 %guess, %added
  %outcome = cmpxchg ptr addrspace(3) %p4, i64 %guess, i64 %sum syncscope("workgroup") acq_rel monotonic
  %seen = extractvalue { i64, i1 } %outcome, 0
  %won = extractvalue { i64, i1 } %outcome, 1
  br i1 %won, label %done, label %retry
done:
  fence syncscope("workgroup") release
  call void @llvm.amdgcn.s.barrier()
  fence syncscope("workgroup") acquire
  %all = load <8 x i32>, ptr addrspace(3) @cells, align 8
  store <8 x i32> %all, ptr addrspace(1) %out
  ret void
}

; Workgroups run in order on the simulator.
define amdgpu_kernel void @count_calls(ptr addrspace(1) %out) #0 {
  %group = call i32 @llvm.amdgcn.workgroup.id.x()
  %before = atomicrmw add ptr addrspace(1) @calls, i32 1 seq_cst
  %after = add i32 %before, 1
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %group
  store i32 %after, ptr addrspace(1) %to
  ret void
}

define amdgpu_kernel void @brain_floats(ptr addrspace(1) %data) #0 {
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %own = getelementptr <2 x bfloat>, ptr addrspace(1) %data, i32 %item
  %pair = load <2 x bfloat>, ptr addrspace(1) %own
  %squares = fmul <2 x bfloat> %pair, %pair
  store <2 x bfloat> %squares, ptr addrspace(1) %own
  ret void
}

; %shared counts as uniform, since only one path defines it. The other path must not overwrite it.
; %mixed has a uniform element that lanes take out of a loop at different times.
define amdgpu_kernel void @undefined_inputs(ptr addrspace(1) %out, i32 %n) #0 {
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %odd = trunc i32 %item to i1
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %item
  br i1 %odd, label %defines, label %leaves
defines:
  %product = mul i32 %n, 3
  br label %join
leaves:
  store volatile i32 0, ptr addrspace(1) %to
  br label %join
join:
  %shared = phi i32 [ %product, %defines ], [ poison, %leaves ]
  %chosen = select i1 %odd, i32 %shared, i32 -1
  %limit = urem i32 %item, 5
  br label %loop
loop:
  %k = phi i32 [ 0, %join ], [ %next, %loop ]
  %next = add i32 %k, 1
  %tripled = mul i32 %k, 3
  %half = insertelement <2 x i32> poison, i32 %tripled, i64 0
  %mixed = insertelement <2 x i32> %half, i32 %chosen, i64 1
  %last = icmp eq i32 %k, %limit
  br i1 %last, label %done, label %loop
done:
  %result = call i32 @llvm.vector.reduce.add.v2i32(<2 x i32> %mixed)
  store i32 %result, ptr addrspace(1) %to
  ret void
}

; So many bytes of arguments are loaded where they are used.
define amdgpu_kernel void @many_arguments(i8 %small, <32 x i32> %table, ptr addrspace(1) %out, i16 %limit) #0 {
entry:
  %item = call i32 @llvm.amdgcn.workitem.id.x()
  %short = trunc i32 %item to i16
  %below = icmp slt i16 %short, %limit
  br i1 %below, label %extend, label %join
extend:
  %extended = sext i8 %small to i16
  br label %join
join:
  %bias = phi i16 [ %extended, %extend ], [ %limit, %entry ]
  %wide = sext i16 %bias to i32
  %element = extractelement <32 x i32> %table, i32 %item
  %result = add i32 %element, %wide
  %to = getelementptr i32, ptr addrspace(1) %out, i32 %item
  store i32 %result, ptr addrspace(1) %to
  ret void
}

attributes #0 = { "amdgpu-flat-work-group-size"="1,256" }
