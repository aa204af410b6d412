// Short loops inside a long one are spelled out, triangles too, so that their derivative has no tape of tapes.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O -verify-each | diff %t -
// RUN: tfcc %s -O -emit-ir | FileCheck %s --implicit-check-not='list[f64'
// CHECK-COUNT-2: = loop
// CHECK-NOT:     = loop
import "../../Inputs/digest.tl"

func simulate(rates) {
  var x = wave([3], 1)
  for _ in 0..50 {
    var change = zeros_like(x)
    for i in 0..3 {
      for j in i..3 {
        if x[j] > 0 { change[i] += rates[i, j] * x[j] * x[(i + 1) % 3] }
      }
    }
    x += 0.1 * tanh(change)
  }
  return sum(x * x)
}

func main() { print(digest(value_and_grad(simulate)(wave([3, 3], 2)))) }
