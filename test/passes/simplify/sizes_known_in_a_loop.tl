// Sizes that are found equal within a loop say nothing outside it, so their product stays inside.
func main() {
  let none = len(args())
  let (a, b) = (f32(arange(none + 4000000)), f32(arange(none + 1)))
  var s = 0.0
  for i in 0..none {
    let x = f32(arange(i + 1))
    s += sum(x * b) + sum(x * a) + a @ b
  }
  let m = [f32(i + j) for i in 0..none, j in 0..2]
  for i in 0..len(m) {
    let row = m[i]
    s += sum(f32(arange(i)) * a)
    s += row[0]
  }
  print(s)
}
