; Addresses of every shape reach the elements that they did, and so do fills and copies.
; RUN: %same-results %s %t
@a = addrspace(3) global [8 x i32] poison
@b = addrspace(3) global [2 x [4 x float]] undef
@table = constant [2 x [2 x i32]] [[2 x i32] [i32 11, i32 12], [2 x i32] [i32 13, i32 14]]

define void @try(i32 %x, i32 %y) {
entry:
  %own = alloca i32, i32 8
  call void @llvm.lifetime.start.p0(ptr %own)
  %byte = trunc i32 %y to i8
  call void @llvm.memset(ptr addrspace(3) @a, i8 %byte, i32 32, i1 false)
  call void @llvm.memset(ptr addrspace(3) @b, i8 1, i32 32, i1 false)
  %i = and i32 %x, 3
  %j = and i32 %y, 1
  %length = shl i32 %i, 2
  call void @llvm.memcpy(ptr addrspace(3) @b, ptr @table, i32 %length, i1 false)

  store i32 21, ptr addrspace(3) @a
  store i32 22, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @a, i32 28)
  %by_bytes = getelementptr i8, ptr addrspace(3) @a, i32 %length
  %after = getelementptr i32, ptr addrspace(3) %by_bytes, i64 2
  %before = getelementptr i32, ptr addrspace(3) %after, i32 -1
  store i32 %x, ptr addrspace(3) %before
  %cell = getelementptr [2 x [4 x float]], ptr addrspace(3) @b, i32 0, i32 %j, i32 %i
  store i32 23, ptr addrspace(3) %cell
  store i64 u0x2500000024, ptr addrspace(3) getelementptr (i32, ptr addrspace(3) @a, i32 5), align 4

  %field = getelementptr { i32, [2 x i32] }, ptr addrspace(3) @a, i32 %j, i32 1, i32 %j
  %generic = addrspacecast ptr addrspace(3) %field to ptr
  store i32 %y, ptr %generic

  %is_less = icmp slt i32 %x, %y
  %either = select i1 %is_less, ptr addrspace(3) %after, ptr addrspace(3) %cell
  %old = load i32, ptr addrspace(3) %either
  %new = add i32 %old, 100
  store i32 %new, ptr addrspace(3) %either

  call void @llvm.memcpy(ptr %own, ptr addrspace(3) @b, i32 32, i1 false)
  %scaled = mul i32 %j, 12
  %sum = add i32 %scaled, 4
  %wide_sum = zext i32 %sum to i64
  call void @llvm.memset(ptr %own, i8 2, i64 %wide_sum, i1 false)
  %end = getelementptr i32, ptr %own, i32 8
  br label %loop
loop:
  %p = phi ptr addrspace(3) [ @a, %entry ], [ %next_p, %loop ]
  %q = phi ptr [ %own, %entry ], [ %next_q, %loop ]
  %from_a = load i32, ptr addrspace(3) %p
  %from_b = load i32, ptr %q
  call void @show(i32 %from_a)
  call void @show(i32 %from_b)
  %next_p = getelementptr i8, ptr addrspace(3) %p, i32 4
  %next_q = getelementptr i32, ptr %q, i32 1
  %more = icmp ne ptr %next_q, %end
  br i1 %more, label %loop, label %done
done:
  ret void
}
