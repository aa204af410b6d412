// A scalar that stays on the device keeps its value through whatever carries it, and so does work left to the host.
// RUN: tfcc %s > %t.expected
// RUN: tfcc %s -g -device=dxil -verify-each 2>/dev/null | diff %t.expected -
// RUN: tfcc %s -O -device=dxil -verify-each -stats 2>%t.stats | diff %t.expected -
// RUN: grep -q 'stat live_bytes 0' %t.stats
// The IR in which they have boxes parses back, and means the same on the CPU.
// RUN: tfcc %s -device=dxil -emit-llvm -o %t.ll -print-after=partition 2>&1 | sed -n '/^module/,$p' > %t.tir
// RUN: grep -q unbox %t.tir && tfcc %t.tir | diff %t.expected -

func peaks(x: f32[40], depth: i64) -> f32 {
  if depth == 0 { return 2 }
  return max(x) * peaks(x - 1, depth - 1)
}

func rows(x: f32[40], depth: i64) -> f32[40] {
  if depth == 0 { return x }
  return rows(x + sum(x), depth - 1)
}

func main() {
  let n = len(args())
  var x = f32(arange(40) % (5 + n))

  // Recursion, and the records and tapes of its derivative. Only one of the list's elements gets an adjoint.
  print(peaks(x, 3 + n), grad(|x| peaks(x, 3 + n))(x)[:6])
  print(grad(|x| list(sum(x * x) * f32(k) for k in 0..4 + n)[2])(x)[:6])

  // A branch of which one arm gives a scalar of the host. Scalars as elements, as a fill and as a size.
  var top = f32(n)
  if n == 0 { top = max(x) }
  x[3] = top * 2
  x[5:9] = top
  let count = sum(i64(x > 3))
  print([top, 1, sum(x)], count, any(x > 7), f16(top), sum([sum(x[k:k + count]) for k in 0..20]))
  on device(0) { print(f32(n) + 0.5) }

  // A comprehension that the host runs, round launches; a scatter of the host.
  print([sum(rows(x * f32(k), 1 + n)) for k in 0..3])
  on host {
    x[arange(30) * 7 % 40] = f32(arange(30))
    print(x[:10])
  }
}
