// A tiny determinant is exactly 0 with two equal rows, and stays in range where its value does.
import linalg

func main() {
  let zero = f64(len(args()))
  let a: f64[3, 3] = [[0.1, 0.7, 0.3], [0.1, 0.7, 0.3], [0.9, 0.2, 0.6]]
  print(det(a + zero) == 0, det(f32(a + zero)) == 0, det(full([2, 2], 1e200 + zero)) == 0)
  let wide: f64[3] = [1e-200, 1e200, 1e200]
  print(det(diag(wide + zero)) / 1e200)
  print(grad(det)(a + zero)[0], grad(det)(a[1:, 1:] + zero)[0])
}
