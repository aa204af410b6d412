; A pointer may step to before its variable and be compared there, and may travel in a struct.
; RUN: %same-results %s %t
@a = internal global [4 x i32] [i32 1, i32 2, i32 3, i32 4]
@b = internal global [4 x i32] [i32 5, i32 6, i32 7, i32 8]

define void @try(i32 %x, i32 %y) {
  %i = and i32 %x, 3
  %j = sub i32 %i, 1
  %before = getelementptr i32, ptr @b, i32 %j
  %is_inside = icmp uge ptr %before, @b
  %flag = zext i1 %is_inside to i32
  call void @show(i32 %flag)

  %is_less = icmp ult i32 %x, %y
  %pair = select i1 %is_less, { ptr, i32 } { ptr @a, i32 1 }, { ptr, i32 } { ptr @b, i32 2 }
  %array = extractvalue { ptr, i32 } %pair, 0
  %address = getelementptr i32, ptr %array, i32 %i
  %value = load i32, ptr %address
  call void @show(i32 %value)
  ret void
}
