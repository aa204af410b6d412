// Index tensors must stand side by side.
func main() {
  let t = zeros([2, 2, 2])
  print(t[[0, 1], :, [0, 1]]) // compile error:
}
