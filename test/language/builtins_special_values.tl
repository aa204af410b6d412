// NaN and infinity go through the built-ins as they do in NumPy, and stay where they are.
import nn
import linalg

func main() {
  let z = f32(len(args()))
  let x = [nan, inf, -inf, 1] + z
  print("elementwise", sign(x), clamp(x, -2, 2), relu(x), softplus(x), is_finite(x), is_nan(arange(2)))
  print("clamp's bounds", clamp(z, nan, 1), clamp(z, -1, nan), clamp(z + [0, 3, 9], 5, 2))
  print("sort", sort(x), argsort(x), argsort([0, -z, 0, -1]))
  print("logsumexp", logsumexp(x), logsumexp(x[1:]), logsumexp(x[2:]))
  print("masks", tril([x[:2], x[:2]], k: -1), triu([x[:2], x[:2]], k: 1), diag(x[:2]))
  print("cumsum", cumsum(flip(x)))
  print("hardmax", hardmax(flip(x)), hardmax([-inf, -inf] + z))
  print("max_pool2d", max_pool2d(reshape(x, [1, 2, 2, 1]), 2), max_pool2d(full([1, 2, 2, 1], x[2]), 2))
  print("d max_pool2d", grad(|t| sum(max_pool2d(reshape(t, [1, 2, 2, 1]), 2)))(full([4], x[2])))
  print("norm", norm(x), norm(x[1:]))
  print("cross_entropy", cross_entropy(x[2:], 0), cross_entropy(x[2:], 1))
  print("dropout", dropout(x, 1), grad(|t| sum(dropout(t, 1)))(x))
  print("a masked key is unseen", attention([[z], [z]], [[z], [x[0]]], [[z + 1], [z + 2]], causal: true)[0])
}
