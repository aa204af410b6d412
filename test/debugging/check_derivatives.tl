// -check-derivatives passes right derivatives in f32 and f64, kinks included, and stops at the line of a wrong one.
// RUN: for mode in -O0 -O -interpret; do for k in 0 1 2; do \
// RUN:   not tfcc %s -check-derivatives $mode -- $k 2>&1 | FileCheck %s --check-prefixes=CHECK,CHECK$k || exit; done; done
func soft(x) { return log(1 + exp(x)) }
@derivative(of: soft)
func soft_vjp(x) { return (soft(x), |dy| dy * sigmoid(x)) }

func ramp(x) { return abs(x) }
@derivative(of: ramp)
func ramp_vjp(x) { return (ramp(x), |dy| where(x > 0, dy, -dy)) }

func product(a, b) { return a @ b }
@derivative(of: product)
func product_vjp(a, b) { return (a @ b, |dy| (dy @ transpose(b), transpose(a) @ dy)) }

func cube(x) { return x * x * x }
// CHECK: right
// CHECK0: check_derivatives.tl:[[@LINE+3]]:{{.*}} error: the @derivative of 'cube
// CHECK1: check_derivatives.tl:[[@LINE+2]]:{{.*}} the @derivative of 'cube
@derivative(of: cube)
func cube_vjp(x) { return (cube(x), |dy| dy * 2.9 * x * x) }

func untransposed(a, b) { return a @ b }
// CHECK2: check_derivatives.tl:[[@LINE+2]]:{{.*}} in 'b'
@derivative(of: untransposed)
func untransposed_vjp(a, b) { return (a @ b, |dy| (dy @ transpose(b), a @ dy)) }

func all_right(m) {
  return sum(grad(|v| sum(soft(v * 3)) + sum(ramp(v - m)) + sum(product(v, v)) + soft(v[0, 0] * 10))(m))
}

func main() {
  let k = i64(args()[0])
  let m = reshape(sin(f32(arange(400))), [20, 20])
  print("right", all_right(m), all_right(f64(m)))
  if k == 0 { print(grad(cube)(f32(1.5))) }
  if k == 1 { print(grad(|v| sum(cube(v)))(f64(m))) }
  if k == 2 { print(grad(|v| sum(untransposed(m, v)))(m)) }
}
