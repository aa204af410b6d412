// Known small sizes turn subscripts into bit operations, and a gathered gradient nests one loop at the end of another.
func main() {
  let z = len(args())
  let w = f32([[1, 2], [3, 4]]) + z
  print(w @ w, flip(f32([1, 2, 3, 4, 5]) + z), transpose(reshape(f32(arange(10 + z * 2)), [2, 5 + z])))
  print(grad(|x| sum([(x[i] - x[j]) ** 2 for i in 0..3, j in 0..z + 3]))(f32([1, 2, 4]) + z))
}
