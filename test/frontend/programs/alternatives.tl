// Constants in run-time alternatives take the type that any of the alternatives has, or meets.
// tolerance: 1e-12 0
func pick(k, x) {
  if k == 0 { return 0 }
  if k == 1 { return 0.1 }
  return x
}

func indicator(k: i64) -> f32 { return k > 0 ? 1 : 0 }

func main() {
  let z = len(args())
  print("returns", pick(z + 1, f64(2)), pick(z, f32(2)), indicator(z))
  print("nested", z > 0 ? 1 : z < 0 ? 2 : f64(0.5), z == 0 ? (1, 0.1) : (i32(3), f64(1)))
  print("lists", z == 0 ? list(1.5) : list(), z > 0 ? list(f64(1)) : list(0.1))
  print("a shared size stays known", (z == 0 ? [2, z] : [2, 3])[0] == 2 ? "yes" : 0)
}
