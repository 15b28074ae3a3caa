; gfx1250 scales a signed lane offset by the size of the access.
; cpu: gfx1250

define i32 @same_size(ptr addrspace(1) inreg %b, i32 %i) {
  %x = sext i32 %i to i64
  %a = getelementptr i32, ptr addrspace(1) %b, i64 %x
  %p = getelementptr inbounds i8, ptr addrspace(1) %a, i64 16
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @other_size(ptr addrspace(1) inreg %b, i32 %i) {
  %x = sext i32 %i to i64
  %a = getelementptr i64, ptr addrspace(1) %b, i64 %x
  %p = getelementptr inbounds i8, ptr addrspace(1) %a, i64 16
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @bytes(ptr addrspace(1) inreg %b, i32 %i) {
  %x = sext i32 %i to i64
  %a = getelementptr i8, ptr addrspace(1) %b, i64 %x
  %p = getelementptr inbounds i8, ptr addrspace(1) %a, i64 16
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @shift_without_wrap(ptr addrspace(1) inreg %b, i32 %i) {
  %m = shl nsw i32 %i, 2
  %x = sext i32 %m to i64
  %a = getelementptr i8, ptr addrspace(1) %b, i64 %x
  %p = getelementptr inbounds i8, ptr addrspace(1) %a, i64 16
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}
