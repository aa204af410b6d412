// Work that all lanes share may follow a check: arithmetic is done once, and a read still comes after its own check.
// RUN: tfcc %s -O -- 3 | FileCheck %s
// RUN: not tfcc %s -O -- 1000000000000 2>&1 | FileCheck %s --check-prefix=FAR
func main() {
  let (n, k) = (len(args()) + 18, i64(args()[0]))
  let (x, at) = (sort(f32(arange(n))), sort(arange(n) / 2))
  // FAR: [[@LINE+1]]:{{[0-9]+}}: error: index 1000000000000 is out of range
  print([x[at[i]] * f32(k * k) + x[k] for i in 0..n][15:])
}
// CHECK: [66.0, 75.0, 75.0, 84.0]
