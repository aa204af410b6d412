// Reverse over reverse, where a recursion's record has a field that the arm taken did not save.
// tolerance: 1e-9 0
func f(x: f64[_], n: i64) -> (f64[_], f64[_]) {
  if n == 0 { return (tanh(x), x) }
  let (a, b) = f(x, n - 1)
  return (a * b * x, x)
}

func loss(x) {
  var total: f64 = 0
  for n in list(1, 2) { total += sum(f(x, n)[0] ** 2) }
  return total
}

func main() {
  let x = f64([0.1, 0.2, 0.3])
  print(grad(|v| sum(grad(loss)(v) ** 2))(x))
  print(2 * jvp(grad(loss), x, grad(loss)(x))[1])
}
