// Kernels that are cut into chunks, or that write in place, agree with the interpreter, for known and run-time sizes.
// All values are integers, so every order of summing gives the same.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -threads=3 | diff %t -
// RUN: tfcc %s -O -threads=3 | diff %t -
func digest(x) {
  let flat = i64(flatten(f64(x)))
  return sum(flat * (arange(len(flat)) % 1009))
}

func show(rows, columns) {
  var x = reshape((arange(rows * columns) * 7919) % 1013 - 500, [rows, columns])
  for step in 0..2 + len(args()) {
    let before = x
    x = x * 3 % 1021 - 500
    x = x - max(x, axis: 1, keepdims: true) / 2
    x[1:] = x[:-1] + step
    x[:, 1:] += x[:, :-1] / 4
    x[:, 0] = before[:, 1]
    x = flip(x) + x
    x[::2] += before[::2] * 2
    print(digest(x), digest(before), digest(sum(x, axis: 0)), digest(min(x, axis: 0)), max(x), any(x == 7), all(x < 4000))
    print(digest([x * k + min(x) for k in 0..2]), digest(concat((x + 1, before), axis: 1)), digest(transpose(x) * 2))
  }
}

func main() {
  show(301, 517)
  show(40_001, 3)
  show(301 + len(args()), 517 + len(args()))
}
