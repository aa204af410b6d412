// The bits of a contraction do not depend on the thread count, and the error of a long sum stays small.
// RUN: tfcc %s -O -threads=1 > %t
// RUN: tfcc %s -O -threads=2 | diff %t -
// RUN: tfcc %s -O -threads=7 | diff %t -
// RUN: FileCheck %s < %t

// Any change to an f32 element shows in a sum in f64.
func digest(x) { return sum(f64(x)) }

func main() {
  for sizes in [[200, 500, 170], [9, 40_000, 33], [1, 700, 900], [900, 700, 1], [130, 1100, 120]] {
    let (a, b) = (normal([sizes[0], sizes[1]]), normal([sizes[1], sizes[2]]))
    print(digest(a @ b), digest(transpose(b) @ transpose(a)), digest(einsum("ik,ik->k", a, a)))
  }

  // Added one by one, these terms would be off by several percent.
  let x = 1 + uniform([4_000_000])
  // CHECK: accurate true
  print("accurate", abs(f64(x @ x) / sum(f64(x) ** 2) - 1) < 1e-6)
}
