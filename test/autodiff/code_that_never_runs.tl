// The body of a loop of no trips gives a derivative no NaN, and reads nothing out of range.
func main() {
  let none = len(args())
  let t = f32(arange(6)) + none
  print(grad(|x| {
    var s = 0.0
    for c in 0..4 { for j in 0..c { s += x / c * t[j] } }
    return s
  })(1.0))
  print(grad(|x| x + sum([i * sqrt(x) for i in 0..none]))(-4.0))
  print(grad(|x| x + sum([i * (x * (1 / f32(none))) for i in 0..none]))(2.0))

  let (short, far) = (f32(arange(none + 3)), none + 100000000000)
  print(grad(|x| {
    var s = x
    for _ in 0..none { s = sin(s @ reshape(short[far:far + 1024], [32, 32])) }
    return sum(s)
  })(ones([32, 32]))[0, 0])
}
