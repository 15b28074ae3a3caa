define i32 @f(ptr addrspace(1) %p) {
  %v = load i32 ptr addrspace(1) %p
  ret i32 %v
}

define void @still_selected(ptr %p) {
  store i32 0, ptr %p
  ret void
}
