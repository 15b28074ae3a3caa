; Each limit of the immediate offset, and one past it.
; cpu: gfx900:+enable-flat-scratch gfx942

define i32 @flat_minus_1(ptr %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 -1
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @flat_4095(ptr %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 4095
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @flat_4096(ptr %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 4096
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @global_minus_4097(ptr addrspace(1) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 -4097
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @uniform_global_minus_4097(ptr addrspace(1) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 -4097
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @global_minus_4096(ptr addrspace(1) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 -4096
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @uniform_global_minus_4096(ptr addrspace(1) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 -4096
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @global_4095(ptr addrspace(1) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 4095
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @uniform_global_4095(ptr addrspace(1) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 4095
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @global_4096(ptr addrspace(1) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 4096
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @uniform_global_4096(ptr addrspace(1) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 4096
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @scratch_minus_1(ptr addrspace(5) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 -1
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @uniform_scratch_minus_1(ptr addrspace(5) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 -1
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @scratch_4095(ptr addrspace(5) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 4095
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @uniform_scratch_4095(ptr addrspace(5) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 4095
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @scratch_4096(ptr addrspace(5) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 4096
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @uniform_scratch_4096(ptr addrspace(5) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 4096
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}
