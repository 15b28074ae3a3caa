; A uniform base with a 32-bit lane offset.
; cpu: gfx942

define i32 @zext(ptr addrspace(1) inreg %b, i32 %i) {
  %x = zext i32 %i to i64
  %a = getelementptr i8, ptr addrspace(1) %b, i64 %x
  %p = getelementptr inbounds i8, ptr addrspace(1) %a, i64 16
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @sext(ptr addrspace(1) inreg %b, i32 %i) {
  %x = sext i32 %i to i64
  %a = getelementptr i8, ptr addrspace(1) %b, i64 %x
  %p = getelementptr inbounds i8, ptr addrspace(1) %a, i64 16
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @unbounded_index(ptr addrspace(1) inreg %b, i32 %i) {
  %x = zext i32 %i to i64
  %a = getelementptr i32, ptr addrspace(1) %b, i64 %x
  %p = getelementptr inbounds i8, ptr addrspace(1) %a, i64 16
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @masked_index(ptr addrspace(1) inreg %b, i32 %i) {
  %m = and i32 %i, 1023
  %x = sext i32 %m to i64
  %a = getelementptr i32, ptr addrspace(1) %b, i64 %x
  %p = getelementptr inbounds i8, ptr addrspace(1) %a, i64 16
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @large_offset(ptr addrspace(1) inreg %b, i32 %i) {
  %x = zext i32 %i to i64
  %a = getelementptr i8, ptr addrspace(1) %b, i64 %x
  %p = getelementptr inbounds i8, ptr addrspace(1) %a, i64 4100
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}
