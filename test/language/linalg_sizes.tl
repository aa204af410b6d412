// linalg is right at every size, whether that is one block, several, or several and a part.
import linalg

func near(a, b) { return all(abs(a - b) <= 1e-8 * (1 + abs(b))) }

func is_right(n) {
  let a = normal([n, n], dtype: f64)
  let b = normal([n, 3], dtype: f64)
  let identity = eye(n, dtype: f64)
  let spd = a @ transpose(a) + identity
  let factor = cholesky(where(tril(ones([n, n], dtype: bool)), spd, nan))
  let noisy = factor + triu(a, k: 1)
  return near(a @ solve(a, b), b) && near(inv(a) @ a, identity) && near(factor @ transpose(factor), spd) &&
    near(factor @ solve_triangular(noisy, b), b) &&
    near(transpose(factor) @ solve_triangular(transpose(noisy), b[:, 0], lower: false), b[:, 0]) &&
    near(logdet(spd), 2 * sum(log(diag(factor)))) && near(det(roll(factor, 1)), (-1) ** (n - 1) * prod(diag(factor))) &&
    near(transpose(grad(det)(a)) @ a / det(a), identity)
}

func main() {
  var right = 0
  for n in 1..51 { right += is_right(n) }
  print(right)
}
