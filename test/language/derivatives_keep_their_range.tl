// First derivatives of built-ins and of nn overflow or vanish only where the true value does.
// tolerance: 1e-3 0
import nn
import linalg

func both(f, x) { return (grad(f)(x), jvp(f, x, ones_like(x))[1]) }

func main() {
  let one = f32(len(args()) + 1)
  print("norm, large", norm(one * [3e30, 4e30]), both(norm, one * [3e30, 4e30]))
  print("norm, small", norm(one * [3e-30, 4e-30]), both(norm, one * [3e-30, 4e-30]))
  print("norm in f64", norm(f64(one) * [3e300, 4e300]), grad(norm)(f64(one) * [3e-300, 4e-300]))
  print("prod", grad(prod)(one * [1e-30, 1e-30, 1e30, 1e-8]))
  print("softplus", both(softplus, one * -80), both(softplus, one * 3e38))
  print("silu", both(silu, one * -80), both(silu, one * 1e30))
  print("gelu", both(|x| gelu(x), one * 1e30), both(|x| gelu(x), one * -1e30))
  print("gelu, far tail", gelu(one * -12), both(|x| gelu(x), one * -12), both(|x| gelu(x), f64(one) * -37))
  print("gelu, approximate", both(|x| gelu(x, approximate: true), one * 1e30),
        both(|x| gelu(x, approximate: true), one * -8))
  print("logsumexp", grad(logsumexp)(one * [1e30, 1e30]), grad(logsumexp)(one * [0, -80]))
  print("cross_entropy", grad(|x| cross_entropy(x, 1))(one * [1e30, -1e30]))
  print("det", grad(det)(diag(one * [1e-30, 1e-30])), grad(det)(diag(one * [1e30, 1e30])))
  print("logdet", grad(logdet)(diag(one * [1e-30, 1e-30])))
}
