; A truncation to i1 becomes a mask and a comparison, even if LLVM's passes made it: a driver may test all its bits.
; RUN: tfcc %s -legalize -O -Fo %t.dxil && %read-back %t.dxil
; RUN: FileCheck %s --implicit-check-not=trunc < %t.dxil.ll
;
; CHECK:      [[BIT:%[0-9]+]] = and i32 %{{[0-9]+}}, 1
; CHECK-NEXT: icmp ne i32 [[BIT]], 0
@flag = addrspace(3) global [64 x float] undef

define void @main() "hlsl.numthreads"="64,1,1" {
  %id = call i32 @dx.op.flattenedThreadIdInGroup.i32(i32 96)
  %odd = trunc i32 %id to i1
  %value = select i1 %odd, float 2.0, float 3.0
  %slot = getelementptr [64 x float], ptr addrspace(3) @flag, i32 0, i32 %id
  store float %value, ptr addrspace(3) %slot
  ret void
}

declare i32 @dx.op.flattenedThreadIdInGroup.i32(i32)
