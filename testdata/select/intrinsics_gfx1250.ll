; Prefetches, and monitored, cluster, asynchronous and cooperative transfers.
; cpu: gfx1250

define void @prefetch(ptr addrspace(1) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  call void @llvm.amdgcn.global.prefetch(ptr addrspace(1) %p, i32 8)
  ret void
}

define void @prefetch_uniform(ptr addrspace(1) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  call void @llvm.amdgcn.global.prefetch(ptr addrspace(1) %p, i32 8)
  ret void
}

define void @generic_prefetch(ptr %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 16
  call void @llvm.prefetch.p0(ptr %p, i32 0, i32 1, i32 1)
  ret void
}

define void @generic_prefetch_uniform(ptr inreg %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 16
  call void @llvm.prefetch.p0(ptr %p, i32 0, i32 1, i32 1)
  ret void
}

define <2 x i32> @monitor(ptr addrspace(1) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  %r = call <2 x i32> @llvm.amdgcn.global.load.monitor.b64.v2i32(ptr addrspace(1) %p, i32 1)
  ret <2 x i32> %r
}

define <2 x i32> @monitor_uniform(ptr addrspace(1) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  %r = call <2 x i32> @llvm.amdgcn.global.load.monitor.b64.v2i32(ptr addrspace(1) %p, i32 1)
  ret <2 x i32> %r
}

define i32 @flat_monitor(ptr %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 16
  %r = call i32 @llvm.amdgcn.flat.load.monitor.b32.i32(ptr %p, i32 0)
  ret i32 %r
}

define i32 @flat_monitor_uniform(ptr inreg %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 16
  %r = call i32 @llvm.amdgcn.flat.load.monitor.b32.i32(ptr %p, i32 0)
  ret i32 %r
}

define i32 @cluster(ptr addrspace(1) %b, i32 inreg %mask) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  %r = call i32 @llvm.amdgcn.cluster.load.b32.i32(ptr addrspace(1) %p, i32 0, i32 %mask)
  ret i32 %r
}

define i32 @cluster_uniform(ptr addrspace(1) inreg %b, i32 inreg %mask) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  %r = call i32 @llvm.amdgcn.cluster.load.b32.i32(ptr addrspace(1) %p, i32 0, i32 %mask)
  ret i32 %r
}

define void @async_load(ptr addrspace(1) %b, ptr addrspace(3) inreg %lds) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  call void @llvm.amdgcn.global.load.async.to.lds.b64(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 8, i32 0)
  ret void
}

define void @async_load_uniform(ptr addrspace(1) inreg %b, ptr addrspace(3) inreg %lds) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  call void @llvm.amdgcn.global.load.async.to.lds.b64(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 8, i32 0)
  ret void
}

define void @async_store(ptr addrspace(1) %b, ptr addrspace(3) inreg %lds) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  call void @llvm.amdgcn.global.store.async.from.lds.b8(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 8, i32 0)
  ret void
}

define void @async_store_uniform(ptr addrspace(1) inreg %b, ptr addrspace(3) inreg %lds) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 16
  call void @llvm.amdgcn.global.store.async.from.lds.b8(ptr addrspace(1) %p, ptr addrspace(3) %lds, i32 8, i32 0)
  ret void
}

define <4 x i32> @cooperative(ptr %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 16
  %r = call <4 x i32> @llvm.amdgcn.cooperative.atomic.load.8x16B.p0(ptr %p, i32 0, metadata !0)
  ret <4 x i32> %r
}

define <4 x i32> @cooperative_uniform(ptr inreg %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 16
  %r = call <4 x i32> @llvm.amdgcn.cooperative.atomic.load.8x16B.p0(ptr %p, i32 0, metadata !0)
  ret <4 x i32> %r
}

!0 = !{!"agent"}
