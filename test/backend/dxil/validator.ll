; Each rule of the validator refuses a shader, which -Vd lets through.
; RUN: tfcc %s -split-input-file -verify-diagnostics
; RUN: tfcc %s -split-input-file -check -Vd
define void @main() "hlsl.numthreads"="32,32,2" { ; // expected-error {{from 1 to 1024 threads, not 2048}}
  ret void
}
// -----
define void @main() "hlsl.numthreads"="1,1,65" { ; // expected-error {{at most 64 threads along Z}}
  ret void
}
// -----
define void @main() "hlsl.numthreads"="64,1,1" "fp32-denorm-mode"="some" { ; // expected-error {{any, preserve or ftz}}
  ret void
}
// -----
@large = addrspace(3) global [8192 x i32] undef
@set = addrspace(3) global i32 7
; // expected-error@+1 {{'set' cannot have an initial value}}
define void @main() "hlsl.numthreads"="64,1,1" { ; // expected-error {{at most 32768 bytes, not 32772}}
  %at = getelementptr [8192 x i32], ptr addrspace(3) @large, i32 0, i32 8192 ; // expected-error {{index 8192 is outside}}
  store i32 0, ptr addrspace(3) @set
  ret void
}
// -----
%dx.types.Handle = type { ptr }
define void @main() "hlsl.numthreads"="64,1,1" "tfcc.root-constants"="64" { ; // expected-error {{at most 64 words, not 65}}
  call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 0, i1 false)
  ret void
}

declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1)
// -----
%dx.types.Handle = type { ptr }
define void @main() "hlsl.numthreads"="64,1,1" { ; // expected-error {{two buffers are bound to register u3}}
  call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 3, i1 false)
  call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 1, i32 3, i1 false)
  ret void
}

declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1)
// -----
; Handles and buffers.
%dx.types.Handle = type { ptr }
%dx.types.CBufRet.i32 = type { i32, i32, i32, i32 }
%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }
define void @main() "hlsl.numthreads"="64,1,1" "tfcc.root-constants"="5" {
  %id = call i32 @dx.op.threadId.i32(i32 93, i32 0)
  %in = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 0, i1 false)
  %out = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 1, i32 0, i32 0, i1 false)
  %constants = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 2, i32 0, i32 0, i1 false)
  call %dx.types.Handle @dx.op.createHandle(i32 57, i8 2, i32 0, i32 1, i1 false) ; // expected-error {{not those of a bound resource}}

  %row = call %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32 59, %dx.types.Handle %constants, i32 1)
  extractvalue %dx.types.CBufRet.i32 %row, 0
  extractvalue %dx.types.CBufRet.i32 %row, 1 ; // expected-error {{root constant 5, and there are only 5}}
  call %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32 59, %dx.types.Handle %constants, i32 %id) ; // expected-error {{cannot be indexed at run time}}
  call %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32 59, %dx.types.Handle %in, i32 0) ; // expected-error {{cannot take the handle of a buffer}}
  call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %constants, i32 0, i32 undef) ; // expected-error {{cannot take the handle of a cbuffer}}
  call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle zeroinitializer, i32 0, i32 undef) ; // expected-error {{a handle cannot be a constant}}
  call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %in, i32 0, i32 0) ; // expected-error {{takes one coordinate}}
  call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %in, i32 undef, i32 undef) ; // expected-error {{argument 3 of 'bufferLoad' cannot be 'undef'}}

  %loaded = call %dx.types.ResRet.i32 @dx.op.rawBufferLoad.i32(i32 139, %dx.types.Handle %in, i32 0, i32 undef, i8 1, i32 4)
  extractvalue %dx.types.ResRet.i32 %loaded, 1 ; // expected-error {{mask leaves out value 1}}
  extractvalue %dx.types.ResRet.i32 %loaded, 4 ; // expected-error {{the status of a load}}
  call %dx.types.ResRet.i32 @dx.op.rawBufferLoad.i32(i32 139, %dx.types.Handle %in, i32 0, i32 undef, i8 16, i32 4) ; // expected-error {{mask is from 0 to 15}}
  call %dx.types.ResRet.i32 @dx.op.rawBufferLoad.i32(i32 139, %dx.types.Handle %in, i32 0, i32 undef, i8 1, i32 2) ; // expected-error {{at least 4, not 2}}

  call void @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %in, i32 0, i32 undef, i32 1, i32 undef, i32 undef, i32 undef, i8 1) ; // expected-error {{t0 is read-only}}
  call void @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %out, i32 0, i32 undef, i32 undef, i32 1, i32 undef, i32 undef, i8 2) ; // expected-error {{1, 3, 7 or 15, not 2}}
  call void @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %out, i32 0, i32 undef, i32 1, i32 undef, i32 undef, i32 undef, i8 3) ; // expected-error {{cannot be stored}}
  call void @dx.op.bufferStore.i32(i32 69, %dx.types.Handle %out, i32 0, i32 undef, i32 1, i32 1, i32 undef, i32 undef, i8 1) ; // expected-error {{the mask leaves out}}
  call i32 @dx.op.atomicBinOp.i32(i32 78, %dx.types.Handle %out, i32 9, i32 0, i32 undef, i32 undef, i32 1) ; // expected-error {{from 0 to 8, not 9}}
  ret void
}

declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1)
declare i32 @dx.op.threadId.i32(i32, i32)
declare %dx.types.CBufRet.i32 @dx.op.cbufferLoadLegacy.i32(i32, %dx.types.Handle, i32)
declare %dx.types.ResRet.i32 @dx.op.rawBufferLoad.i32(i32, %dx.types.Handle, i32, i32, i8, i32)
declare %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32, %dx.types.Handle, i32, i32)
declare void @dx.op.bufferStore.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32, i32, i8)
declare i32 @dx.op.atomicBinOp.i32(i32, %dx.types.Handle, i32, i32, i32, i32, i32)
// -----
; An offset is followed through arithmetic and loops. What is read from memory is trusted.
%dx.types.Handle = type { ptr }
%dx.types.ResRet.i32 = type { i32, i32, i32, i32, i32 }
define void @main() "hlsl.numthreads"="64,1,1" {
entry:
  %id = call i32 @dx.op.threadId.i32(i32 93, i32 0)
  %in = call %dx.types.Handle @dx.op.createHandle(i32 57, i8 0, i32 0, i32 0, i1 false)
  %aligned = shl i32 %id, 2
  %odd = add i32 %aligned, 2
  br label %loop
loop:
  %at = phi i32 [ %odd, %entry ], [ %next, %loop ]
  %mended = add i32 %at, 6
  call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %in, i32 6, i32 undef) ; // expected-error {{not always a multiple of 4}}
  call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %in, i32 %at, i32 undef) ; // expected-error {{not always a multiple of 4}}
  call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %in, i32 %mended, i32 undef)
  %halves = shl i32 %id, 1
  call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %in, i32 %id, i32 undef) ; // expected-error {{not always a multiple of 4}}
  call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %in, i32 %halves, i32 undef) ; // expected-error {{not always a multiple of 4}}
  %stored = call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %in, i32 0, i32 undef)
  %base = extractvalue %dx.types.ResRet.i32 %stored, 0
  %from_base = add i32 %base, %aligned
  call %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32 68, %dx.types.Handle %in, i32 %from_base, i32 undef)
  %next = add i32 %at, 4
  %more = icmp ult i32 %next, 100
  br i1 %more, label %loop, label %done
done:
  ret void
}

declare %dx.types.Handle @dx.op.createHandle(i32, i8, i32, i32, i1)
declare i32 @dx.op.threadId.i32(i32, i32)
declare %dx.types.ResRet.i32 @dx.op.bufferLoad.i32(i32, %dx.types.Handle, i32, i32)
// -----
; Operands.
@private = global i32 0
@fixed = constant i32 0
@shared = addrspace(3) global i32 undef
@long = addrspace(3) global i64 undef
define void @main() "hlsl.numthreads"="64,1,1" {
  %id = call i32 @dx.op.threadId.i32(i32 93, i32 0)
  call i32 @dx.op.threadId.i32(i32 93, i32 3) ; // expected-error {{an axis is from 0 to 2}}
  call i32 @dx.op.waveActiveOp.i32(i32 119, i32 %id, i8 4, i8 0) ; // expected-error {{from 0 to 3, not 4}}
  call i32 @dx.op.waveActiveOp.i32(i32 119, i32 %id, i8 0, i8 2) ; // expected-error {{signedness is from 0 to 1}}
  call void @dx.op.barrier(i32 80, i32 1) ; // expected-error {{1 is no barrier mode}}
  call void @dx.op.barrier(i32 80, i32 7) ; // expected-error {{7 is no barrier mode}}
  call float @dx.op.unary.f32(i32 23, float 0x7FF0000000000000) ; // expected-error {{a constant infinity}}
  add i32 %id, undef ; // expected-error {{can take 'undef'}}
  select i1 true, i32 %id, i32 undef ; // expected-error {{can take 'undef'}}
  sdiv i32 %id, 0 ; // expected-error {{division by a constant 0}}
  urem i32 %id, 0 ; // expected-error {{division by a constant 0}}
  frem double 1.0, 2.0 ; // expected-error {{cannot take doubles}}
  atomicrmw add ptr @private, i32 1 seq_cst ; // expected-error {{needs groupshared memory}}
  atomicrmw add ptr addrspace(3) @long, i64 1 seq_cst ; // expected-error {{from shader model 6.6 i64}}
  store i32 1, ptr @fixed ; // expected-error {{'fixed' is constant}}
  store i32 %id, ptr addrspace(3) @shared ; // expected-error {{a race}}
  ret void
}

declare i32 @dx.op.threadId.i32(i32, i32)
declare void @dx.op.barrier(i32, i32)
declare float @dx.op.unary.f32(i32, float)
declare i32 @dx.op.waveActiveOp.i32(i32, i32, i8, i8)
// -----
define void @main() "hlsl.numthreads"="64,1,1" {
entry:
  %id = call i32 @dx.op.threadId.i32(i32 93, i32 0)
  %is_first = icmp eq i32 %id, 0
  br i1 %is_first, label %a, label %b
a:
  br label %b ; // expected-error {{irreducible}}
b:
  br i1 %is_first, label %a, label %forever
forever:
  br label %forever ; // expected-error {{this loop has no exit}}
}

declare i32 @dx.op.threadId.i32(i32, i32)
