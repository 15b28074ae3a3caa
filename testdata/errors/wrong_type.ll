define i32 @f(ptr addrspace(1) %p) {
  %v = load i64, ptr addrspace(1) %p
  ret i32 %v
}
