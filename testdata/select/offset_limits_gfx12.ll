; Each limit of the immediate offset, and one past it.
; cpu: gfx1200 gfx1250

define i32 @flat_minus_8388609(ptr %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 -8388609
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @flat_minus_8388608(ptr %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 -8388608
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @flat_8388607(ptr %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 8388607
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @flat_8388608(ptr %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 8388608
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @global_minus_8388609(ptr addrspace(1) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 -8388609
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @uniform_global_minus_8388609(ptr addrspace(1) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 -8388609
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @global_minus_8388608(ptr addrspace(1) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 -8388608
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @uniform_global_minus_8388608(ptr addrspace(1) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 -8388608
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @global_8388607(ptr addrspace(1) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 8388607
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @uniform_global_8388607(ptr addrspace(1) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 8388607
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @global_8388608(ptr addrspace(1) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 8388608
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @uniform_global_8388608(ptr addrspace(1) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 8388608
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @scratch_minus_8388609(ptr addrspace(5) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 -8388609
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @uniform_scratch_minus_8388609(ptr addrspace(5) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 -8388609
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @scratch_minus_8388608(ptr addrspace(5) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 -8388608
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @uniform_scratch_minus_8388608(ptr addrspace(5) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 -8388608
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @scratch_8388607(ptr addrspace(5) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 8388607
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @uniform_scratch_8388607(ptr addrspace(5) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 8388607
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @scratch_8388608(ptr addrspace(5) %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 8388608
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}

define i32 @uniform_scratch_8388608(ptr addrspace(5) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(5) %b, i32 8388608
  %v = load i32, ptr addrspace(5) %p
  ret i32 %v
}
