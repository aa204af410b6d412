; What only some shader models have is refused in the others.
; RUN: %refused %t %s -T cs_6_0 -E preserving | FileCheck %s --check-prefix=DENORMALS
; RUN: %refused %t %s -T cs_6_0 | FileCheck %s --check-prefix=RAW
; RUN: %refused %t %s -T cs_6_6 | FileCheck %s --check-prefix=HANDLE
; RUN: tfcc %s -T cs_6_2 -E preserving -Fo %t && %read-back %t
; RUN: for minor in 2 3 4 5; do tfcc %s -T cs_6_$minor -Fo %t && %read-back %t || exit 1; done
%dx.types.Handle = type { ptr }

; DENORMALS: models.ll:[[@LINE+1]]:{{.*}} needs shader model 6.2
define void @preserving() "hlsl.numthreads"="64,1,1" "fp32-denorm-mode"="preserve" {
  ret void
}

define void @main() "hlsl.numthreads"="64,1,1" {
  ; HANDLE: models.ll:[[@LINE+1]]:{{.*}} 6.6 has no 'dx.op.createHandle'
  %out = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 0, i1 false)
  ; RAW: models.ll:[[@LINE+1]]:{{.*}} 6.0 has no 'dx.op.rawBufferStore.i32'
  call void @dx.op.rawBufferStore.i32(i32 140, %dx.types.Handle %out, i32 0, i32 undef, i32 1, i32 undef, i32 undef, i32 undef, i8 1, i32 4)
  ret void
}

declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1)
declare void @dx.op.rawBufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8, i32)
