; What is used more often than in the source must be one value, and a scalar operand one that all lanes share.
; cpu: gfx942
; emit: mir
; differs: llc lets the pieces of an access read an undefined register each

define <8 x i32> @split_load_with_undefined_index(ptr addrspace(1) inreg %p, i16 %low) {
  %halves = insertelement <2 x i16> undef, i16 %low, i32 0
  %index = bitcast <2 x i16> %halves to i32
  %wide = zext i32 %index to i64
  %q = getelementptr i8, ptr addrspace(1) %p, i64 %wide
  %v = load <8 x i32>, ptr addrspace(1) %q
  ret <8 x i32> %v
}

define i32 @loop_with_undefined_operand(ptr addrspace(1) %p) {
  %old = atomicrmw nand ptr addrspace(1) %p, i32 undef monotonic
  ret i32 %old
}

define <2 x i32> @frozen_vector_with_a_poison_element(i32 %x) {
  %partly = insertelement <2 x i32> poison, i32 %x, i32 0
  %frozen = freeze <2 x i32> %partly
  ret <2 x i32> %frozen
}

define <2 x i32> @undefined_element_that_is_only_moved(i32 %x) {
  %partly = insertelement <2 x i32> undef, i32 %x, i32 0
  ret <2 x i32> %partly
}

define i32 @uniform_load_of_what_the_lanes_stored(ptr addrspace(1) inreg %p, i32 %x) {
  store i32 %x, ptr addrspace(1) %p
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define <2 x i32> @first_lane_before_and_after_a_kill(i32 %x, i1 %stays) {
  %before = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  call void @llvm.amdgcn.kill(i1 %stays)
  %after = call i32 @llvm.amdgcn.readfirstlane.i32(i32 %x)
  %first = insertelement <2 x i32> poison, i32 %before, i32 0
  %both = insertelement <2 x i32> %first, i32 %after, i32 1
  ret <2 x i32> %both
}
