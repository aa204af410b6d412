// Appending, popping and reading anywhere in a list are linear. Both modes agree.
// tolerance: 1e-9 0
func f(x, n) {
  var xs = list(x)
  for i in 0..n { append(&xs, xs[i / 2] * 0.5 + x) }
  var s: f64 = 0
  while len(xs) > 1 { s += pop(&xs) * xs[0] }
  return s
}

func main() {
  let n = 500000 + len(args())
  let (_, reverse) = value_and_grad(f)(f64(1), n)
  print(reverse / jvp(|x| f(x, n), f64(1), f64(1))[1])
}
