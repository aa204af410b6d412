// Vector loops agree with the interpreter at every length round the vector's, whatever their loads, stores and branches.
// All sums here are of small whole numbers, so they are exact.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s | diff %t -
// RUN: tfcc %s -O | diff %t -
// RUN: tfcc %s -O -mcpu=x86-64 | diff %t -
// RUN: tfcc %s -O -c -target=x86_64 -mcpu=x86-64-v4 -o %t.o
// RUN: tfcc %s -O -c -target=aarch64 -o %t.o
func collatz_steps(start) {
  var n = start
  var steps = 0
  while n > 1 {
    n = n % 2 == 0 ? n / 2 : 3 * n + 1
    steps += 1
  }
  return steps
}

func triangle(n) {
  var total = 0.0
  for k in 0..n { total += f32(k) }
  return total
}

func show(n) {
  let x = [f32((i * 7) % 11 - 5) for i in 0..7 * n]
  let bytes = u8(arange(n) * 37)
  let order = (arange(n) * 5) % max(n, 1)
  print([x[i] + x[2 * i] + x[3 * i + 1] + x[7 * i] + x[n - 1 - i] + x[order[i]] for i in 0..n])
  print([[x[i], f32(i), -x[i]] for i in 0..n], sum([[x[i], 1.0] for i in 0..n], axis: 0))
  print([i < 3 ? 9.0 : i <= n / 2 ? x[i - 3] : x[i / 16] + x[i % 16] for i in 0..n])
  print([x[i] != 0 ? 100 / i64(x[i]) + 100 % i64(x[i]) : (i - 9) / 7 + (i - 9) % 4 for i in 0..n])
  print([collatz_steps(i) for i in 0..n], [triangle(i) + triangle(n) for i in 0..n])
  print([i == n / 2 for i in 0..n], [n - 9 != i - 3 for i in 0..n], [i == (1 << 32) + n / 2 for i in 0..n])
  print(bytes + 200, bytes > 99, bf16(x[:n] / 3), f16(x[:n] / 3), i32(x[:n]) ** i32(order % 4))
  print(sum(x), sum(f64(x)), sum(bytes), any(x > 4), all(x > -5), prod(1 + (bytes > 240)))
  if n > 0 { print(max(x[:n]), min(x[:n]), max(where(x == 3, nan, x))) }

  var grid = zeros([n, 3])
  grid[:, 1] = x[:n] * 2
  grid[:, 2] += x[n:2 * n] + 1
  print(grid)

  // Short rows are unrolled into the loop over rows, and a tensor that is read many times is transposed first.
  let rows = reshape(x[:5 * n], [n, 5])
  print(rows * [1.0, 2.0, 3.0, 4.0, 5.0], sum(rows * 2, axis: 0), max(rows, axis: 1), rows - sum(rows, axis: 1)[:, newaxis])
  print(sum([grid[i] * grid[j] for i in 0..n, j in 0..n], axis: 0), [sum(rows[:, k % 5] * f32(k)) for k in 0..20])
}

func main() {
  for n in 0..70 + len(args()) { show(n) }
}
