; One function for each combine.
; cpu: gfx900

define i32 @constants(ptr addrspace(1) %b) {
  %c = mul i64 3, 4
  %p = getelementptr i8, ptr addrspace(1) %b, i64 %c
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @casts(ptr addrspace(1) inreg %b, i32 %i) {
  %m = and i32 %i, 255
  %t = trunc i32 %m to i16
  %x = zext i16 %t to i32
  %w = sext i32 %x to i64
  %p = getelementptr i8, ptr addrspace(1) %b, i64 %w
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define void @parts(ptr addrspace(1) %p, <2 x i16> %v) {
  %e = extractelement <2 x i16> %v, i32 1
  store i16 %e, ptr addrspace(1) %p
  ret void
}

define i32 @merge_offsets(ptr addrspace(1) %b) {
  %a = getelementptr i8, ptr addrspace(1) %b, i64 8
  %p = getelementptr i8, ptr addrspace(1) %a, i64 4
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define <8 x i32> @keep_inbounds(ptr %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 32
  %v = load <8 x i32>, ptr %p
  ret <8 x i32> %v
}

define i32 @constant_outermost(ptr addrspace(1) %b, i64 %i) {
  %a = getelementptr i8, ptr addrspace(1) %b, i64 8
  %p = getelementptr i8, ptr addrspace(1) %a, i64 %i
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @distribute_shift(ptr addrspace(1) %b, i64 %i) {
  %j = add i64 %i, 3
  %p = getelementptr i32, ptr addrspace(1) %b, i64 %j
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @narrow_shift(ptr addrspace(1) inreg %b, i32 %i) {
  %m = and i32 %i, 1023
  %x = zext i32 %m to i64
  %p = getelementptr i32, ptr addrspace(1) %b, i64 %x
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @narrow_imports(ptr addrspace(1) inreg %b, i32 %i) {
entry:
  %m = and i32 %i, 1023
  %x = zext i32 %m to i64
  store volatile i64 %x, ptr addrspace(1) %b
  %c = icmp eq i32 %i, 7
  br i1 %c, label %use, label %out
out:
  ret i32 0
use:
  %p = getelementptr i32, ptr addrspace(1) %b, i64 %x
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @uniform_first(ptr addrspace(1) inreg %b, i64 inreg %u, i32 %i) {
  %x = zext i32 %i to i64
  %s = add i64 %u, %x
  %p = getelementptr i8, ptr addrspace(1) %b, i64 %s
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @high_half_add(ptr addrspace(1) inreg %b) {
  %p = getelementptr i8, ptr addrspace(1) %b, i64 4294967296
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i64 @extending_loads(ptr addrspace(1) %p) {
  %v = load i16, ptr addrspace(1) %p
  %x = sext i16 %v to i64
  ret i64 %x
}

define float @converted_load(ptr addrspace(1) %p) {
  %v = load i8, ptr addrspace(1) %p
  %x = sitofp i8 %v to float
  ret float %x
}

define i32 @narrow_loads(ptr addrspace(1) %p) {
  %w = load i64, ptr addrspace(1) %p
  %s = lshr i64 %w, 32
  %v = trunc i64 %s to i32
  ret i32 %v
}

define i32 @join_loads(ptr addrspace(1) %p) {
  %q = getelementptr i8, ptr addrspace(1) %p, i64 2
  %a = load i16, ptr addrspace(1) %p, align 4
  %b = load i16, ptr addrspace(1) %q
  %x = zext i16 %a to i32
  %y = zext i16 %b to i32
  %s = shl i32 %y, 16
  %v = or i32 %x, %s
  ret i32 %v
}

define i32 @select_of_loads(ptr %p, ptr %q, i1 %c) {
  %a = load i32, ptr %p
  %b = load i32, ptr %q
  %v = select i1 %c, i32 %a, i32 %b
  ret i32 %v
}

define i32 @redundant_accesses(ptr addrspace(1) %p, i32 %x) {
  store i32 0, ptr addrspace(1) %p
  store i32 %x, ptr addrspace(1) %p
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define void @merge_stores(ptr addrspace(1) %p) {
  %q = getelementptr i8, ptr addrspace(1) %p, i64 4
  store i32 1, ptr addrspace(1) %p
  store i32 2, ptr addrspace(1) %q
  ret void
}

define <2 x i16> @d16_loads(ptr addrspace(1) %p, <2 x i16> %old) {
  %h = load i16, ptr addrspace(1) %p
  %r = insertelement <2 x i16> %old, i16 %h, i32 1
  ret <2 x i16> %r
}

define i32 @forwarded_past_a_neighbour(ptr addrspace(1) %p, i32 %x, i32 %y) {
  %q = getelementptr i8, ptr addrspace(1) %p, i64 4
  store i32 %x, ptr addrspace(1) %p
  store i32 %y, ptr addrspace(1) %q
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}

define i32 @not_forwarded_past_an_overlap(ptr addrspace(1) %p, i32 %x, i16 %y) {
  %q = getelementptr i8, ptr addrspace(1) %p, i64 2
  store i32 %x, ptr addrspace(1) %p
  store i16 %y, ptr addrspace(1) %q
  %v = load i32, ptr addrspace(1) %p
  ret i32 %v
}
