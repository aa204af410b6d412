// A comprehension that reads a few elements of a tensor that its loop updates does not keep the tensor. Every p[i] is x.
// tolerance: 1e-9 0
func f(x, n) {
  var p = ones([n], dtype: f64) * x
  let k = 20 + len(args())
  for i in k..n { p[i] = sum([p[i - j - 1] * p[i - j - 1] for j in 0..k]) / k / p[i - 1] }
  return p[n - 1]
}

func main() { print(value_and_grad(f)(f64(1), 300_000 + len(args()))) }
