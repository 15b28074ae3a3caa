define <2 x i32> @f(ptr addrspace(1) %p) {
  %v = call <2 x i32> @llvm.amdgcn.global.load.tr.b64.v2i32(ptr addrspace(1) %p)
  ret <2 x i32> %v
}
