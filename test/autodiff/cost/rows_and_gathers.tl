// Updates of rows, slices and gathered rows cost what they write. Both modes agree.
// tolerance: 1e-9 0
func f(x, n) {
  var m = zeros([n, 40], dtype: f64)
  m[0] = x
  for i in 1..n { let prev = m[i - 1]; m[i] = tanh(prev) + x; m[i, 3] = prev[2] * m[i, 4]; (m[i], m[i - 1]) = (m[i - 1] * 1, m[i]) }
  for i in 2..n { m[[i, i - 1]] += m[[i - 2, i]] * 1e-3; m[i, 1:5] *= m[i - 1, 2:6] * 0.1 }
  return sum(m)
}

func main() {
  let n = 50000 + len(args())
  let (_, reverse) = value_and_grad(f)(f64(0.1), n)
  print(reverse / jvp(|x| f(x, n), f64(0.1), f64(1))[1])
}
