// A comprehension that starts by reading an element of one tensor's row, and then reads another's, has both gradients.
func main() {
  let a = reshape(f32(arange(24)), [3, 8])
  let (dx, dy) = grad(|(x, y)| sum([x[i, 0] * y[i, 1] for i in 0..3]))((a, a))
  print(dx[:, 0], dy[:, 1])
}
