// Elements of tensors in lists of structs, and in nested lists, are updated at linear cost. Both modes agree.
// tolerance: 1e-9 0
struct Body { track: f64[_], mass: f64 }
func advance(inout b, i, x) { if x < 0 { return }; b.track[i] = b.track[i - 1] * b.mass + x * b.track[i] }
func f(x, n) {
  var bodies = list(Body(ones([n], dtype: f64), 1) for k in 0..3)
  var nested = list(list(ones([n], dtype: f64)))
  for i in 1..n { advance(&bodies[i % 3], i, x); nested[0][0][i] = nested[0][0][i - 1] * nested[0][0][i] + bodies[i % 3].track[i] }
  var s: f64 = 0
  for b in bodies { for i in 0..n { s += b.track[i] * b.track[i] } }
  return s + nested[0][0][n - 1]
}

func main() {
  let n = 300000 + len(args())
  let (_, reverse) = value_and_grad(f)(f64(1), n)
  print(reverse / jvp(|x| f(x, n), f64(1), f64(1))[1])
}
