; An `unreachable` that LLVM's passes keep becomes a return.
; RUN: tfcc %s -legalize -Fo %t.dxil && %read-back %t.dxil | FileCheck %s
; CHECK:      call void @dx.op.barrier
; CHECK-NEXT: ret void
define void @main() "hlsl.numthreads"="1,1,1" {
  call void @dx.op.barrier(i32 80, i32 9)
  unreachable
}

declare void @dx.op.barrier(i32, i32)
