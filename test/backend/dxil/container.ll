; A reduction's container states its resources alike in PSV0, the root signature and the metadata, in each model.
; RUN: for n in 0 1 2 3 4 5; do tfcc %s -T cs_6_$n -Fo %t.dxil && %read-back %t.dxil | FileCheck %s -DN=$n || exit; done
; RUN: tfcc %s -legalize -O -Fo %t.dxil && %read-back %t.dxil | FileCheck %s -DN=2
;
; The bitcode is one module block, and has none of the newer blocks.
; RUN: FileCheck %s --check-prefix=RECORDS --implicit-check-not={IDENTIFICATION,STRTAB,METADATA_KIND} < %t.dxil.records
; RECORDS: <VERSION op0=1/>
;
; CHECK:      Name: PSV0
; CHECK:      ShaderStage: 5
; CHECK:      NumThreadsX: 64
; CHECK:      Type: CBV
; CHECK:      Type: SRVRaw
; CHECK-NEXT: Space: 0
; CHECK-NEXT: LowerBound: 2
; CHECK-NEXT: UpperBound: 2
; CHECK-NEXT: Kind: RawBuffer
; CHECK:      Type: UAVRaw
; CHECK:      Name: RTS0
; CHECK:      NumRootParameters: 3
; CHECK:      Num32BitValues: 1
; CHECK:      ParameterType: SRV
; CHECK:      ShaderRegister: 2
; CHECK:      ParameterType: UAV
; CHECK:      ShaderRegister: 1
; CHECK:      Name: DXIL
; CHECK:      MajorVersion: 6
; CHECK-NEXT: MinorVersion: [[N]]
; CHECK-NEXT: ShaderKind: 5
; CHECK:      !{!"cs", i32 6, i32 [[N]]}
; CHECK:      !{i32 0, ptr undef, !"", i32 0, i32 2, i32 1, i32 11, i32 0, null}
; CHECK:      !{i32 0, ptr undef, !"", i32 0, i32 1, i32 1, i32 11, i1 false, i1 false, i1 false, null}
; CHECK:      !{i32 0, ptr undef, !"", i32 0, i32 0, i32 1, i32 4, null}
; CHECK:      !{i32 0, i64 16, i32 4,
%dx.types.Handle = type { ptr }
%dx.types.CBufRet.i32 = type { i32, i32, i32, i32 }
%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }
@sums = addrspace(3) global [64 x float] undef

define void @main() "hlsl.numthreads"="64,1,1" "tfcc.root-constants"="1" {
entry:
  %id = call i32 @dx.op.threadId.i32(i32 93, i32 0)
  %in = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 2, i1 false)
  %out = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 1, i1 false)
  %constants = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 2, i32 0, i32 0, i1 false)
  %row = call %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32 59, %dx.types.Handle %constants, i32 0)
  %half = extractvalue %dx.types.CBufRet.i32 %row, 0
  %offset = shl i32 %id, 2
  %loaded = call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %in, i32 %offset, i32 undef)
  %bits = extractvalue %dx.types.ResRet.i32 %loaded, 0
  %value = bitcast i32 %bits to float
  %mine = getelementptr [64 x float], ptr addrspace(3) @sums, i32 0, i32 %id
  store float %value, ptr addrspace(3) %mine
  br label %loop
loop:
  %stride = phi i32 [ %half, %entry ], [ %next, %latch ]
  call void @dx.op.barrier(i32 80, i32 9)
  %works = icmp ult i32 %id, %stride
  br i1 %works, label %add, label %latch
add:
  %partner = add i32 %id, %stride
  %theirs = getelementptr [64 x float], ptr addrspace(3) @sums, i32 0, i32 %partner
  %a = load float, ptr addrspace(3) %mine
  %b = load float, ptr addrspace(3) %theirs
  %sum = fadd float %a, %b
  store float %sum, ptr addrspace(3) %mine
  br label %latch
latch:
  %next = lshr i32 %stride, 1
  %more = icmp ne i32 %next, 0
  br i1 %more, label %loop, label %done
done:
  %total = load float, ptr addrspace(3) %mine
  %result = bitcast float %total to i32
  call void @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %out, i32 %offset, i32 undef, i32 %result, i32 undef, i32 undef, i32 undef, i8 1)
  ret void
}

declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1)
declare i32 @dx.op.threadId.i32(i32, i32)
declare void @dx.op.barrier(i32, i32)
declare %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32, %dx.types.Handle, i32)
declare %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32, %dx.types.Handle, i32, i32)
declare void @dx.op.bufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8)
