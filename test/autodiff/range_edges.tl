// A first derivative overflows only where the true one does, in 16 bits too, and a `where` masks across a custom one.
// tolerance: 2e-2 0
import linalg

func keep(a, c) { return where(c > 0, a, 0) }

@derivative(of: keep)
func keep_vjp(a, c) { return (keep(a, c), |d| (where(c > 0, d, 0), ())) }

func main() {
  print(grad(|x| sum(keep(sqrt(x), x)))([f64(-1), 4]))
  print(grad(|x| where(x > 0, f16(0.001) * log(x), 0))(f16(1e-5)))
  print(hessian(|v| where(v[1] > -1, sqrt(v[0]) * v[1], 0))([0.0, 0.0])[0, 1])
  print(grad(|y| 1000 * (f16(1e-4) / y))(f16(0.01)))
  print(grad(|x| x ** 258)(bf16(-1)), grad(|y| f16(-60000) % y)(f16(40000)))
  print(grad(norm)([f32(3e38), 3e38]), grad(norm)([f32(1e-45), 1e-45]), hessian(norm)(zeros([2])))
  print(grad(|p| atan2(p[0], p[1]))([inf, 1]) + 1, jvp(|x| atan2(1, x), f32(-inf), 1)[1] + 1)
}
