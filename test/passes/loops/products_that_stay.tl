// The user's own sum of gradients keeps its order, and a loop that reads a few rows again and again gains no tape.
// RUN: tfcc %s -O -stats 2>&1 | FileCheck %s
// CHECK: {{^}}0.0 1228800.0
// CHECK: stat peak_bytes {{[0-9]{1,6}$}}
func loss(w, x, y) { return sum((x @ w) * y) }

func outer_sums(v, xs, n) {
  var total = zeros([64, 64])
  for t in 0..n { total += einsum("i,j->ij", xs[t % 4], v) }
  return sum(total)
}

func main() {
  let one = f32(1 + len(args()))
  let (xs, ys) = (ones([100, 2, 32]) * one, ones([100, 2, 32]) * one * 0.5)
  var total = full([32, 32], f32(16777216))
  for b in 0..100 { total += grad(loss)(ones([32, 32]), xs[b], ys[b]) }

  let rows = ones([4, 64]) * one
  print(sum(total - 16777216), jvp(|v| outer_sums(v, rows, 30000 + len(args())), rows[0], rows[1])[1] / 100)
}
