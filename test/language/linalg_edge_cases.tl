// Singular input, every float type, integers and constants; det has its true derivatives at singular matrices too.
// tolerance: 1e-5 1e-12
import linalg

func main() {
  let z = len(args())
  let flat = f64([[1, 2], [2, 4]]) + z
  print("singular", all(is_finite(solve(flat, [1, 0]))), all(is_finite(inv(flat))), is_finite(logdet(flat)),
        all(is_finite(cholesky(flat))), all(is_finite(solve_triangular(tril(flat, k: -1), [1, 1]))))
  print("indefinite", all(is_finite(cholesky(f64([[1, 2], [2, 1]])))), logdet(f64([[0, 1], [1, 0]])))
  print("det", det(zeros([3, 3])), det(ones([4, 4])), det(f64([[0, 1, 0], [0, 0, 1], [0, 0, 0]])), det(flat * nan))
  print("d det, singular", grad(det)(flat), grad(det)(f64([[0, 1, 0], [0, 0, 2], [0, 0, 0]])), grad(det)(ones([3, 3])))
  print("d det, one element", grad(det)(zeros([1, 1])))
  print("second order at zero", hvp(det, 0 * flat, f64([[1, 2], [3, 4]])))
  print("second order at rank 1", hessian(det)(ones([z + 3, 3]))[0, 0])
  print("constants", solve(f64([[3, 0], [0, 1]]), [1, 0.1]) == [1.0 / 3, 0.1], solve([[2, 0], [0, 4]], f64([1, 1])))
  print("integers", det([[1, 2], [3, 4]] + z), inv([[2, 0], [0, 4]]), norm([3, 4]), norm(f32(-2)))
  for dtype in (f16, bf16, f32) {
    let a = dtype([[4, 2], [2, 5]] + z)
    print(det(a), solve(a, a[0]), cholesky(a), inv(a).dtype == dtype, logdet(a).dtype == dtype)
  }
  let full = f64([[2, 1], [3, 4]]) + z
  print("one triangle", solve_triangular(full, [2, 7]), solve_triangular(full, [3, 4], lower: z > 0))
  print("d one triangle", grad(|a| sum(solve_triangular(a, [2, 7])))(full))
}
