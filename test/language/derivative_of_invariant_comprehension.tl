// A comprehension whose body ignores its index still counts once for each iteration.
func tree(x: f32, depth: i64) -> f32 { return depth == 0 ? x : sum([tree(x * x, depth - 1) for i in 0..2]) }

func main() {
  let x = f32(len(args()) + 1)
  print(grad(|t| sum([t * t for i in 0..300]))(x))
  print(grad(tree)(x, 2))   // of 4 * x ** 4
}
