// A function with a custom derivative has no inout.
func f(inout x) { x *= 2 }

@derivative(of: f) func f_vjp(inout x) { return ((), |dy| dy) } // compile error: inout

func main() {
  var x = 1.0
  f(&x)
}
