; A barrier is refused just where some threads of a group may miss it.
; RUN: tfcc %s -split-input-file -verify-diagnostics
define void @main() "hlsl.numthreads"="64,1,1" {
entry:
  %id = call i32 @dx.op.threadId.i32(i32 93, i32 0)
  %is_outside = icmp ugt i32 %id, 9
  br i1 %is_outside, label %leave, label %stay ; // expected-note {{the threads part here}}
leave:
  ret void
stay:
  call void @dx.op.barrier(i32 80, i32 8) ; a fence alone waits for nobody
  call void @dx.op.barrier(i32 80, i32 9) ; // expected-error {{divergent control flow}}
  ret void
}

declare i32 @dx.op.threadId.i32(i32, i32)
declare void @dx.op.barrier(i32, i32)
// -----
; Threads leave the loop on different turns, so its counter differs afterwards.
define void @main() "hlsl.numthreads"="64,1,1" {
entry:
  %id = call i32 @dx.op.threadId.i32(i32 93, i32 0)
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %loop ]
  %next = add i32 %turn, 1
  %more = icmp ult i32 %next, %id
  br i1 %more, label %loop, label %after
after:
  call void @dx.op.barrier(i32 80, i32 9)
  %is_early = icmp eq i32 %turn, 0
  br i1 %is_early, label %wait, label %done
wait:
  call void @dx.op.barrier(i32 80, i32 9) ; // expected-error {{divergent control flow}}
  br label %done
done:
  ret void
}

declare i32 @dx.op.threadId.i32(i32, i32)
declare void @dx.op.barrier(i32, i32)
// -----
; The way that a thread took reaches a branch through a phi, and through private memory.
define void @main() "hlsl.numthreads"="64,1,1" {
entry:
  %slot = alloca i32
  store i32 0, ptr %slot
  %id = call i32 @dx.op.threadId.i32(i32 93, i32 0)
  %is_first = icmp eq i32 %id, 0
  br i1 %is_first, label %first, label %meet
first:
  store i32 1, ptr %slot
  br label %meet
meet:
  %was_first = phi i1 [ true, %first ], [ false, %entry ]
  br i1 %was_first, label %wait, label %next
wait:
  call void @dx.op.barrier(i32 80, i32 9) ; // expected-error {{divergent control flow}}
  br label %next
next:
  %kept = load i32, ptr %slot
  %is_set = icmp ne i32 %kept, 0
  br i1 %is_set, label %wait_again, label %done
wait_again:
  call void @dx.op.barrier(i32 80, i32 9) ; // expected-error {{divergent control flow}}
  br label %done
done:
  ret void
}

declare i32 @dx.op.threadId.i32(i32, i32)
declare void @dx.op.barrier(i32, i32)
// -----
; Both ways bring the same counter back to a loop, whose length depends on the group alone.
define void @main() "hlsl.numthreads"="64,1,1" {
entry:
  %id = call i32 @dx.op.threadId.i32(i32 93, i32 0)
  %group = call i32 @dx.op.groupId.i32(i32 94, i32 0)
  br label %loop
loop:
  %turn = phi i32 [ 0, %entry ], [ %next, %body ], [ %next, %some ]
  %more = icmp ult i32 %turn, %group
  br i1 %more, label %body, label %done
body:
  call void @dx.op.barrier(i32 80, i32 9)
  %next = add i32 %turn, 1
  %works = icmp ult i32 %id, %turn
  br i1 %works, label %some, label %loop
some:
  br label %loop
done:
  ret void
}

declare i32 @dx.op.threadId.i32(i32, i32)
declare i32 @dx.op.groupId.i32(i32, i32)
declare void @dx.op.barrier(i32, i32)
