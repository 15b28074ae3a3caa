define i32 @f(ptr addrspace(1) %p) {
  %v = load atomic i32, ptr addrspace(1) %p acquire, align 2
  ret i32 %v
}
