// Built-ins and their derivatives take tensors with no elements, whether that is known or found at run time.
import nn
import linalg

func show(z) {
  let none = zeros([z])
  let rows = zeros([z, 3])
  let columns = zeros([2, z])
  print("create", arange(5, z), linspace(0, 1, z), eye(z).shape, one_hot(arange(z), 3).shape, full([z, 2], 1).shape)
  print("reduce", sum(rows, axis: 0), prod(columns, axis: 1), mean(none), variance(none), logsumexp(none))
  print("no rows", max(rows, axis: 1), argmin(rows, axis: 1), logsumexp(rows, axis: 1), prod(rows, axis: 1))
  print("along", cumsum(columns).shape, sort(rows, axis: 0).shape, argsort(none), roll(none, 3), flip(rows).shape)
  print("shape", pad(none, [1], [1], value: 2), diag(none).shape, diag(rows), tril(rows).shape, transpose(rows).shape)
  print("images", conv2d(zeros([z, 4, 4, 1]), ones([3, 3, 1, 2])).shape, max_pool2d(zeros([z, 4, 4, 1]), 2).shape)
  print("no channels", conv2d(zeros([1, 2, 2, z]), ones([2, 2, z, 2])))
  print("random", uniform([z]), normal([2, z]).shape, randint(0, 5, [z]), permutation(z))
  print("nn", softmax(rows).shape, softmax(columns).shape, relu(none), layer_norm(rows, ones([3]), zeros([3])).shape)
  print("linalg", norm(none), det(eye(z)), logdet(eye(z)), inv(eye(z)).shape,
        solve(eye(z), none), cholesky(eye(z)).shape)
  print("derivatives", grad(|x| prod(x) + logsumexp(x) + sum(cumsum(sort(x))) + norm(x))(none))
}

func main() {
  show(0)
  show(len(args()))
}
