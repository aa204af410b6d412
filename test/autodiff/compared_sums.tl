// A sum that is compared has the same bits coming back, though its product could be fused into it there.
func peaks(x, c) {
  var (squares, total) = (0.0, 0.0)
  for i in 0..len(x) {
    let p = x[i] * x[i]
    squares += p
    total += max([p + c, -1, -2])
  }
  return (total, squares)
}

func at_kinks(x, c) {
  var (squares, total) = (0.0, 0.0)
  for i in 0..len(x) {
    let p = x[i] * x[i]
    let gap = p - c[i]
    squares += p
    total += abs(gap) + where(gap > 0, sqrt(gap), 0)
  }
  return (total, squares)
}

func main() {
  let x = 1.1 + f32(arange(8 + len(args()))) * 0.137
  let ((_, squares), slopes) = value_and_grad(peaks)(x, f32(len(args())) - 1.3)
  print(squares, slopes / x)
  print(value_and_grad(at_kinks)(x, x * x))
}
