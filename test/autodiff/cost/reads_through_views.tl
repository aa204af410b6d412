// Reading an element through a transpose, a reshape or a row costs one element. Each trip's terms have slopes 2, 2, 4, 1.
// tolerance: 1e-9 0
func at(v, i) { return v[i] * v[i] }
func f(m, n) {
  var s: f64 = 0
  for i in 0..n { let t = transpose(m); let flat = reshape(m, [-1]); s += t[i, 1] * flat[i] + at(m[i % 2], i) + sum(m[:, i] ** 2) + m[1][i:][0] }
  return s
}

func main() {
  let n = 300_000 + len(args())
  print(sum(grad(f)(ones([2, n], dtype: f64), n)))
}
