; A value's number that LLVM's parser cannot hold is a located error. In a comment, %4294967295 is harmless.
; RUN: not tfcc %s -check 2>&1 | FileCheck %s
define void @main() {
  %1 = add i32 1, 1
; CHECK: large_number.ll:[[@LINE+1]]:16: error: a value's number is at most 2147483647
  %b = add i32 %4294967295, 1
  ret void
}
