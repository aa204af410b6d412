// To second order, each smooth built-in written in TL agrees between the two modes and with finite differences.
import nn
import linalg

func wave(shape, salt) { return reshape(sin(f64(arange(prod(shape)) + salt) ** 2), shape) }
func near(a, b, margin) { return all(abs(a - b) <= margin * (1 + abs(b))) }

func check(label, f, x) {
  let weights = wave(f(x).shape, 5)
  let loss = |t| sum(sin(f(t)) * weights)
  let v = wave(x.shape, 11)
  let h = 1e-5
  let slope = sum(grad(loss)(x) * v)
  let curvature = grad(|t| sum(grad(loss)(t) * v))(x)
  print(label,
        near(slope, (loss(x + h * v) - loss(x - h * v)) / (2 * h), 1e-6),
        near(slope, jvp(loss, x, v)[1], 1e-10),
        near(curvature, (grad(loss)(x + h * v) - grad(loss)(x - h * v)) / (2 * h), 1e-6),
        near(curvature, hvp(loss, x, v), 1e-10))
}

func main() {
  let t = wave([2, 3, len(args()) + 4], 1)
  check("prod", |x| prod(x, axis: [0, 2]), t)
  check("prod with zeros", |x| prod(x, axis: 1, keepdims: true), t * (t > 0))
  check("variance", |x| variance(x, axis: 1), t)
  check("logsumexp", |x| logsumexp(x, axis: [0, 1]), t)
  check("along", |x| roll(flip(cumsum(sort(x, axis: 1), axis: 0)), 1), t)
  check("activations", |x| silu(x) + softplus(x) + gelu(x) + gelu(x, approximate: true), t * (t > -0.5))
  check("softmax", |x| softmax(x, axis: 0) + log_softmax(x, axis: 1), t)
  check("layer_norm", |x| layer_norm(x, x[0, 0], x[1, 1]), t)
  check("attention", |x| attention(x[:, 1:], x, x * x, causal: true), t)
  check("cross_entropy", |x| cross_entropy(x, [[0, 1, 2], [3, 3, 0]]), t)
  let image = wave([1, 5, 4, 2], 2)
  check("conv2d", |x| conv2d(x, reshape(x[0, :3, :2], [3, 2, 2, 1]), padding: 2), image)
  check("strided conv2d", |x| conv2d(x, reshape(x[0, :3, :2], [3, 2, 2, 1]), stride: 2, padding: 1), image)
  check("pools", |x| max_pool2d(x, 2) * avg_pool2d(x, 2), image)
  let m = wave([3, 3], 3) + 2 * roll(eye(3, dtype: f64), 1)
  check("norm", norm, m)
  check("solve", |a| solve(a, a[0] ** 2), m)
  check("inv", inv, m)
  check("det", |a| det(a) / 4, m)
  check("logdet", logdet, m)
  check("cholesky", cholesky, m @ transpose(m))
  check("solve_triangular", |a| solve_triangular(a, a[:, :2]) + solve_triangular(a, a[:, 1:], lower: false),
        m @ transpose(m))
}
