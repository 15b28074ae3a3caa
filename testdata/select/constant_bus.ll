; A negative offset that does not fit is added by the scalar unit only where the constant bus is full.
; cpu: gfx900 gfx1030

define i32 @minus_4100(ptr addrspace(1) inreg %b) {
  %p = getelementptr inbounds i8, ptr addrspace(1) %b, i64 -4100
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}
