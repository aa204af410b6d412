// Things that are spelled alike but differ, or spelled apart but are one.
// RUN: tfcc %s -split-input-file -verify-diagnostics
struct Counter { n: variable[i64] }
let counter = Counter(variable(0))
var handle = variable(0)
func both(inout a, inout b) { (a, b) = (b, a) }
func main() {
  let hs = list(variable(1), variable(2))
  both(&hs[0].value, &hs[1].value)
  both(&hs[0].value, &hs[0].value) // expected-error {{two '&' arguments of this call name 'hs[...]'}}
  both(&counter.n.value, &counter.n.value) // expected-error {{name 'counter.n'}}
  both(&handle.value, &handle.value) // expected-error {{name 'handle'}}
}
// -----
func main() {
  print(variable((|x| x + 1, 10), name: "c").value[1])
  print(variable((|x| x * 100, 20), name: "c").value[1]) // expected-error {{elsewhere, and another here}}
}
// -----
func main() { print((|a, a| a)(1, 2)) } // expected-error {{binds 'a' twice}}
// -----
func ratio(a, b) { return a / b }
@derivative(of: ratio)
func ratio_vjp(b, a) { return (a / b, |d| ()) } // expected-error {{must have the parameter 'a' where 'ratio' has it}}
// -----
func apply(g, x) { return g(x) }
@derivative(of: apply)
func apply_vjp(g, x) {
  let (y, pullback) = vjp(g, x)
  return (y, |d| ((), pullback(d)))
}
func main() {
  let k = f32(len(args()))
  print(grad(|w| w * stop_gradient(apply(|v| v * w, w)))(f32(3)))
  print(grad(|w| apply(|v| v * k, w))(f32(3)))
  print(grad(|w| apply(|v| v * w, w))(f32(3))) // expected-warning {{captures a differentiated value}}
}
// -----
func d(x) { return x }
func total(x: T[n, d]) { return sum(x) } // expected-error {{a size must be an integer, but this is the function 'd'}}
func tail(x: f32[n]) -> f32[nn] { return x[1:] } // expected-error {{'nn'}}
func same(x: T) -> U { return x } // expected-error {{'U'}}
func main() {
  print(total(ones([2, 3])))
  print(tail(ones([2])))
  print(same(1))
  print(list(1, 2) + list(3, 4)) // expected-error {{through floats only}}
  print((f32(1), i64(5)) * 0.5) // expected-error {{through floats only}}
}
