; Each limit of the immediate offset, and one past it.
; cpu: gfx1030:+enable-flat-scratch

define i32 @flat_minus_1(ptr %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 -1
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @flat_2047(ptr %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 2047
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @flat_2048(ptr %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 2048
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @global_minus_2049(ptr addrspace(1) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 -2049
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @uniform_global_minus_2049(ptr addrspace(1) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 -2049
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @global_minus_2048(ptr addrspace(1) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 -2048
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @uniform_global_minus_2048(ptr addrspace(1) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 -2048
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @global_2047(ptr addrspace(1) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 2047
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @uniform_global_2047(ptr addrspace(1) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 2047
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @global_2048(ptr addrspace(1) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 2048
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @uniform_global_2048(ptr addrspace(1) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 2048
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @scratch_minus_2049(ptr addrspace(5) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 -2049
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @uniform_scratch_minus_2049(ptr addrspace(5) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 -2049
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @scratch_minus_2048(ptr addrspace(5) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 -2048
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @uniform_scratch_minus_2048(ptr addrspace(5) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 -2048
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @scratch_2047(ptr addrspace(5) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 2047
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @uniform_scratch_2047(ptr addrspace(5) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 2047
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @scratch_2048(ptr addrspace(5) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 2048
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @uniform_scratch_2048(ptr addrspace(5) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 2048
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}
