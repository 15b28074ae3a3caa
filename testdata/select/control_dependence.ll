; A base is scalar only if lanes neither reach it by different paths nor leave its loop at different times.
; cpu: gfx942
; differs: llc rewrites loops before it selects

define void @uniform_exit(ptr addrspace(1) inreg %b, i32 inreg %n) {
entry:
  br label %loop
loop:
  %p = phi ptr addrspace(1) [ %b, %entry ], [ %next, %loop ]
  %k = phi i32 [ 0, %entry ], [ %k1, %loop ]
  store volatile i32 0, ptr addrspace(1) %p
  %next = getelementptr i8, ptr addrspace(1) %p, i64 8
  %k1 = add i32 %k, 1
  %more = icmp ult i32 %k1, %n
  br i1 %more, label %loop, label %exit
exit:
  store volatile i16 0, ptr addrspace(1) %next
  ret void
}

define void @divergent_exit(ptr addrspace(1) inreg %b, i32 %n) {
entry:
  br label %loop
loop:
  %p = phi ptr addrspace(1) [ %b, %entry ], [ %next, %loop ]
  %k = phi i32 [ 0, %entry ], [ %k1, %loop ]
  store volatile i32 0, ptr addrspace(1) %p
  %next = getelementptr i8, ptr addrspace(1) %p, i64 8
  %k1 = add i32 %k, 1
  %more = icmp ult i32 %k1, %n
  br i1 %more, label %loop, label %exit
exit:
  store volatile i16 0, ptr addrspace(1) %next
  ret void
}

define void @uniform_branch(ptr addrspace(1) inreg %a, ptr addrspace(1) inreg %b, i32 inreg %n) {
entry:
  %c = icmp eq i32 %n, 0
  br i1 %c, label %then, label %join
then:
  store volatile i32 0, ptr addrspace(1) %a
  br label %join
join:
  %p = phi ptr addrspace(1) [ %a, %entry ], [ %b, %then ]
  store volatile i16 0, ptr addrspace(1) %p
  ret void
}

define void @divergent_branch(ptr addrspace(1) inreg %a, ptr addrspace(1) inreg %b, i32 %n) {
entry:
  %c = icmp eq i32 %n, 0
  br i1 %c, label %then, label %join
then:
  store volatile i32 0, ptr addrspace(1) %a
  br label %join
join:
  %p = phi ptr addrspace(1) [ %a, %entry ], [ %b, %then ]
  store volatile i16 0, ptr addrspace(1) %p
  ret void
}
