// Under jvp, reading one element of a tensor in a list costs one element, whether that tensor is varied or not.
// tolerance: 1e-9 0
func with_constant(x, table) {
  var rows = table
  rows[0] = x
  var total = f64(0)
  for i in 0..len(x) { total += rows[0][i] * rows[1][i] }
  return total
}

func cubes(x) {
  var rows = list(x, x)
  for i in 0..len(x) { rows[0][i] = rows[1][i] ** 3 }
  return sum(rows[0])
}

func main() {
  let x = ones([1_000_000 + len(args())], dtype: f64)
  print(jvp(|y| with_constant(y, list(x, 2 * x)), x, x))
  let slope = |y| jvp(cubes, y, x)[1]
  print(jvp(slope, x, x), sum(grad(slope)(x)))
}
