// A branch that reads a whole tensor costs the derivative that much only when it is taken.
func left_early(x) {
  var y = x
  for t in 1..len(x) {
    y[t] = y[t - 1] + x[t]
    if y[t] < 0 { return sum(y * y) }
  }
  return y[-1]
}

func squared_once(x) {
  var y = x
  for t in 0..len(x) { if t == 0 { y = y * y } else { y[t] += y[t - 1] } }
  return y[-1]
}

func first_sums_all(x) { return sum([i == 0 ? sum(x) : x[i] for i in 0..len(x)]) }

func slice_used_once(x) {
  var s: f64 = 0
  for i in 0..len(x) {
    let rest = x[i:]
    if i == 0 { s += sum(rest) } else { s += rest[0] }
  }
  return s
}

func main() {
  let x = ones([300000 + len(args())], dtype: f64)
  print(sum(grad(left_early)(x)), sum(grad(squared_once)(x)))
  print(sum(grad(first_sums_all)(x)), sum(grad(slice_used_once)(x)))
}
