// A table of infinities makes no NaN, and a count of diagonals that would overflow loses no error.
// RUN: not tfcc %s -O -check-nan 2>&1 | FileCheck %s
// RUN: not tfcc %s -O 2>&1 | FileCheck %s
// CHECK:      inf
// CHECK-NEXT: error: index 30 is out of range for size 30
func main() {
  var t = full([30, 30], f32(inf))
  t[0, 0] = f32(len(args()))
  for i in 2..30 {
    for j in 2..30 { t[i, j] = min([t[i - 1, j], t[i, j - 1], t[i - 1, j - 1]]) + exp(f32(i - j) * 0.1) }
  }
  print(t[29, 29])

  for i in 0..9223372036854775807 - len(args()) {
    for j in 0..30 { t[i, j] = tanh(t[i, j]) }
  }
  print(t[0, 0])
}
