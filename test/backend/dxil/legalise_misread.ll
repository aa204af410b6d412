; Forms that vkd3d-proton misreads are not written.
; RUN: tfcc %s -legalize -Fo %t.dxil && %read-back %t.dxil
; RUN: FileCheck %s --implicit-check-not=trunc < %t.dxil.ll
%dx.types.Handle = type { ptr }

define void @main() "hlsl.numthreads"="64,1,1" {
entry:
  %id = call i32 @dx.op.threadId.i32(i32 93, i32 0)
  %out = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 0, i1 false)

  ; CHECK:      [[BIT:%[0-9]+]] = and i32 %{{[0-9]+}}, 1
  ; CHECK-NEXT: icmp ne i32 [[BIT]], 0
  %odd = trunc i32 %id to i1
  %value = select i1 %odd, i32 7, i32 100

  ; CHECK:      [[OR:%[0-9]+]] = or i32 %{{[0-9]+}}, 8
  ; CHECK-NEXT: [[OFFSET:%[0-9]+]] = add i32 [[OR]], 0
  ; CHECK-NEXT: @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %{{[0-9]+}}, i32 [[OFFSET]],
  %bytes = shl i32 %id, 2
  %offset = or i32 %bytes, 8
  call void @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %out, i32 %offset, i32 undef, i32 %value, i32 undef, i32 undef, i32 undef, i8 1)
  br label %outer

  ; The inner loop leaves through a block of its own, which goes back to the outer one.
  ; CHECK:      @dx.op.atomicBinOp.i32({{.*}}, i32 4,
  ; CHECK:      {{^[0-9]+}}: {{ *}}; preds = %[[#]]{{$}}
  ; CHECK-NEXT: br label
outer:
  %rows = call i32 @dx.op.atomicBinOp.i32(i32 78, %dx.types.Handle %out, i32 0, i32 0, i32 undef, i32 undef, i32 1)
  %more_rows = icmp ult i32 %rows, 10
  br i1 %more_rows, label %inner, label %end
inner:
  %columns = call i32 @dx.op.atomicBinOp.i32(i32 78, %dx.types.Handle %out, i32 0, i32 4, i32 undef, i32 undef, i32 1)
  %more_columns = icmp ult i32 %columns, 10
  br i1 %more_columns, label %inner, label %outer
end:
  ret void
}

declare i32 @dx.op.threadId.i32(i32, i32)
declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1)
declare void @dx.op.bufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8)
declare i32 @dx.op.atomicBinOp.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32)
