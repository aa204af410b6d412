// -Rtransfers says why each copy is made.
// RUN: tfcc %s -O -Rtransfers -emit-ir 2>&1 >/dev/null | FileCheck %s --implicit-check-not=remark:

export func reasons(x: f32[n]) -> f32[_] {
  // CHECK-DAG: reasons.tl:[[@LINE+1]]:{{.*}} remark: f32[?] is copied from the host to device 0
  let y = exp(x)
  // CHECK-DAG: reasons.tl:[[@LINE+1]]:{{.*}} remark: bool is copied from device 0 to the host for a branch's condition
  if sum(y) > 9 { print("large") }
  // CHECK-DAG: reasons.tl:[[@LINE+1]]:{{.*}} remark: f32[?] is copied from device 0 to the host for 'sqrt' under 'on host'
  on host { print(sum(sqrt(y))) }
  // CHECK-DAG: remark: f32[?] is copied from device 0 to the host to return it to C
  return y * y
}
