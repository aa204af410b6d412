// A derivative needs floats, and tangents of the right types.
// RUN: tfcc %s -check -verify-diagnostics -split-input-file

struct Net { w: f32[2] }

func main() {
  var (v, net) = (ones([2]), Net([1, 2]))
  print(grad(v)) // expected-error {{'grad' takes a function}}
  print(grad(|k| k * 1.5)(2)) // expected-error {{cannot differentiate with respect to i64, which holds no floats}}
  print(grad(|x| x)(v)) // expected-error {{a gradient needs a function that gives a float scalar, but this one gives f32[2]}}
  print(grad(sum)(&v)) // expected-error {{a first argument, which is not inout}}
  print(jvp(exp, v, ones([3]))) // expected-error {{expected f32[2] for the tangent that jvp follows, but got f32[3]}}
  print(jvp(|n| n.w, net, net)) // expected-error {{expected Net.Tangent for the tangent that jvp follows, but got Net}}
  print(vjp(exp, v)[1](f64([1, 2]))) // expected-error {{expected f32[2] for the argument of the pullback, but got f64[2]}}
  print(net * 2) // expected-error {{Net is not a tangent}}
  print(map_leaves(argmax, net)) // expected-error {{must give a float tensor, but gives i64}}
  print(leaves(list(v))) // expected-error {{can stand only after the 'in' of a 'for'}}
}
// -----
func bare(x) { return x }
@derivative(of: bare) func bare_vjp(x) { return x } // expected-error {{a @derivative function returns (value, pullback)}}

func short(x, k) { return x * k }
@derivative(of: short) func short_vjp(x, k) { return (x * k, |dy| dy) } // expected-error {{a tangent for each of its 2 parameters}}

func wide(x) { return sum(x) }
@derivative(of: wide) func wide_vjp(x) { return (sum(x), |dy| dy) } // expected-error {{expected f32[2] for the tangent of 'x', but got f32}}

func main() { print(grad(|x| bare(x) + short(x, x) + wide([x, x]))(1.0)) }
// -----
func cube(x: f32) -> f32 { return x * x * x }
@derivative(of: cube) func cube_vjp(x: f32) { return vjp(cube, x) } // expected-error {{reaches its own derivative}}

func main() { print(grad(cube)(2.0)) }
// -----
@pure extern func erfcf(x: f32) -> f32
@differentiable func generic(x: T) -> T { return T(erfcf(f32(x))) } // expected-error {{erfcf}}

func main() {}
