// The derivative of a comprehension that gathers is in shaders, with no remark, and is what the interpreter gives.
// RUN: tfcc %s -interpret > %t.expected
// RUN: tfcc %s -O -device=dxil -verify-each 2>&1 | diff %t.expected -
// RUN: tfcc %s -device=dxil -verify-each 2>&1 | diff %t.expected -

// Small whole numbers, whose sums are exact in any order.
func numbers(shape) { return f32(reshape(arange(prod(shape)) ** 2 % 7 - 3, shape)) }

func main() {
  let (n, m) = (9 + len(args()), 5 + len(args()))
  let (x, v) = (numbers([n, m]), numbers([n]))
  let (from, to) = (arange(40 + n) * 7 % n, arange(40 + n) ** 2 % n)
  print(grad(|p| sum([p[1] * sum((p[0][from[e]] - p[0][to[e]]) ** 2) for e in 0..len(from)]))((x, 2.0)))
  print(grad(|p| sum([v[to[e]] * p[0][from[e]] * p[1] for e in 0..len(to)]))((v, 2.0))[1])
  print(grad(|p| sum([i % 3 > 0 ? p[i - 1] * p[i] : p[i] for i in 0..n]))(v))
  print(grad(|p| sum([p[i + 1, j] * p[i, j + 1] for i in 0..n - 1, j in 0..m - 1]))(x))
  print(grad(|p| sum([sum(p[i:i + 3, 1:3] ** 2) for i in 0..n - 2]))(x))
  print(grad(|p| sum([v[i] * sum([p[(i * j) % n] for j in 0..m]) ** 2 for i in 0..n]))(v))
  print(grad(|p| sum([i < len(p) ? p[i / 2] ** 2 : 1 for i in 0..n]))(numbers([len(args())])))
}
