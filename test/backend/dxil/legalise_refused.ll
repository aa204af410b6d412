; What the legaliser cannot rewrite exactly stays an error, at its own line even after inlining.
; RUN: tfcc %s -legalize -verify-diagnostics
@words = addrspace(3) global [64 x i32] undef
@result = addrspace(3) global double undef

define void @main() "hlsl.numthreads"="64,1,1" {
  %group = call i32 @dx.op.groupId.i32(i32 94, i32 0)
  call void @root(i32 %group)
  call void @forever() ; // expected-error {{DXIL has no recursion}}
  store i32 1, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @words, i32 2) ; // expected-error {{getelementptr (i8}}
  call void @llvm.memset.p3.i32(ptr addrspace(3) @words, i8 0, i32 %group, i1 false) ; // expected-error {{no intrinsic 'llvm.memset}}
  call void @llvm.memset.p3.i32(ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @words, i32 1), i8 0, i32 8, i1 false) ; // expected-error {{getelementptr}}
  call void @dx.op.barrier(i32 80, i32 9) ["x"(i32 %group)] ; // expected-error {{no operand bundles}}
  %place = inttoptr i32 %group to ptr addrspace(3) ; // expected-error {{no 'inttoptr' instruction}}
  store i32 2, ptr addrspace(3) %place
  ret void
}

define void @root(i32 %x) {
  %real = uitofp i32 %x to double
  %root = call double @llvm.sqrt.f64(double %real) ; // expected-error {{no intrinsic 'llvm.sqrt.f64'}}
  %power = call double @llvm.exp.f64(double %root) ; // expected-error {{no intrinsic 'llvm.exp.f64'}}
  %logarithm = call double @llvm.log.f64(double %power) ; // expected-error {{no intrinsic 'llvm.log.f64'}}
  store double %logarithm, ptr addrspace(3) @result
  ret void
}

define void @forever() {
  call void @forever()
  ret void
}

declare i32 @dx.op.groupId.i32(i32, i32)
declare void @dx.op.barrier(i32, i32)
