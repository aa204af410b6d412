// A slice or row that is passed to a recursive function costs what that reads of it. Both modes agree.
// tolerance: 1e-9 0
func dot(a: f64[n], b: f64[n]) -> f64 { return len(a) == 0 ? f64(0) : sin(a[0]) * b[0] + dot(a[1:], b[1:]) }

func search(row: f64[n], low: i64, high: i64, wanted: i64) -> f64 {
  if high - low <= 1 { return row[low] * row[low] }
  let middle = (low + high) / 2
  return wanted < middle ? search(row, low, middle, wanted) : search(row, middle, high, wanted)
}

func f(x) {
  let n = len(x) / 2
  var table = reshape(x, [2, n])
  var total = dot(x[:n], x[n:])
  for i in 0..n {
    let row = table[i % 2]
    if i % 3 != 0 { total += search(row, i / 4 * 4, i / 4 * 4 + 4, i) }
    for k in 0..1 + len(args()) { total += search(table[k], i, i + 1, i) * search(row, i, i + 1, i) }
    table[0, i] *= 0.5
  }
  total += sum([search(table[i % 2], i, i + 1, i) for i in 0..n])
  return total
}

func main() {
  let x = sin(f64(arange(200000 + len(args()))))
  print(sum(grad(f)(x) * cos(x)) / jvp(f, x, cos(x))[1])
  let few = x[:200]
  print(sum(hvp(f, few, few) * cos(few)) / sum(grad(|v| sum(grad(f)(v) * cos(few)))(few) * few))
}
