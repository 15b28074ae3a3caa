define i32 @f(ptr %p, i1 %c) {
  br i1 %c, label %then, label %end
then:
  %v = load i32, ptr %p
  br label %end
end:
  ret i32 %v
}
