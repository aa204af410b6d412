// A pullback that differentiates its own function would never end.
func soft(x: f32) -> f32 { return x }

@derivative(of: soft)
func soft_vjp(x: f32) { return (x, |dy| dy * grad(soft)(x)) } // compile error: soft

func main() { print(grad(soft)(f32(1))) }
