// A size may be anything in a branch that is not taken, or a loop of no trips.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O -verify-each -device=dxil | diff %t -
func padded(v, n) {
  if n <= 0 { return v }
  var t = full([n], v)
  t[0] = 2
  return sum(t * t)
}

func main() {
  let none = len(args())
  let x = f32(arange(400))
  print(sum([padded(v, none - 1) for v in x]))
  for k in [none - 5, none + 1000000000] {
    print(sum(grad(|y| sum([i > 400 + none ? sum(y[i:i + k]) : y[i * 7 % 400] for i in 0..400]))(x)))
    print(sum(grad(|y| sum([y[i * 7 % 400] + sum([sum(y[j:j + k]) for j in 0..none]) for i in 0..400]))(x)))
  }
  print(grad(|a| sum([sum(sin(a * i) * x) for i in 0..none]))(ones([none + 3])))
}
