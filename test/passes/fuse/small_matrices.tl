// The elements of a small matrix stay one nest, which runs as one vector loop, and are not half unrolled.
// RUN: tfcc %s -O -shared -print-after=unroll-rows -o %t.so 2>&1 | FileCheck %s --implicit-check-not='= tensor'
// CHECK: map {{.*}} < 4 : stack f32[4, 4]
// CHECK:   map {{.*}} < 4 : stack f32[4]
export func weighed(bones: f32[50, 4, 4], at: i64[1000], w: f32[1000]) -> f32[1000, 4, 4] {
  return w[:, newaxis, newaxis] * bones[at]
}
