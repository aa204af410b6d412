// The scalar version of a map uses no value of its vector version.
// RUN: tfcc %s -O -verify-each | FileCheck %s
// CHECK: [18.0, 0.0] 1
func h(k) { var s = 0; for t in 0..k % 4 { s = s * 3 + t + 1 }; return f32(s) }
func g(i, n, trips) {
  var a = [h(k + i) for k in 0..n]
  var s = 0.0
  for r in 0..trips { for t in 0..3000000 { s = s * 0.5 + a[t & 7] } }
  return s + a[n - 1]
}
func main() {
  let z = len(args())
  var u = 1
  for q in 0..1 + z {
    for r in 0..z { for t in 0..3000000 { u = u * u + t } }
    print([g(i, 40000 + z + q, z) for i in 0..2], u)
  }
}
