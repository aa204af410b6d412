// Known small sizes turn subscripts into bit operations and differences from a constant.
func main() {
  let z = len(args())
  let w = f32([[1, 2], [3, 4]]) + z
  print(w @ w, flip(f32([1, 2, 3, 4, 5]) + z), transpose(reshape(f32(arange(10 + z * 2)), [2, 5 + z])))
}
