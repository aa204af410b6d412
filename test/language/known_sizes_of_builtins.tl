// A built-in's result has known sizes when all that determines them is known, so an `if` on one compiles one side.
import nn
import linalg

func known(label, x, wanted) {
  if size(x) == wanted { print(label) } else { print(x.no_such_field) }
}

func main() {
  let m = f32([[1, 2], [3, 5]]) + len(args())
  known("create", zeros([2, 3]) + ones([3]) + full([2, 1], 1.0), 6)
  known("arange", arange(2, 5) + arange(3) + linspace(0, 1, 3), 3)
  known("eye", eye(3), 9)
  known("one_hot", one_hot([0, 1], 3), 6)
  known("reduce", mean(m, axis: 0, keepdims: true) + logsumexp(m, axis: 1, keepdims: true), 4)
  known("prod", prod(m, axis: 0), 2)
  known("argmax", argmax(m, axis: 0), 2)
  known("cumsum", cumsum(m), 4)
  known("sort", sort(m, axis: 0), 4)
  known("roll", roll(flip(m), len(args())), 4)
  known("pad", pad(m, [1, 0], [0, 2]), 12)
  known("diag", diag(diag(tril(m))), 4)
  known("concat", concat((m, m, m), axis: 1), 12)
  known("stack", stack((m, m), axis: 1), 8)
  known("conv2d", conv2d(ones([1, 5, 5, 1]), ones([3, 3, 1, 2]), stride: 2, padding: 1), 18)
  known("pools", max_pool2d(ones([1, 5, 4, 3]), 2) + avg_pool2d(ones([1, 5, 4, 3]), 2), 12)
  known("uniform", uniform([2, 3]), 6)
  known("normal", normal([2, 3], dtype: f64), 6)
  known("randint", randint(0, 2, [2, 3]), 6)
  known("permutation", permutation(5), 5)
  known("jacobian", jacobian(|t| t[0])(m), 8)
  known("hessian", hessian(|t| sum(t ** 3))(m), 16)
  known("nn", softmax(dropout(dense(2, 3)(m), 0.5)), 6)
  known("attention", attention(m, m, m[:, :1], causal: true), 2)
  known("linalg", solve(m, inv(m)), 4)
  known("solve", solve(m, ones([2 + len(args())])), 2)
  known("cholesky", solve_triangular(cholesky(m @ transpose(m)), m[0]), 2)
  known("one element of a shape", zeros([len(args()), 3])[:0] @ ones([3, 1]) + zeros([0, 4]), 0)
}
