// Tensor work that does not become a kernel has a remark, unless the program asks for the host.
// RUN: rm -rf %t && tfcc %s -O -emit-dxil -o %t -verify-diagnostics

func depth(x: f32[_], n: i64) -> f32[_] { return n == 0 ? x : depth(x * x, n - 1) }

func main() {
  var x = f32(arange(100 + len(args())))
  print([depth(x, i) for i in 0..3]) // expected-remark {{a call that was not inlined}}
  print(sqrt(f64(x))) // expected-remark {{the device has no 'sqrt' for f64}}
  print(argsort(x)) // expected-remark {{the device cannot sort}}
  print(cumsum(x))
  for i in 1..len(x) { x[i] = x[i] * x[i - 1] } // expected-remark {{it goes element by element}}
  on host {
    for i in 1..len(x) { x[i] = x[i] - x[i - 1] }
    print(argsort(x))
  }
}
