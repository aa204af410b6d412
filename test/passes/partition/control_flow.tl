// RUN: tfcc %s -O -check -Rtransfers -verify-diagnostics
// RUN: tfcc %s -O -emit-ir -o %t.tir
// RUN: tfcc %t.tir -passes=ownership -interpret -stats 2>&1 | FileCheck %s
// A transfer may stand in a loop's condition, in one arm and after an early exit, and runs only when that does. There
// are four for the condition, one in the arm and two after the exit.

// CHECK: stat live_bytes 0
// CHECK: stat transfers 7
// CHECK: stat transfer_bytes 419
func main() {
  var x = ones([100])
  var step = 0
  // expected-remark@+2 {{from device 0 to the host for a loop's limit}}
  // expected-remark@+1 {{from device 0 to the host for a loop's condition}}
  while sum(x) < 700 {
    x *= 2
    step += 1
    if step == 2 { print(x) } // expected-remark {{f32[100] is copied from device 0 to the host}}
    if step == 1 { continue }
    print(max(x)) // expected-remark {{f32 is copied from device 0 to the host}}
  }
}
