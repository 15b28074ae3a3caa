; Neither of these may be folded on gfx1250.
; cpu: gfx1250
; differs: LLVM 22 miscompiles both

define i32 @zext(ptr addrspace(1) inreg %b, i32 %i) {
  %x = zext i32 %i to i64
  %a = getelementptr i8, ptr addrspace(1) %b, i64 %x
  %p = getelementptr inbounds i8, ptr addrspace(1) %a, i64 16
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @shift_may_wrap(ptr addrspace(1) inreg %b, i32 %i) {
  %m = shl i32 %i, 2
  %x = sext i32 %m to i64
  %a = getelementptr i8, ptr addrspace(1) %b, i64 %x
  %p = getelementptr inbounds i8, ptr addrspace(1) %a, i64 16
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}
