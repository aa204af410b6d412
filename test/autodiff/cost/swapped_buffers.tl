// Two tensors that are swapped, and chosen between, on each trip are never copied. Both modes agree.
// tolerance: 1e-9 0
func f(x, n) {
  var a = ones([n], dtype: f64)
  var b = ones([n], dtype: f64)
  var s: f64 = 0
  for i in 1..n { a[i] = b[i - 1] * x + a[i]; (a, b) = (b, a); let c = i % 2 == 0 ? a : b; s += c[i] * x }
  return s
}

func main() {
  let n = 300000 + len(args())
  let (_, reverse) = value_and_grad(f)(f64(0.5), n)
  print(reverse / jvp(|x| f(x, n), f64(0.5), f64(1))[1])
}
