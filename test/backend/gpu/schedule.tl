// Each kind of kernel gives what the interpreter gives, at sizes that fill no tile, with no work left to the host.
// RUN: tfcc %s -interpret > %t.expected
// RUN: tfcc %s -O -device=dxil 2>&1 | diff %t.expected -
// RUN: tfcc %s -device=dxil -T cs_6_0 2>&1 | diff %t.expected -
// RUN: tfcc %s -O -device=dxil -T cs_6_6 -enable-16bit-types 2>&1 | diff %t.expected -

// Small whole numbers, whose sums are exact in any order.
func numbers(rows, columns) { return f32([(r * 7 + c * 3) % 11 - 5 for r in 0..rows, c in 0..columns]) }

func collatz(start) {
  var (n, steps) = (start, 0)
  while n != 1 {
    if n % 2 == 0 { n = n / 2 } else { n = 3 * n + 1 }
    steps += 1
  }
  return steps
}

func prefix_sums(row) {
  var sums = row
  for i in 1..len(row) { sums[i] += sums[i - 1] }
  return sums
}

func main() {
  let x = numbers(19 + len(args()), 131 + len(args()))
  print(sum(x, axis: 0), max(x * x, axis: 1), sum(x))
  let centred = x - max(x, axis: 1, keepdims: true)
  print(sum(centred * sum(centred, axis: 1, keepdims: true), axis: 1))
  for row in x @ transpose(x) { print(row) }
  print([prefix_sums(row)[100] for row in x])
  print([collatz(i + 1) for i in 0..len(x)])
  print(grad(|table| sum(table[[1, 3, 1]] * x[0:3, 0:2]))(x[0:4, 0:2]))
  print(f16(x[0] / 7), bf16(x[1] / 7), u8(x[2] * 60), x[3] > 0)
  var shifted = x[0]
  shifted[1:100] = shifted[0:99]
  shifted[[5, 7, 5]] = x[1, 0:3]
  print(shifted)
  print(all(x < 6), any(x > 4, axis: 0), round(sum(full([100_000 + len(args()), 2], 0.1), axis: 0)))
  print(f16([1e-7, 6e-5, 65519, 65520, -1e9] * (1 + x[0, 0] + 5)))
}
