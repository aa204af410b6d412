; Expanded intrinsics compute what LLVM's own do.
; RUN: %same-results %s %t
define void @try(i32 %x, i32 %y) {
  call void @llvm.assume(i1 true)
  %r0 = call i32 @llvm.umin.i32(i32 %x, i32 %y)
  call void @show(i32 %r0)
  %r1 = call i32 @llvm.umax.i32(i32 %x, i32 %y)
  call void @show(i32 %r1)
  %r2 = call i32 @llvm.smin.i32(i32 %x, i32 %y)
  call void @show(i32 %r2)
  %r3 = call i32 @llvm.smax.i32(i32 %x, i32 %y)
  call void @show(i32 %r3)
  %r4 = call i32 @llvm.uadd.sat.i32(i32 %x, i32 %y)
  call void @show(i32 %r4)
  %r5 = call i32 @llvm.sadd.sat.i32(i32 %x, i32 %y)
  call void @show(i32 %r5)
  %r6 = call i32 @llvm.usub.sat.i32(i32 %x, i32 %y)
  call void @show(i32 %r6)
  %r7 = call i32 @llvm.ssub.sat.i32(i32 %x, i32 %y)
  call void @show(i32 %r7)
  %r8 = call i32 @llvm.ucmp.i32.i32(i32 %x, i32 %y)
  call void @show(i32 %r8)
  %r9 = call i32 @llvm.scmp.i32.i32(i32 %x, i32 %y)
  call void @show(i32 %r9)
  %r10 = call i32 @llvm.fshl.i32(i32 %x, i32 %y, i32 %y)
  call void @show(i32 %r10)
  %r11 = call i32 @llvm.fshr.i32(i32 %x, i32 %y, i32 %y)
  call void @show(i32 %r11)
  %r12 = call i32 @llvm.bswap.i32(i32 %x)
  call void @show(i32 %r12)
  %r13 = call i32 @llvm.bitreverse.i32(i32 %x)
  call void @show(i32 %r13)
  %r14 = call i32 @llvm.ctpop.i32(i32 %x)
  call void @show(i32 %r14)
  %r15 = call i32 @llvm.abs.i32(i32 %x, i1 false)
  call void @show(i32 %r15)
  %r16 = call i32 @llvm.ctlz.i32(i32 %x, i1 false)
  call void @show(i32 %r16)
  %r17 = call i32 @llvm.cttz.i32(i32 %x, i1 false)
  call void @show(i32 %r17)

  %uadd = call { i32, i1 } @llvm.uadd.with.overflow.i32(i32 %x, i32 %y)
  call void @show_pair({ i32, i1 } %uadd)
  %sadd = call { i32, i1 } @llvm.sadd.with.overflow.i32(i32 %x, i32 %y)
  call void @show_pair({ i32, i1 } %sadd)
  %usub = call { i32, i1 } @llvm.usub.with.overflow.i32(i32 %x, i32 %y)
  call void @show_pair({ i32, i1 } %usub)
  %ssub = call { i32, i1 } @llvm.ssub.with.overflow.i32(i32 %x, i32 %y)
  call void @show_pair({ i32, i1 } %ssub)
  %umul = call { i32, i1 } @llvm.umul.with.overflow.i32(i32 %x, i32 %y)
  call void @show_pair({ i32, i1 } %umul)
  %smul = call { i32, i1 } @llvm.smul.with.overflow.i32(i32 %x, i32 %y)
  call void @show_pair({ i32, i1 } %smul)

  %is_less = icmp slt i32 %x, %y
  %expected = call i1 @llvm.expect.i1(i1 %is_less, i1 true)
  %chosen = select i1 %expected, { i32, i1 } %uadd, { i32, i1 } { i32 7, i1 true }
  %again = select i1 %is_less, { i32, i1 } %chosen, { i32, i1 } %uadd
  call void @show_pair({ i32, i1 } %again)
  %low_bit = trunc i32 %x to i1
  %shifted_bit = call i1 @llvm.fshr.i1(i1 %is_less, i1 %low_bit, i1 %is_less)
  call void @show_bit(i1 %shifted_bit)

  %a = bitcast i32 %x to float
  %b = bitcast i32 %y to float
  %negated = fneg float %a
  call void @show_float(float %negated)
  %copysign = call float @llvm.copysign.f32(float %a, float %b)
  call void @show_float(float %copysign)
  %minimum = call float @llvm.minimum.f32(float %a, float %b)
  call void @show_float(float %minimum)
  %maximum = call float @llvm.maximum.f32(float %a, float %b)
  call void @show_float(float %maximum)
  %is_3 = call i1 @llvm.is.fpclass.f32(float %a, i32 3)
  call void @show_bit(i1 %is_3)
  %is_1 = call i1 @llvm.is.fpclass.f32(float %a, i32 1)
  call void @show_bit(i1 %is_1)
  %is_516 = call i1 @llvm.is.fpclass.f32(float %a, i32 516)
  call void @show_bit(i1 %is_516)
  %is_152 = call i1 @llvm.is.fpclass.f32(float %a, i32 152)
  call void @show_bit(i1 %is_152)
  %is_352 = call i1 @llvm.is.fpclass.f32(float %a, i32 352)
  call void @show_bit(i1 %is_352)
  %is_38 = call i1 @llvm.is.fpclass.f32(float %a, i32 38)
  call void @show_bit(i1 %is_38)
  ret void
}

define void @show_bit(i1 %bit) {
  %word = zext i1 %bit to i32
  call void @show(i32 %word)
  ret void
}

define void @show_pair({ i32, i1 } %pair) {
  %value = extractvalue { i32, i1 } %pair, 0
  %overflows = extractvalue { i32, i1 } %pair, 1
  call void @show(i32 %value)
  call void @show_bit(i1 %overflows)
  ret void
}

define void @show_float(float %value) {
  %bits = bitcast float %value to i32
  %is_nan = fcmp uno float %value, 0.0
  %word = select i1 %is_nan, i32 -1, i32 %bits
  call void @show(i32 %word)
  ret void
}
