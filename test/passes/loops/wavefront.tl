// A table is filled by diagonals if no cell needs another of its own diagonal or a later one, with the same results.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O | diff %t -
// RUN: tfcc %s -O -check -print-after=wavefront 2>&1 | FileCheck %s
import "../../Inputs/digest.tl"

// CHECK-LABEL: func @warp
// CHECK:       iota
// CHECK:       exp {{.*}} : f64[?]
func warp(a, b) {
  var table = zeros([len(a) + 1, len(b) + 1], dtype: f64)
  for i in 1..len(a) + 1 {
    for j in 1..len(b) + 1 {
      table[i, j] = a[i - 1] * b[j - 1] * b[0] + log(exp(table[i - 1, j - 1]) + exp(-table[i - 1, j]) + exp(-table[i, j - 1]))
    }
  }
  return sum(table)
}

// The cell above and to the right is on the same diagonal.
// CHECK-LABEL: func @leaning
// CHECK-NOT:   iota
// CHECK:       tanh {{.*}} : f64{{$}}
func leaning(start) {
  var table = start
  for i in 1..30 {
    for j in 0..29 { table[i, j] += tanh(table[i - 1, j + 1]) }
  }
  return sum(table)
}

// Cells that are still to come are read before they are written.
// CHECK-LABEL: func @relax_backwards
// CHECK:       tanh {{.*}} : f64[?]
func relax_backwards(start) {
  var table = start
  for k in 0..28 {
    for j in 1..29 {
      let i = 28 - k
      table[i, j] = tanh(table[i - 1, j] + table[i + 1, j] - table[i, j - 1] * table[i, j + 1])
    }
  }
  return sum(table * start)
}

// Subscripts may start anywhere, and cells may convert.
// CHECK-LABEL: func @offset
// CHECK:       tanh {{.*}} : f64[?]
func offset(start, first) {
  var table = start
  for i in 0..25 {
    for j in 1..26 { table[first + i, j] = tanh(table[first + i, j - 1] + stop_gradient(table[first + i - 1, j]) * j) }
  }
  return sum(table)
}

// Nothing is known of where these cells lie.
// CHECK-LABEL: func @scattered
// CHECK-NOT:   iota
// CHECK:       tanh {{.*}} : f64{{$}}
func scattered(start) {
  var table = start
  for i in 0..30 {
    for j in 0..30 { table[i, j] += tanh(table[i * j % 30, j]) }
  }
  return sum(table)
}

// Three cells that tie share the derivative equally, and an infinite or NaN one stays so.
// CHECK-LABEL: func @tied
// CHECK:       tanh {{.*}} : f64[?]
func tied(start) {
  var table = start
  for i in 1..30 {
    for j in 1..30 { table[i, j] = max([table[i - 1, j], table[i, j - 1], table[i - 1, j - 1]]) + 0 * tanh(start[i, j]) }
  }
  return table[29, 29]
}

func main() {
  for sizes in [[0, 40], [30, 0], [1, 1], [5, 40], [24, 40], [33, 25]] {
    print(digest(value_and_grad(warp)(wave([sizes[0]], 1), wave([sizes[1]], 2))))
  }
  print(digest(value_and_grad(leaning)(wave([30, 30], 3))))
  print(digest(value_and_grad(relax_backwards)(wave([30, 30], 4))))
  print(digest(value_and_grad(offset)(wave([30, 30], 5), 2 + len(args()))))
  print(digest(value_and_grad(scattered)(wave([30, 30], 6))))
  for corner in [f64(1), inf, nan] {
    var level = ones([30, 30], dtype: f64)
    level[0, :2] = corner
    let (peak, shares) = value_and_grad(tied)(level)
    print(peak, digest(shares))
  }
}
