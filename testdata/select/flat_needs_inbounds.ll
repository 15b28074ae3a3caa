; A flat offset folds only from an inbounds step.
; cpu: gfx942

define i32 @inbounds(ptr %b) {
  %p = getelementptr inbounds i8, ptr %b, i64 16
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @nuw(ptr %b) {
  %p = getelementptr nuw i8, ptr %b, i64 16
  %v = load i32, ptr %p
  ret i32 %v
}

define i32 @no_flags(ptr %b) {
  %p = getelementptr i8, ptr %b, i64 16
  %v = load i32, ptr %p
  ret i32 %v
}
