; Uses what extension.td adds.
define void @mask(ptr addrspace(1) inreg %masks, ptr addrspace(1) %word) {
  %p = getelementptr inbounds i32, ptr addrspace(1) %masks, i64 4
  %m = call i32 @llvm.amdgcn.global.load.stream(ptr addrspace(1) %p)
  %old = atomicrmw nand ptr addrspace(1) %word, i32 %m syncscope("agent") monotonic
  ret void
}

declare i32 @llvm.amdgcn.global.load.stream(ptr addrspace(1))
