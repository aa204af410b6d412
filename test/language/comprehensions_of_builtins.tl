// A comprehension takes enumerate and zip, and its body may call any built-in that has no effect.
import nn
import linalg

func main() {
  let m = f32([[3, 1, 2], [0, 5, 4]]) + len(args())
  print([i * sum(row) for (i, row) in enumerate(m)], [a * b for (a, b) in zip(m[0], m[1])])
  print([sort(row) for row in m], [cumsum(row) for row in m], [argmax(row) for row in m])
  print([roll(row, i) for (i, row) in enumerate(m)], [one_hot(i, 2) for i in 0..2])
  print([det(diag(row)) for row in m], [solve(diag(row + 1), row + 1) for row in m])
  print([cross_entropy(0 * row, 1) for row in m], [hardmax(row) for row in m])
  print(grad(|x| sum([prod(row) + cumsum(row)[1] for row in x]))(m))
}
