; Refused, naming: ptrtoint. Refused with -legalize too.
; RUN: %refused %t.dxil %s | FileCheck %s
; RUN: %refused %t.dxil %s -Vd | FileCheck %s
; RUN: %refused %t.dxil %s -legalize | FileCheck %s
target triple = "dxil-ms-dx"

@slots = addrspace(3) global [64 x i32] undef, align 4

define void @main() #0 {
entry:
  %id = call i32 @dx.op.flattenedThreadIdInGroup.i32(i32 96)
  %at = getelementptr inbounds [64 x i32], ptr addrspace(3) @slots, i32 0, i32 %id
; CHECK: .ll:[[@LINE+1]]:3: error: {{.*}}ptrtoint
  %value = ptrtoint ptr addrspace(3) %at to i32
  %slot = getelementptr inbounds [64 x i32], ptr addrspace(3) @slots, i32 0, i32 %id
  store i32 %value, ptr addrspace(3) %slot, align 4
  ret void
}

declare i32 @dx.op.flattenedThreadIdInGroup.i32(i32) #1

attributes #0 = { nounwind "hlsl.numthreads"="64,1,1" "hlsl.shader"="compute" }
attributes #1 = { nounwind memory(none) }
