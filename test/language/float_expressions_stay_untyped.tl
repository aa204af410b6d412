// A float expression with no typed float stays untyped through indexing, reductions, shapes and comprehensions.
// tolerance: 1e-12 0
func same(x) { return x }

func main() {
  let n = len(args()) + 3
  let x = f64(0)
  let steps = arange(n)
  print("indexed", x + (steps * 0.1)[1])
  print("reduced", x + sum(steps * 0.1), x + mean(steps * 0.1), x + max(steps * 0.1), x + prod(steps + 0.1))
  print("more reduced", x + variance(steps * 0.1), x + logsumexp(steps * 0.1))
  print("shapes", x + reshape(steps * 0.1, [1, n]), x + transpose((steps * 0.1)[newaxis])[1])
  print("more shapes", x + pad(steps * 0.1, [1], [0]), x + diag(steps * 0.1)[1], x + tril(steps[newaxis] + 0.1))
  print("joined", x + concat((steps * 0.1, steps * 0.7)), x + broadcast_to(n * 0.1, [2]))
  print("constants", x + reshape([0.1], [1, 1]), x + transpose([[0.1]]), x + concat(([0.1], [0.7])), x + diag([0.1]))
  print("more constants", x + pad([0.1], [0], [1], value: 0.7), x + triu([[0.1]]), x + full([1], 0.1))
  print("elementwise", x + clamp(steps * 0.1, 0, 0.15))
  print("comprehension", x + [i * 0.1 for i in 0..n], f64(sum([0.1 * i for i in 0..n])))
  print("a parameter makes it f32", f64(same(n * 0.1)))
  print("16 bits round once", f32(f16((n + 69_997) * 0.001)), f32(f16(0) + (n + 69_997) * 0.001))
  let listed: list[f64] = list(0.1, n * 0.1)
  print("list", listed)
}
