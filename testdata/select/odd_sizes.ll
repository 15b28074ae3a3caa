; Wide, odd and aggregate accesses come in pieces.
; cpu: gfx942

define i1 @load_i1(ptr addrspace(1) %p) {
  %v = load i1, ptr addrspace(1) %p, align 16
  ret i1 %v
}

define void @store_i1(ptr addrspace(1) %p, i1 %v) {
  store i1 %v, ptr addrspace(1) %p, align 16
  ret void
}

define i24 @load_i24(ptr addrspace(1) %p) {
  %v = load i24, ptr addrspace(1) %p, align 16
  ret i24 %v
}

define void @store_i24(ptr addrspace(1) %p, i24 %v) {
  store i24 %v, ptr addrspace(1) %p, align 16
  ret void
}

define i56 @load_i56(ptr addrspace(1) %p) {
  %v = load i56, ptr addrspace(1) %p, align 16
  ret i56 %v
}

define void @store_i56(ptr addrspace(1) %p, i56 %v) {
  store i56 %v, ptr addrspace(1) %p, align 16
  ret void
}

define i128 @load_i128(ptr addrspace(1) %p) {
  %v = load i128, ptr addrspace(1) %p, align 16
  ret i128 %v
}

define void @store_i128(ptr addrspace(1) %p, i128 %v) {
  store i128 %v, ptr addrspace(1) %p, align 16
  ret void
}

define <3 x i8> @load_v3i8(ptr addrspace(1) %p) {
  %v = load <3 x i8>, ptr addrspace(1) %p, align 16
  ret <3 x i8> %v
}

define <3 x i16> @load_v3i16(ptr addrspace(1) %p) {
  %v = load <3 x i16>, ptr addrspace(1) %p, align 16
  ret <3 x i16> %v
}

define void @store_v3i16(ptr addrspace(1) %p, <3 x i16> %v) {
  store <3 x i16> %v, ptr addrspace(1) %p, align 16
  ret void
}

define <7 x i32> @load_v7i32(ptr addrspace(1) %p) {
  %v = load <7 x i32>, ptr addrspace(1) %p, align 16
  ret <7 x i32> %v
}

define void @store_v7i32(ptr addrspace(1) %p, <7 x i32> %v) {
  store <7 x i32> %v, ptr addrspace(1) %p, align 16
  ret void
}

define { i32, i64 } @load_struct(ptr addrspace(1) %p) {
  %v = load { i32, i64 }, ptr addrspace(1) %p, align 16
  ret { i32, i64 } %v
}

define void @store_struct(ptr addrspace(1) %p, { i32, i64 } %v) {
  store { i32, i64 } %v, ptr addrspace(1) %p, align 16
  ret void
}
