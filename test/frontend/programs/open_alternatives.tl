// Alternatives that both wait for a type take it from the annotation, place or parameter that the choice meets.
// tolerance: 1e-12 0
func total(xs: list[f64]) { return len(xs) > 0 ? xs[0] : 0 }
func none(c) -> list[i32] { return c ? list() : list() }

func main() {
  let c = len(args()) > 0
  var xs: list[f64] = c ? list() : list(0.1)
  print(xs, total(c ? list() : c ? list(1) : list(0.1)), none(c))
  xs = c ? list(1) : list(0.2 for _ in 0..2)
  let (ys, k): (list[u8], i32) = c ? (list(), 1) : (list(255), 2)
  let v: variable[f64] = c ? variable(0) : variable(0.3)
  print(xs, ys, k, v.value, c ? list() : list(0.5))

  save("a.npy", [1.0, 2.0])
  let loaded: f64[n] = c ? load("missing.npy") : load("a.npy")
  print(loaded, n)
}
