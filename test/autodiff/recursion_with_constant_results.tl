// A result of a recursion that does not depend on the argument has no derivative, and so may be stored. One that comes
// to depend on it only after several calls has.
var last = 0.0

func pair(x: f32, n: i64) -> (f32, f32) {
  if n == 0 { return (x, 0) }
  let (a, b) = pair(x, n - 1)
  last = b
  return (a * x + sqrt(b), b)
}

func left(x: f32, n: i64) -> (f32, f32, f32) {
  if n == 0 { return (x * x, 1, 2) }
  let (a, b, c) = right(x, n - 1)
  return (c, a, b)
}

func right(x: f32, n: i64) -> (f32, f32, f32) { return left(x, n) }

func main() {
  print(jvp(|x| pair(x, 2)[0], f32(2), 1), grad(|x| pair(x, 2)[0])(f32(2)), last)
  print(grad(|x| left(x, 2)[2])(f32(3)), jvp(|x| right(x, 5)[2], f32(3), 1))
}
