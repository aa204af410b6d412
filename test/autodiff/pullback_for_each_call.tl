// Equal calls of a function with a custom derivative each run its pullback, which need not be linear.
func clipped(x) { return x }

@derivative(of: clipped)
func clipped_vjp(x) { return (x, |d| clamp(d, -1, 1)) }

func main() {
  print(grad(|x| 3 * clipped(x) + 3 * clipped(x))(1.0))
  print(grad(|x| {
    var s = 0.0
    for i in 2..7 { s += i * clipped(x) }
    return s
  })(1.0))
  print(grad(|x| {
    var s = 0.0
    for _ in 0..3 { s += grad(|t| t * clipped(x))(1.0) }
    return s
  })(2.0))
}
