; In shader model 6.6 a handle is made from its binding, and annotated once with its true properties.
; RUN: tfcc %s -T cs_6_6 -verify-diagnostics
%dx.types.Handle = type { ptr }
%dx.types.ResBind = type { i32, i32, i32, i8 }
%dx.types.ResourceProperties = type { i32, i32 }
%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }
define void @main() "hlsl.numthreads"="64,1,1" {
  %bare = call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind zeroinitializer, i32 0, i1 false)
  call %dx.types.Handle @dx.op.createHandleFromBinding(i32 217, %dx.types.ResBind zeroinitializer, i32 1, i1 false) ; // expected-error {{not those of a bound resource}}
  call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %bare, i32 0, i32 undef) ; // expected-error {{must be annotated}}
  call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %bare, %dx.types.ResourceProperties { i32 4107, i32 0 }) ; // expected-error {{not those of the handle's resource}}
  %good = call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %bare, %dx.types.ResourceProperties { i32 11, i32 0 })
  call %dx.types.Handle @dx.op.annotateHandle(i32 216, %dx.types.Handle %good, %dx.types.ResourceProperties { i32 11, i32 0 }) ; // expected-error {{annotated once}}
  ret void
}

declare %dx.types.Handle @dx.op.createHandleFromBinding(i32, %dx.types.ResBind, i32, i1)
declare %dx.types.Handle @dx.op.annotateHandle(i32, %dx.types.Handle, %dx.types.ResourceProperties)
declare %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32, %dx.types.Handle, i32, i32)
