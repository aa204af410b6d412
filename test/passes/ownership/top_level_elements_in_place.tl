// An element of a top-level list or matrix is updated without a copy, however often the variable is read for it.
// RUN: tfcc %s -stats 2>&1 | FileCheck %s
// RUN: tfcc %s -O -stats 2>&1 | FileCheck %s
// CHECK: 200000 1000.0 5.0
// CHECK: stat peak_bytes {{1[0-1][0-9]{6}$}}
var neighbours = list(list(0))
var rows = list(zeros([1000000]))
var matrix = zeros([100000, 10])

func main() {
  for i in 1..200000 { append(&neighbours[0], i) }
  for i in 0..1000 { rows[0][i] += 1 }
  matrix[0] = 5
  for i in 0..1000 { (matrix[i], matrix[i + 1]) = (matrix[i + 1], matrix[i]) }
  print(len(neighbours[0]), sum(rows[0]), matrix[1000, 0])
}
