// A list of lists comes back whole, though an empty one has no key.
func main() {
  let none: list[f32] = list()
  save("ragged.safetensors", list(none, list(1.0), none, list(2.0, 3.0), none))
  let again: list[list[f32]] = load("ragged.safetensors")
  print(again)
}
