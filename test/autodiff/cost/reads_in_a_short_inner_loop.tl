// An inner loop that reads a few elements gives no whole adjoint: not for its bound's sake, nor for a reshape's.
func search(x, weight) {
  var s: f64 = 0
  for j in 0..len(x) {
    s += x[j] * weight
    if j == 1 { break }
  }
  return s
}

func searches(x) { return sum([search(x, i % 2) for i in 0..len(x)]) }

func pairs(x) {
  var y = x
  var s: f64 = 0
  for i in 0..len(x) / 2 {
    let m = reshape(y, [len(x) / 2, 2])
    for j in 0..2 + len(args()) { s += m[i, j] }
    y[2 * i] = 0
  }
  return s
}

func main() {
  let x = ones([300000 + len(args())], dtype: f64)
  print(sum(grad(searches)(x)), sum(grad(pairs)(x)))
}
