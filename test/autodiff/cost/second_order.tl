// Element updates under break and continue stay linear at second order. The result is x + 200,000 x x.
// tolerance: 1e-9 0
func f(x, n) {
  var p = ones([n], dtype: f64)
  p[0] = x
  var i = 1
  while true {
    if i >= n { break }
    if i % 3 == 0 { p[i] = p[i - 1]; i += 1; continue }
    p[i] = p[i] * p[i - 1] + x * x
    i += 1
  }
  return p[n - 1]
}

func main() {
  let n = 300_001 + len(args())
  print(grad(grad(|x| f(x, n)))(f64(1)), jvp(grad(|x| f(x, n)), f64(1), f64(1)))
}
