define void @f() "target-cpu"="gfx9422" {
  ret void
}
