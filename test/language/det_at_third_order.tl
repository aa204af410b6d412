// Along a direction v, the third derivative of a 3 by 3 determinant is 6 det(v), however low the rank of the point.
// tolerance: 1e-9 1e-9
import linalg

func main() {
  let n = 3 + len(args())
  let v = f64([[2, 1, 0], [0, 3, 1], [1, 0, 4]])
  let third = |a| grad(grad(grad(|t| det(a + t * v))))(f64(0))
  let column = f64([0.1, 0.7, 0.3])[:n]
  // The second point has rank 1 only to within rounding.
  for a in [zeros([n, n], dtype: f64), column[:, newaxis] * sqrt(column), ones([n, n], dtype: f64)] { print(third(a)) }
}
