// Swapped loop values, folded rows, windows and transposes inside a kernel give what the interpreter does. So does a
// comprehension that no kernel can hold, which runs on the host.
// RUN: rm -rf %t && tfcc %s -O -emit-dxil -o %t -verify-diagnostics
// RUN: tfcc %s -interpret > %t.expected && tfcc %s -O -device=dxil -w | diff %t.expected -

func numbers(shape) { return f32(reshape(arange(prod(shape)) ** 2 % 7 - 3, shape)) }

func fibonacci(x, count) {
  var (a, b) = (x, x * 2)
  for _ in 0..count { (a, b) = (b, a + b) }
  return a - b
}

func grown(x, count) {
  var y: f32[_] = x
  for _ in 0..count { y = concat((y, y)) }
  return sum(y)
}

func main() {
  let z = len(args())
  let x = numbers([5, 20]) + z
  let cube = numbers([3, 300, 18]) + z
  let n = 5 + z
  print([fibonacci(x[i], i) for i in 0..n])
  print([sum([cube[i, k] * cube[i, k, 0] for k in 0..300], axis: 0) * max(cube[i]) for i in 0..3])
  print([sum(conv2d(reshape(row, [1, 4, 5, 1]), reshape(row[:4], [2, 2, 1, 1]))) for row in x])
  print([sum(transpose(reshape(row, [4, 5])) @ reshape(row, [4, 5])) for row in x])
  // expected-remark@below {{a loop in it carries a tensor whose size may change}}
  print([grown(x[i], i) for i in 0..n])
  // expected-remark@below {{a tensor whose size is not known before it starts}}
  print([sum((x[i, :i + 1] @ (x[0, :i + 1, newaxis] * x[1, :i + 1])) ** 2) for i in 0..n])
  // expected-remark@below {{a branch in it gives a tensor whose size is not known}}
  print([sum(i % 2 == 0 ? x[i, :n] * 2 : x[i, :n + 1]) for i in 0..n])
  // expected-remark@below {{a kernel cannot hold 'on'}}
  print([(|| { on host { return sum(x[i]) } })() for i in 0..n])
}
