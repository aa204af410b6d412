// What a comprehension of no iterations gives has its stated sizes, whatever a trip would have shown them to be.
func main() {
  let none = len(args())
  let (x, y) = (ones([none + 3]), ones([none + 5000]))
  let (dx, dy) = grad(|(a, b)| sum([sum((a + b) * f32(i)) for i in 0..none]))((x, y))
  print(dx.shape, dy.shape)

  var k = 64
  let w = ones([k, k])
  print(sum(tanh([w @ row for row in ones([none, k])]), axis: 0))
}
