// A comprehension can have no effects, but the custom derivatives that it reaches may. They happen as in a loop.
var calls = 0

func square(x) { return x * x }

@derivative(of: square)
func square_vjp(x) {
  calls += 1
  return (x * x, |d| { print("pullback at", x); return d * 2 * x })
}

func nested(x: f64, depth: i64) -> f64 {
  if depth == 0 { return square(x) }
  return nested(x, depth - 1)
}

func main() {
  let x = f64(arange(len(args()) + 2)) + 1
  print(jvp(|x| sum([square(e) for e in x]), x, x), calls)
  print(jvp(|x| [[nested(e * k, len(args()) + 1) for e in x] for k in [1, 3]], x, x), calls)
  let (_, pullback) = vjp(|x| sum([square(e) for e in x]), x)
  print(calls)
  print(pullback(1), pullback(2), calls)
  print(grad(|x| sum([square(x[i]) * i for i in 1..3]))([1.0, 2.0, 3.0]), calls)
}
