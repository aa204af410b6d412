// A derivative's long scatter is cut into parts for threads, with the same bits for any number. A user's keeps its order.
// RUN: tfcc %s -interpret | sed -n 1,2p > %t
// RUN: tfcc %s -O -threads=1 > %t.one
// RUN: tfcc %s -O -threads=3 -print-after=lower 2> %t.ir | diff %t.one -
// RUN: head -n 2 %t.one | diff %t -
// RUN: FileCheck %s < %t.ir
// CHECK-COUNT-2: = map {{.*}} : stack f64[{{[0-9]+}}, 13, 9]
import "../../Inputs/digest.tl"

func main() {
  let picks = arange(30_011) ** 2 % 13
  var large = full([13, 9], f32(1e8))
  large[picks] += ones([30_011, 9])
  let table = grad(|t| sum(t[picks] * wave([30_011, 9], 2)))(wave([13, 9], 1))
  print(digest(table), max(large))
  let g = grad(|t| sum([tanh(t[k, 0] * t[k, 8] * 1e-3) * exp(sin(t[k, k % 9])) for k in picks]))(table)
  print(digest(g))
  print(table, g)
}
