// A program that does not name f64 needs no doubles, although these built-ins and derivatives work in f64.
// RUN: rm -rf %t && tfcc %s -O -emit-dxil -o %t -w
// RUN: for shader in %t/*.dxil; do obj2yaml $shader; done | FileCheck %s --implicit-check-not='Doubles: true'
// RUN: tfcc %s -O > %t.expected && tfcc %s -O -device=dxil -w | diff %t.expected -
// CHECK: Doubles: false
import linalg

func main() {
  let n = 300 + len(args())
  let x = linspace(0.5, 1.5, n)
  let at = arange(n) * 7 % n
  let results = [
    sum(x ** x),
    mean(at),
    variance(i32(at)),
    grad(|t| prod(t))(x[100:200])[3],
    det(eye(n / 50) + x[:n / 50]),
    grad(|t| det(t))(ones([n / 100, n / 100]))[0, 0],
    grad(|(t, k)| sum([t[at[i]] * k * k for i in 0..n]))((x, x[7]))[1],
  ]
  print(format("{:.4e}", results))
}
