; Transposed loads and the atomics that are intrinsics.
; cpu: gfx1200

define <8 x half> @transposed(ptr addrspace(1) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  %r = call <8 x half> @llvm.amdgcn.global.load.tr.b128.v8f16(ptr addrspace(1) %p)
  ret <8 x half> %r
}

define <8 x half> @transposed_uniform(ptr addrspace(1) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  %r = call <8 x half> @llvm.amdgcn.global.load.tr.b128.v8f16(ptr addrspace(1) %p)
  ret <8 x half> %r
}

define i64 @ordered_add(ptr addrspace(1) %b, i64 %v) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  %r = call i64 @llvm.amdgcn.global.atomic.ordered.add.b64(ptr addrspace(1) %p, i64 %v)
  ret i64 %r
}

define i64 @ordered_add_uniform(ptr addrspace(1) inreg %b, i64 %v) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  %r = call i64 @llvm.amdgcn.global.atomic.ordered.add.b64(ptr addrspace(1) %p, i64 %v)
  ret i64 %r
}

define float @fmin_num(ptr %b, float %v) {
  %p = getelementptr inbounds i8, ptr %b, i64 16
  %r = call float @llvm.amdgcn.flat.atomic.fmin.num.f32.p0.f32(ptr %p, float %v)
  ret float %r
}

define float @fmin_num_uniform(ptr inreg %b, float %v) {
  %p = getelementptr inbounds i8, ptr %b, i64 16
  %r = call float @llvm.amdgcn.flat.atomic.fmin.num.f32.p0.f32(ptr %p, float %v)
  ret float %r
}
