// A checkpoint neither puts off nor repeats the effects of a custom derivative.
var gain = f64(1)
var pullbacks = 0

func cube(x) { return x * x * x }

@derivative(of: cube)
func cube_vjp(x) {
  let scale = gain
  return (cube(x), |d| { pullbacks += 1; return d * 3 * x * x * scale })
}

func plain(x) { return cube(x) * x }
@checkpoint func saved(x) { return cube(x) * x }

func same(x) { return x }

@derivative(of: same)
func same_vjp(x) {
  let _ = uniform([])
  return (x, |d| d)
}

@checkpoint func noisy(x) { return same(x) * uniform([]) }

func show(f) {
  (gain, pullbacks) = (1, 0)
  print(value_and_grad(|x| { let y = f(x); gain = 10; return y })(f64(2)), pullbacks)
}

func main() {
  for f in (plain, saved) {
    show(f)
    show(grad(f))
    show(|x| jvp(f, x, 1)[1])
  }
  let (value, slope) = value_and_grad(noisy)(1.0)
  print(value == slope, value == uniform([]))
}
