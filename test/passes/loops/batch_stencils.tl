// A stencil that is written cell by cell becomes slices, so that its derivative scatters nothing.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O -verify-each -print-after=batch 2> %t.ir | diff %t -
// RUN: FileCheck %s < %t.ir
import "../../Inputs/digest.tl"

// CHECK-LABEL: func @interior
// CHECK-NOT:   = map
// CHECK:       extract %u[2 +: 18, 1 +: 19]
// CHECK-NOT:   = map
func interior(u) { return sum([sin(u[i + 1, j]) * u[i, j - 1] * i for i in 1..19, j in 1..20]) }

// CHECK-LABEL: func @wrapped
// CHECK-NOT:   = map
// CHECK:       concat
// CHECK-NOT:   = map
func wrapped(u) { return sum([sin(u[(i - 1) % 20, j]) * u[i, (j + 23) % 21] * j for j in 0..21, i in 0..20]) }

// All pairs would be stored, which is far more than is read.
// CHECK-LABEL: func @pairs
// CHECK:       = map
// CHECK:         = map
func pairs(x) { return sum([sin(x[i] - x[j - 1]) for i in 1..40, j in 1..40]) }

// With no derivative to gain, a comprehension that is only reduced is not stored.
// CHECK-LABEL: func @main
// CHECK:       = map {{.*}} < 19 : sum f64
func main() {
  let u = wave([20], 4)
  print(digest(sum([sum([u[i + 1], u[i], 1] * sin(u[i])) for i in 0..19])))
  print(digest(value_and_grad(interior)(wave([20, 21], 1))))
  print(digest(value_and_grad(wrapped)(wave([20, 21], 2))))
  print(digest(value_and_grad(pairs)(wave([40], 3))))
}
