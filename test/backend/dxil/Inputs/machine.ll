; Just enough of a GPU for same-results. The group's id takes each pair of the inputs, and a store prints its value.
%dx.types.Handle = type { ptr }

; The edges of integers, which as floats are zeros, subnormals, infinities and NaNs, and some ordinary values.
@inputs = constant [16 x i32] [i32 0, i32 1, i32 2, i32 5, i32 -1, i32 127, i32 128, i32 65539, i32 u0x7fffffff,
    i32 u0x80000000, i32 u0x80000003, i32 u0x7f800000, i32 u0xff800000, i32 u0x7f800001, i32 u0x3fc00000, i32 u0xc2345678]
@pair = global i32 0
@format = constant [4 x i8] c"%x\0A\00"

define i32 @run() {
entry:
  br label %loop
loop:
  call void @main()
  %pair = load i32, ptr @pair
  %next = add i32 %pair, 1
  store i32 %next, ptr @pair
  %more = icmp ult i32 %next, 256
  br i1 %more, label %loop, label %done
done:
  ret i32 0
}

define i32 @dx.op.groupId.i32(i32 %op, i32 %axis) {
  %pair = load i32, ptr @pair
  %shift = mul i32 %axis, 4
  %moved = lshr i32 %pair, %shift
  %index = and i32 %moved, 15
  %at = getelementptr i32, ptr @inputs, i32 %index
  %value = load i32, ptr %at
  ret i32 %value
}

define %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1) {
  ret %dx.types.Handle zeroinitializer
}

define void @dx.op.rawBufferStore.i32(i32, %dx.types.Handle, i32, i32, i32 %value, i32, i32, i32, i8, i32) {
  call i32 (ptr, ...) @printf(ptr @format, i32 %value)
  ret void
}

; smax 37, smin 38, umax 39, umin 40
define i32 @dx.op.binary.i32(i32 %op, i32 %x, i32 %y) {
  %is_signed = icmp ult i32 %op, 39
  %signed = icmp sgt i32 %x, %y
  %unsigned = icmp ugt i32 %x, %y
  %is_greater = select i1 %is_signed, i1 %signed, i1 %unsigned
  %is_max = trunc i32 %op to i1
  %takes_x = icmp eq i1 %is_greater, %is_max
  %result = select i1 %takes_x, i32 %x, i32 %y
  ret i32 %result
}

; fabs alone
define float @dx.op.unary.f32(i32 %op, float %x) {
  %result = call float @llvm.fabs.f32(float %x)
  ret float %result
}

declare void @main()
declare i32 @printf(ptr, ...)
