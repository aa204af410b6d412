// One elementwise kernel serves tensors of one rank and different shapes, and each gets all of its own elements.
// RUN: tfcc %s -O -emit-llvm | grep -c 'call .* @llvm.sqrt.v' | FileCheck %s --check-prefix=ONCE
// RUN: tfcc %s -O | FileCheck %s
// ONCE: {{^1$}}
// CHECK: 16384.0 6144.0 32768.0
func main() {
  let start = 256.0 + f32(len(args()))
  var (a, b, c) = (full([64, 128], start), full([96, 32], start), full([256, 64], start))
  for _ in 0..3 + len(args()) {
    a = sqrt(a)
    b = sqrt(b)
    c = sqrt(c)
  }
  print(sum(a), sum(b), sum(c))
}
