// An update of most of a tensor is one sweep, and its pullback gathers: no slice is written or accumulated.
// RUN: tfcc %s -O -passes=deabstract,autodiff,deabstract,lower,fuse -emit-ir \
// RUN:   | FileCheck %s --implicit-check-not=insert --implicit-check-not=accumulate
// CHECK: map {{.*}} < 1000 : stack f32[1000]
func smooth(start) {
  var u = start
  u[1:-1] = (u[:-2] + u[2:]) * u[1:-1]
  return sum(u * u)
}

export func slope(u: f32[1000]) -> f32[1000] { return grad(smooth)(u) }
