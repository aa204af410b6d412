; What the writer cannot spell is an error at its line, under -Vd too.
; RUN: tfcc %s -verify-diagnostics
; RUN: tfcc %s -verify-diagnostics -Vd
%dx.types.Handle = type { ptr }
%dx.types.ResBind = type { i32, i32, i32, i8 }
%dx.types.ResRet.f64 = type { double, double, double, double, i32 }
@words = addrspace(3) global [64 x i32] undef
@reals = addrspace(3) global [64 x float] undef
@grid = addrspace(3) global [8 x [8 x i32]] undef
@far = addrspace(1) global i32 0
@outside = external global i32

define void @main() "hlsl.numthreads"="64,1,1" {
entry:
  %id = call i32 @dx.op.threadId.i32(i32 93, i32 0)
  switch i32 %id, label %never [
    i32 0, label %body ; statements of several lines keep the count
  ]
never:
  unreachable ; // expected-error {{no 'unreachable' instruction}}
body:
  fence seq_cst ; // expected-error {{no 'fence' instruction}}
  %pair = insertvalue { i32, i32 } undef, i32 %id, 0 ; // expected-error {{no 'insertvalue' instruction}}
  %"a = b" = inttoptr i32 %id to ptr ; // expected-error {{no 'inttoptr' instruction}}
  %vector = add <2 x i32> zeroinitializer, zeroinitializer ; // expected-error {{type '<2 x i32>'}}
  %byte = trunc i32 %id to i8 ; // expected-error {{type 'i8'}}
  %half = uitofp i32 %id to half ; // expected-error {{'half' needs -enable-16bit-types}}
  %brain = uitofp i32 %id to bfloat ; // expected-error {{type 'bfloat'}}
  store i32 %id, ptr undef ; // expected-error {{an address cannot be 'undef'}}
  call i32 @dx.op.threadId.i32(i32 93, i32 poison) ; // expected-error {{no 'poison' constant}}
  call i32 @dx.op.threadId.i32(i32 %id, i32 0) ; // expected-error {{not given a known opcode}}
  %poisoned = add i32 %id, poison ; // expected-error {{no 'poison' constant}}
  %address = add i32 %id, ptrtoint (ptr addrspace(3) @words to i32) ; // expected-error {{the constant 'i32 ptrtoint}}

  %is_first = icmp eq i32 %id, 0
  %either = select i1 %is_first, ptr addrspace(3) @words, ptr addrspace(3) @reals ; // expected-error {{no 'select' of 'ptr addrspace(3)'}}
  %bytes = getelementptr i8, ptr addrspace(3) @words, i32 %id ; // expected-error {{this one is over 'i8'}}
  %cell = getelementptr [8 x [8 x i32]], ptr addrspace(3) @grid, i32 0, i32 %id ; // expected-error {{cannot have the type '[8 x [8 x i32]]'}}
  %word = getelementptr [64 x i32], ptr addrspace(3) @words, i32 0, i32 %id
  %real = getelementptr [64 x float], ptr addrspace(3) @reals, i32 0, i32 %id
  store float 1.0, ptr addrspace(3) %word ; // expected-error {{a pointer to 'i32' for one to 'float'}}
  store i32 1, ptr addrspace(3) @words ; // expected-error {{a pointer to '[64 x i32]' for one to 'i32'}}
  store i32 1, ptr addrspace(3) getelementptr (i8, ptr addrspace(3) @words, i32 4) ; // expected-error {{getelementptr (i8}}
  store i32 1, ptr addrspace(1) @far ; // expected-error {{address space 1}}
  store i32 1, ptr @outside ; // expected-error {{'outside' is defined outside}}
  store atomic i32 1, ptr addrspace(3) %word seq_cst, align 4 ; // expected-error {{no 'store atomic'}}
  atomicrmw fadd ptr addrspace(3) %real, float 1.0 seq_cst ; // expected-error {{no 'atomicrmw fadd'}}
  %many = alloca i32, i32 %id ; // expected-error {{takes no count}}
  %slot = alloca i32
  store ptr %slot, ptr %slot ; // expected-error {{only numbers can be loaded and stored}}

  call void @helper() ; // expected-error {{'helper' must be inlined}}
  call void %"a = b"() ; // expected-error {{no indirect 'call'}}
  call i32 @dx.op.threadId.i32(i32 9999, i32 0) ; // expected-error {{not given a known opcode}}
  call i32 @dx.op.threadId.i32(i32 94, i32 0) ; // expected-error {{of the class 'groupId'}}
  call i32 @dx.op.threadId.i32(i32 93, i32 %id) ; // expected-error {{argument 2 of 'dx.op.threadId.i32' must be a constant}}
  call double @dx.op.unary.f64(i32 24, double 2.0) ; // expected-error {{'dx.op.unary.f64' is not a name and type of operation 24}}
  %handle = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind zeroinitializer, i32 0, i1 false) ; // expected-error {{6.2 has no}}
  call %dx.types.ResRet.f64 @dx.op.rawBufferLoad.f64(i32 139, %dx.types.Handle %handle, i32 0, i32 undef, i8 1, i32 8) ; // expected-error {{6.2 has no}}
  call i64 @dx.op.atomicBinOp.i64(i32 78, %dx.types.Handle %handle, i32 0, i32 0, i32 undef, i32 undef, i64 1) ; // expected-error {{6.2 has no}}
  call float @dx.op.tertiary.f32(i32 47, float 1.0, float 2.0, float 3.0) ; // expected-error {{not a name and type of operation 47}}
  br label %end
end:
  %same = phi %dx.types.Handle [ %handle, %body ] ; // expected-error {{no 'phi' of '%dx.types.Handle'}}
  %place = phi ptr addrspace(3) [ %word, %body ] ; // expected-error {{no 'phi' of 'ptr addrspace(3)'}}
  ret void
}

define void @helper() {
  ret void
}

declare %dx.types.Handle @dx.op.createHandleFromBinding(i32, %dx.types.ResBind, i32, i1)
declare i32 @dx.op.threadId.i32(i32, i32)
declare %dx.types.ResRet.f64 @dx.op.rawBufferLoad.f64(i32, %dx.types.Handle, i32, i32, i8, i32)
declare double @dx.op.unary.f64(i32, double)
declare float @dx.op.tertiary.f32(i32, float, float, float)
declare i64 @dx.op.atomicBinOp.i64(i32, %dx.types.Handle, i32, i32, i32, i32, i64)
