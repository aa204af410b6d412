// A vector loop's interior, where it knows its branches, meets its edges exactly, for any size, bounds and thread count.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O | diff %t -
// RUN: %if x86_64 %{ tfcc %s -O -mcpu=x86-64 | diff %t - %}
import "../../Inputs/digest.tl"

func diffuse(u) {
  var next = u
  next[1:-1, 2:-3] += u[:-2, 2:-3] * u[2:, :-5] - u[1:-1, 5:]
  return sum(next * next)
}

func pick(x, i, low, high) {
  if low <= i {
    if i < high { return x[i - low] * x[len(x) - 1 - i] }
  }
  return x[i]
}

func window(x, low, high) {
  let n = len(x)
  let picked = [pick(x, i, low, high) for i in 0..n]
  return (picked, sum([i > low ? x[i - 1] : 0 for i in 0..n]))
}

func main() {
  print(digest(value_and_grad(diffuse)(wave([9, 64], 1))), digest(value_and_grad(diffuse)(wave([7, 53], 2))))
  for n in [0, 3, 31, 64, 70, 40_001] {
    for bounds in [[0, n], [1, n - 1], [9, 5], [n / 3, n + 9], [n, 2 * n]] {
      print(digest(window(wave([n], 3), bounds[0], bounds[1])))
    }
  }
}
