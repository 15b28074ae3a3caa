define i32 @signed(ptr addrspace(1) inreg %base, i32 %offset) {
  %p = getelementptr i8, ptr addrspace(1) %base, i32 %offset
  %value = load i32, ptr addrspace(1) %p
  ret i32 %value
}
