// A gradient loads without the fields that have no derivative.
struct Layer {
  @no_derivative decay: f32 = 0.9
  w: f32[2]
}

func main() {
  save("gradient.safetensors", tangent(Layer(w: ones([2]))))
  let again: Layer.Tangent = load("gradient.safetensors")
  print(again.w)
}
