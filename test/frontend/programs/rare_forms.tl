// The forms that docs/language.md allows, and that few programs need, give what it says.
struct Scale {
  by

  func call(self, x) { return self.by * x }
  func add(self, inout x) { x += self.by }
}

struct Saved { handle, name, act }
struct Mixed { parts: (f32, i64, str) }
struct Pair { first: T }

func swap(inout a, inout b) { (a, b) = (b, a) }
func like(x, y: (x.dtype, x.dtype)) { return y }
func hides_its_size(x: f32[n]) -> f32[n] { let n = 2; return x * n }
func descend(t: (Pair, i64)) -> Pair { return t[1] > 0 ? descend((t[0], t[1] - 1)) : t[0] }

func product(t) { return t[0] * t[1] }
@derivative(of: product) func product_vjp(t) { return (product(t), |dy| (5 * dy, 7 * dy)) }
let slopes = (grad(|x| product((x, 2.0)))(1.0), grad(product)((1.0, 2.0)))

func main() {
  var n = 3
  let (v, wide) = (f32([1, 2, 3]), f64(1))
  print(like(wide, (0.1, 1)), hides_its_size(v), descend((Pair(1.0), 2)), slopes, Mixed.Tangent((1, (), ())))
  print(sum([v, v], axis: all), argmax([v, v], axis: all), logsumexp(arange(2)) + wide, stop_gradient(0.1) + wide)
  print(abs((n * 0.1, n * 0.2))[0] + wide, [1, 2, 3][1:n], reshape([1, 2], [2, n - 2]), (1, 2) + (3, 4))

  let add = Scale(2).add
  add(&n)
  print(n, grad(Scale(2.0))(3.0), f64, sin, list((i * 0.5, sin) for i in 0..1))

  let (a, b) = (variable(1), variable(2))
  var pair = (3, 4)
  swap(&a.value, &b.value)
  swap(&pair[0], &pair[1])
  (pair[0], pair[1]) += (10, 20)
  var m = zeros([2, 3])
  m = [[4, 5, 6]]
  _ = m
  print(a, pair, m)

  var free: f32[_] = v
  for (k, x) in zip((10, 20, 30), free) { print(k, x) }
  for x in (1, 2) { print(x); break }
  while false { print("never") }

  var saved = Saved(variable(v), "kept", sin)
  save("state.safetensors", saved)
  save("v.npy", v * 2)
  saved.handle.value *= 0
  load_into(&saved, "state.safetensors")
  free = load("v.npy")
  print(saved.handle.value, saved.name, free, n > 1 ? load("v.npy") : v)
}
