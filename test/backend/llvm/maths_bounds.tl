// The elementary functions keep the bounds of docs/numerics.md over their whole range, special values included, and in
// a comprehension a scalar has the bits of a vector's lane.
// libm's f64 result stands for the true one, so f64 is allowed its error too.
// RUN: tfcc %s -O | FileCheck %s
// RUN: %if x86_64 %{ tfcc %s -O -mcpu=x86-64 | FileCheck %s %}
// CHECK-COUNT-34: within bounds
import "Inputs/elementary.tl"

@pure extern func exp(x: f64) -> f64
@pure extern func expm1(x: f64) -> f64
@pure extern func log(x: f64) -> f64
@pure extern func log1p(x: f64) -> f64
@pure extern func sin(x: f64) -> f64
@pure extern func cos(x: f64) -> f64
@pure extern func tan(x: f64) -> f64
@pure extern func tanh(x: f64) -> f64
@pure extern func erf(x: f64) -> f64
@pure extern func pow(x: f64, y: f64) -> f64
@pure extern func exp2(x: f64) -> f64
@pure extern func logb(x: f64) -> f64
@pure extern func copysign(x: f64, sign: f64) -> f64

func true_sigmoid(x: f64) -> f64 { return x < 0 ? exp(x) / (1 + exp(x)) : 1 / (1 + exp(-x)) }

func least_exponent(x) { return x.dtype == f32 ? -149 : -1074 }
func fraction_bits(x) { return x.dtype == f32 ? 23 : 52 }

// Every binade, the ranges where results overflow and vanish, and the neighbourhoods of 1 and of the zeros of sin and cos.
func arguments(like) {
  let n = 8000
  let u = uniform([n], dtype: f64)
  let lowest = least_exponent(like)
  let binades = [exp2(lowest + v * (2 * fraction_bits(like) - 2 * lowest)) for v in u]
  let special: f64[6] = [0, 1, 2, inf, nan, 1e-320]
  let positive = concat((special, binades, 2 * u, 40 * u, -0.75 * lowest * u, 1 + (u - 0.5) ** 15, floor(5000 * u) * pi / 2))
  return like.dtype(concat((positive, -positive)))
}

func same_bits(x: f64, y: f64) -> bool {
  return is_nan(x) ? is_nan(y) : x == y && copysign(1, x) == copysign(1, y)
}

func ulps(ours, truth: f64) -> f64 {
  let rounded = f64(ours.dtype(truth))
  if same_bits(f64(ours), rounded) { return 0 }
  if !is_finite(ours) || !is_finite(rounded) || truth == 0 { return inf }
  return abs(f64(ours) - truth) / exp2(max(logb(truth) - fraction_bits(ours), least_exponent(ours)))
}

func check_type(name, ours, libm, bound, xs) {
  let lanes = ours(xs)
  let scalars = [copysign(f64(ours(x)), f64(ours(x))) for x in xs] // the call keeps it from being vectorised
  for i in 0..len(xs) {
    let error = max(ulps(lanes[i], libm(f64(xs[i]))), ulps(ours(xs[i]), libm(f64(xs[i]))))
    if !(error <= bound) { assert(false, format("{}({}) is {} ULPs off", name, xs[i], error)) }
    if !same_bits(f64(lanes[i]), scalars[i]) { assert(false, format("{}({}) differs as a scalar", name, xs[i])) }
  }
  print(name, "within bounds")
}

func main() {
  let singles = arguments(f32(0))
  let doubles = arguments(f64(0))
  let check = |name, ours, libm, bound| {
    check_type(name, ours, libm, bound, singles)
    check_type(name, ours, libm, bound + 1, doubles)
  }
  check("exp", our_exp, exp, 1.5)
  check("expm1", our_expm1, expm1, 2.5)
  check("log", our_log, log, 1.5)
  check("log1p", our_log1p, log1p, 1.5)
  check("sin", our_sin, sin, 2)
  check("cos", our_cos, cos, 2)
  check("tan", our_tan, tan, 2)
  check("tanh", our_tanh, tanh, 3)
  check("erf", our_erf, erf, 2.5)
  check("sigmoid", sigmoid, true_sigmoid, 3)
  check("base", |x| x ** 2.625, |x| pow(x, 2.625), 1)
  check("twelfth", |x| x ** 12, |x| pow(x, 12), 25)
  check("inverse cube", |x| x ** -3, |x| pow(x, -3), 7)
  check("root", |x| x ** 0.5, |x| pow(x, 0.5), 2)
  check("three halves", |x| x ** 1.5, |x| pow(x, 1.5), 4)
  check("inverse three halves", |x| x ** -1.5, |x| pow(x, -1.5), 4)
  check("exponent", |y| 0.875 ** y, |y| pow(0.875, y), 1)
}
