// A custom pullback's effects happen at each call, () in it means zero, and an extern may have one.
@pure extern func cbrt(x: f64) -> f64

@derivative(of: cbrt)
func cbrt_vjp(x: f64) {
  let y = cbrt(x)
  return (y, |dy| dy / (3 * y * y))
}

func spy(x, y) { return x * y }

@derivative(of: spy)
func spy_vjp(x, y) {
  return (spy(x, y), |dy| {
    print("pullback of", dy)
    return (dy * y, ())
  })
}

func main() {
  let (_, pullback) = vjp(|(a, b)| spy(a, b), (f32(2), f32(3)))
  print(pullback(1))
  print(pullback(2))
  print(grad(cbrt)(f64(8)), grad(grad(cbrt))(f64(8)), jvp(cbrt, f64(8), 12))
}
