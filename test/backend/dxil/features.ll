; A shader for model 6.6 declares each feature that it uses. Buffers that would overfill the root signature go in a table.
; RUN: tfcc %s -T cs_6_6 -enable-16bit-types -Fo %t.dxil
; RUN: %read-back %t.dxil > %t && FileCheck %s < %t
; RUN: grep ': *true' %t | FileCheck %s --check-prefix=SET --implicit-check-not=true
;
; SET-DAG: Doubles: true
; SET-DAG: DX11_1_DoubleExtensions: true
; SET-DAG: WaveOps: true
; SET-DAG: Int64Ops: true
; SET-DAG: NativeLowPrecision: true
; SET-DAG: AtomicInt64OnGroupShared: true
; SET-DAG: UsedByAtomic64: true
;
; CHECK:      Num32BitValues: 62
; CHECK:      NumRanges: 2
; CHECK:      RangeType: SRV
; CHECK:      OffsetInDescriptorsFromTableStart: 0
; CHECK:      RangeType: UAV
; CHECK-NEXT: NumDescriptors: 1
; CHECK-NEXT: BaseShaderRegister: 4
; CHECK-NEXT: RegisterSpace: 7
; CHECK-NEXT: OffsetInDescriptorsFromTableStart: 1
; CHECK-NEXT: DESCRIPTORS_VOLATILE: true
; CHECK:      %dx.types.ResBind { i32 4, i32 4, i32 7, i8 1 }
; CHECK:      fmul half %{{.*}}, 0xH3E00
; CHECK:      "fp32-denorm-mode"="preserve"
; CHECK:      !{i32 0, i64 [[#0x10 + 0x4 + 0x40 + 0x800020 + 0x80000 + 0x100000 + 0x10000000]], i32 4,
%dx.types.Handle = type { ptr }
%dx.types.ResBind = type { i32, i32, i32, i8 }
%dx.types.ResourceProperties = type { i32, i32 }
%dx.types.ResRet.f16 = type { half, half, half, half, i32 }
@count = addrspace(3) global i64 undef

define void @main() "hlsl.numthreads"="64,1,1" "tfcc.root-constants"="62" "fp32-denorm-mode"="preserve" {
  %t0 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind zeroinitializer, i32 0, i1 false)
  %in = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %t0, %dx.types.ResourceProperties { i32 11, i32 0 })
  %u4 = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind { i32 4, i32 4, i32 7, i8 1 }, i32 4, i1 false)
  %out = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %u4, %dx.types.ResourceProperties { i32 4107, i32 0 })
  %loaded = call %dx.types.ResRet.f16 @dx.op.rawBufferLoad.f16(i32 139, %dx.types.Handle %in, i32 2, i32 undef, i8 1, i32 2)
  %half = extractvalue %dx.types.ResRet.f16 %loaded, 0
  %scaled = fmul half %half, 1.5
  %double = fpext half %scaled to double
  %long = fptosi double %double to i64
  %old = atomicrmw add ptr addrspace(3) @count, i64 %long seq_cst
  call i64 @dx.op.atomicBinOp.i64(i32 78, %dx.types.Handle %out, i32 0, i32 8, i32 undef, i32 undef, i64 %old)
  call i32 @dx.op.waveGetLaneIndex(i32 111)
  ret void
}

declare %dx.types.Handle @dx.op.createHandleFromBinding(i32, %dx.types.ResBind, i32, i1)
declare %dx.types.Handle @dx.op.annotateHandle(i32, %dx.types.Handle, %dx.types.ResourceProperties)
declare %dx.types.ResRet.f16 @dx.op.rawBufferLoad.f16(i32, %dx.types.Handle, i32, i32, i8, i32)
declare i64 @dx.op.atomicBinOp.i64(i32, %dx.types.Handle, i32, i32, i32, i32, i64)
declare i32 @dx.op.waveGetLaneIndex(i32)
