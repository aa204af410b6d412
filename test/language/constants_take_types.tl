// Constants stay untyped through defaults and captures, and become f32 or i64 when indexed, reduced or differentiated.
// tolerance: 1e-12 0
func shifted(x, by = 0.1) { return x + by }

func main() {
  let one = f64(len(args()) + 1)
  let tenths = [0.1, 0.2]
  print("default", shifted(one), shifted(u8(250), 10))
  print("indexed", f64(tenths[0]), "reduced", f64(max(tenths)), "neither", one * tenths)
  print("differentiated", grad(|x| x * x)(3.0).dtype == f32, grad(|x, k| x * k)(one, 0.1))
  print("rank and len are constants", u8(255) + one.rank + 1, u8(255) + len((1, 2)))
  print("a known size is not", u8(255) + len(tenths))
  print("alternative", len(args()) == 0 ? 0.1 : one, (len(args()) == 0 ? 200 : u8(1)) + 100)
  print("elementwise built-ins", one * clamp(0.1, 0, 1), one * sign(-0.1) * abs(0.1), one * floor(2.5) * sigmoid(0.1))
  print("an exact quotient", one * (6 / 3))
}
