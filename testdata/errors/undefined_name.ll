define i32 @f(ptr addrspace(1) %p) {
  %v = load i32, ptr addrspace(1) %q
  ret i32 %v
}
