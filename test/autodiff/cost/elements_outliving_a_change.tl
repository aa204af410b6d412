// A tensor that is used after its list has changed costs the derivative no new list. Second order reads lists so too.
func popped(x, n) {
  var xs = list(f64([1, 2]) * x for _ in 0..n)
  var s: f64 = 0
  while len(xs) > 0 {
    let last = pop(&xs)
    s += last[0] * last[1]
  }
  return s
}

func replaced(x, n) {
  var xs = list(f64([1, 2]) * x for _ in 0..n)
  for i in 1..n {
    let old = xs[i]
    if i % 2 == 0 { xs[i] = xs[i - 1] }
    xs[0] += old[1]
  }
  return xs[0][0]
}

func paired(x, n) {
  let xs = list(f64([1, 1]) * x for _ in 0..n)
  var s: f64 = 0
  for i in 0..n { s += xs[i][0] * xs[n - 1 - i][1] }
  return s
}

func main() {
  let n = 60000 + len(args())
  print(grad(popped)(f64(1), n), grad(replaced)(f64(1), n), grad(grad(paired))(f64(1), n))
  print(grad(|x| sum([popped(x * k, n) for k in 1..3 + len(args())]))(f64(1)))
}
