; The entry point of a shader that same-results runs.
%dx.types.Handle = type { ptr }

define void @main() "hlsl.numthreads"="1,1,1" {
  %x = call i32 @dx.op.groupId.i32(i32 94, i32 0)
  %y = call i32 @dx.op.groupId.i32(i32 94, i32 1)
  call void @try(i32 %x, i32 %y)
  ret void
}

define void @show(i32 %value) {
  %out = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 0, i1 false)
  call void @dx.op.rawBufferStore.i32(i32 140, %dx.types.Handle %out, i32 0, i32 undef, i32 %value, i32 undef, i32 undef, i32 undef, i8 1, i32 4)
  ret void
}

declare i32 @dx.op.groupId.i32(i32, i32)
declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1)
declare void @dx.op.rawBufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8, i32)
