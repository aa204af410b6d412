// Batching in blocks, splitting by rows, unrolling short rows and sweeping stencils change no result. Each program is
// held against the same formula in plain loops, in value and in gradient.
func noise(shape, salt) { return reshape(sin(arange(prod(shape), dtype: f64) ** 2 * 0.37 + salt), shape) }
func near(a, b) { return max(abs(a - b)) <= 1e-9 * max(abs(b)) }

func agree(label, fast, plain, x) {
  let (y, g) = value_and_grad(fast)(x)
  let (wanted, slope) = value_and_grad(plain)(x)
  print(label, near(y, wanted), near(g, slope))
}

func total(n, f) {
  var s: f64 = 0
  for i in 0..n { s += f(i) }
  return s
}

func main() {
  let points = noise([1200, 12], 1)
  agree("blocks", |w| sum(logsumexp([sum((w[c] @ x) ** 2) for x in points, c in 0..20], axis: 1)),
        |w| total(1200, |i| log(total(20, |c| exp(sum(sum(w[c] * points[i], axis: 1) ** 2))))), 0.1 * noise([20, 12, 12], 2))

  let batch = noise([4, 96, 32], 3)
  agree("rows", |w| sum(tanh(transpose(batch @ w) @ batch * 0.01)),
        |w| total(4, |b| sum(tanh(transpose(batch[b] @ w) @ batch[b] * 0.01))), noise([32, 32], 4))

  agree("short rows", |p| sum([exp(-sum((p[i] - p[j]) ** 2)) for i in 0..50, j in 0..50]),
        |p| total(50, |i| total(50, |j| exp(-total(3, |k| (p[i, k] - p[j, k]) ** 2)))), noise([50, 3], 5))

  agree("stencil", |u| {
    var v = u
    v[1:-1, 1:-1] = u[:-2, 1:-1] * u[1:-1, 2:]
    return sum(v * v)
  }, |u| total(20, |i| total(30, |j| i % 19 == 0 || j % 29 == 0 ? u[i, j] ** 2 : (u[i - 1, j] * u[i, j + 1]) ** 2)),
  noise([20, 30], 6))
}
