; Newer flags go, poison becomes 0, a phi of structs is split, and maths becomes operations, precise unless it is fast.
; A switch that covers every value leaves no early return, which would put the barrier under divergent control flow.
; RUN: tfcc %s -legalize -Fo %t.dxil && %read-back %t.dxil
; RUN: FileCheck %s --implicit-check-not={nneg,nuw,disjoint,samesign,poison,tail,unreachable,@llvm} < %t.dxil.ll
; RUN: tfcc %s -legalize -O -Fo %t.dxil && %read-back %t.dxil
;
; CHECK:      phi i32
; CHECK-NEXT: @dx.op.barrier
; CHECK:      @dx.op.unary.f32(i32 24, {{.*}} !dx.precise
; CHECK:      @dx.op.tertiary.f32(i32 46, {{.*}}) #{{[0-9]+$}}
; CHECK:      fmul float %{{.*}}, 0x3FF7154760000000
; CHECK-NEXT: @dx.op.unary.f32(i32 21,
; CHECK-NEXT: @dx.op.unary.f32(i32 23,
; CHECK-NEXT: fmul float %{{.*}}, 0x3FE62E4300000000
; CHECK-NEXT: %[[EXPONENT:.*]] = sitofp i32
; CHECK-NEXT: @dx.op.unary.f32(i32 21, float %[[EXPONENT]])
; CHECK:      @dx.op.bufferStore.i32({{.*}}, i32 undef, i32 %{{[0-9]+}}, i32 0, i32 undef, i32 undef, i8 3)
%dx.types.Handle = type { ptr }
%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }
define void @main() "hlsl.numthreads"="64,1,1" {
entry:
  %id = tail call i32 @dx.op.threadId.i32(i32 93, i32 0)
  %out = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 0, i1 false)
  switch i32 %id, label %never [
    i32 0, label %zero
    i32 1, label %one
  ]
never:
  unreachable
zero:
  %first = call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %out, i32 0, i32 undef)
  br label %meet
one:
  %second = call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %out, i32 4, i32 undef)
  br label %meet
meet:
  %loaded = phi %dx.types.ResRet.i32 [ %first, %zero ], [ %second, %one ]
  call void @dx.op.barrier(i32 80, i32 9)
  %word = extractvalue %dx.types.ResRet.i32 %loaded, 0
  %odd = or disjoint i32 %word, 1
  %is_small = icmp samesign ult i32 %odd, 9
  %bit = zext nneg i1 %is_small to i32
  %sum = add nuw i32 %odd, %bit
  %real = uitofp nneg i32 %sum to float
  %root = call float @llvm.sqrt.f32(float %real)
  %mad = call fast float @llvm.fmuladd.f32(float %root, float %real, float 1.0)
  %power = call float @llvm.exp.f32(float %mad)
  %logarithm = call float @llvm.log.f32(float %power)
  %scale = call float @llvm.ldexp.f32.i32(float 1.0, i32 %sum)
  %scaled = fmul float %logarithm, %scale
  %result = bitcast float %scaled to i32
  call void @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %out, i32 0, i32 poison, i32 %result, i32 poison, i32 poison, i32 undef, i8 3)
  ret void
}

declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1)
declare i32 @dx.op.threadId.i32(i32, i32)
declare void @dx.op.barrier(i32, i32)
declare %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32, %dx.types.Handle, i32, i32)
declare void @dx.op.bufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8)
declare float @dx.op.unary.f32(i32, float)
