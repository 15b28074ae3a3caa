; These have only flat instructions, with no offset.
; cpu: gfx700 gfx803

define i32 @flat_1(ptr %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 1
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @global_1(ptr addrspace(1) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 1
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @global_minus_1(ptr addrspace(1) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 -1
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}
