// Trips that threads can share stay whole, since a split loop may run twice under `grad`. Every axis counts as work.
// RUN: tfcc %s -O -emit-ir | FileCheck %s --implicit-check-not='f32[4, 512, 64]'
// CHECK: contract {{.*}} : f32[8, 512, 64]
func main() {
  let w = normal([64, 64])
  var h = normal([8, 512, 64])
  for _ in 0..12 { h = tanh(h @ w) }
  print(sum(h))
}
