; In 6.6 the root constants are as many as their handle's annotation says. A row holds eight 16-bit values.
; RUN: tfcc %s -T cs_6_6 -enable-16bit-types -Fo %t.dxil && %read-back %t.dxil | FileCheck %s
; CHECK: %dx.types.CBufRet.f16.8 = type { half, half, half, half, half, half, half, half }
; CHECK: !"", i32 0, i32 0, i32 1, i32 24, null}
%dx.types.Handle = type { ptr }
%dx.types.ResBind = type { i32, i32, i32, i8 }
%dx.types.ResourceProperties = type { i32, i32 }
%dx.types.CBufRet.f16.8 = type { half, half, half, half, half, half, half, half }
@kept = addrspace(3) global half undef

define void @main() "hlsl.numthreads"="1,1,1" {
  %bare = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind { i32 0, i32 0, i32 0, i8 2 }, i32 0, i1 false)
  %handle = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %bare, %dx.types.ResourceProperties { i32 13, i32 24 })
  %row = call %dx.types.CBufRet.f16.8 @dx.op.cbufferLoadLegacy.f16(i32 59, %dx.types.Handle %handle, i32 0)
  %last = extractvalue %dx.types.CBufRet.f16.8 %row, 7
  store half %last, ptr addrspace(3) @kept
  ret void
}

declare %dx.types.Handle @dx.op.createHandleFromBinding(i32, %dx.types.ResBind, i32, i1)
declare %dx.types.Handle @dx.op.annotateHandle(i32, %dx.types.Handle, %dx.types.ResourceProperties)
declare %dx.types.CBufRet.f16.8 @dx.op.cbufferLoadLegacy.f16(i32, %dx.types.Handle, i32)
