// An element that `where` does not select contributes 0 even if it was multiplied by a constant that is not finite.
func main() {
  let x = f32([1, 4]) + len(args())
  print(grad(|t| sum(where(t < 2, t * [1, inf], 0)))(x),
        grad(|t| sum(where(t < 2, t, 0) + where(t > 9, t * nan, 0)))(x))
}
