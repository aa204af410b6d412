// A list element that is read only before the list changes is not copied at each trip.
// tolerance: 1e-9 0
func f(x, n) {
  var h = list(full([n], x), zeros([n], dtype: f64))
  for i in 0..n - 1 { if h[0][i] > 0 { h[1][i] += h[0][i + 1] } }
  return sum(h[1])
}

func main() { print(grad(f)(f64(2), 300001 + len(args()))) }
