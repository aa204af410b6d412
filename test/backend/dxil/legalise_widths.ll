; Integers of odd widths wrap, divide, compare and convert as they did.
; RUN: %same-results %s %t
define void @try(i32 %x, i32 %y) {
entry:
  %a = trunc i32 %x to i8
  %b = trunc i32 %y to i8
  %even = and i8 %b, -4
  %divisor = or i8 %even, 2
  %add = add i8 %a, %b
  call void @show_byte(i8 %add)
  %sub = sub i8 %a, %b
  call void @show_byte(i8 %sub)
  %mul = mul i8 %a, %b
  call void @show_byte(i8 %mul)
  %udiv = udiv i8 %a, %divisor
  call void @show_byte(i8 %udiv)
  %sdiv = sdiv i8 %a, %divisor
  call void @show_byte(i8 %sdiv)
  %srem = srem i8 %a, %divisor
  call void @show_byte(i8 %srem)
  %shl = shl i8 %a, 3
  call void @show_byte(i8 %shl)
  %lshr = lshr i8 %a, 3
  call void @show_byte(i8 %lshr)
  %ashr = ashr i8 %a, 3
  call void @show_byte(i8 %ashr)
  %least = call i8 @llvm.smin.i8(i8 %a, i8 %b)
  call void @show_byte(i8 %least)
  %ones = call i8 @llvm.ctpop.i8(i8 %a)
  call void @show_byte(i8 %ones)
  %real = sitofp i8 %a to float
  %back = fptosi float %real to i8
  call void @show_byte(i8 %back)
  %long = sext i32 %x to i33
  br label %loop
loop:
  %turn = phi i3 [ 0, %entry ], [ %next, %loop ]
  %power = phi i33 [ 3, %entry ], [ %product, %loop ]
  %product = mul i33 %power, %long
  %high = ashr i33 %product, 5
  %word = trunc i33 %high to i32
  call void @show(i32 %word)
  %next = add i3 %turn, 1
  %more = icmp sgt i3 %next, 0
  br i1 %more, label %loop, label %done
done:
  ret void
}

define void @show_byte(i8 %byte) {
  %word = zext i8 %byte to i32
  call void @show(i32 %word)
  ret void
}
