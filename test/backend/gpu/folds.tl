// Folds that are cut into parts, and scans in blocks, give what the interpreter gives, at sizes that divide nothing.
// RUN: tfcc %s -interpret > %t.expected
// RUN: tfcc %s -O -device=dxil -verify-each 2>&1 | diff %t.expected -
// RUN: tfcc %s -device=dxil -verify-each 2>&1 | diff %t.expected -

// Small whole numbers, whose sums are exact in any order.
func numbers(shape) { return f32(reshape(arange(prod(shape)) ** 2 % 11 - 5, shape)) }

// A number that changes if any element does, or moves.
func digest(x) { return sum(i64(reshape(x, [-1])) * (arange(prod(x.shape)) % 1009)) }

func scaled_rows(x, g) { return sum((x - max(x, axis: 1, keepdims: true)) * g * x) }

func main() {
  let unknown = len(args())
  for shape in ([1031 + unknown, 37 + unknown], [2 + unknown, 9001 + unknown], [unknown, 5], [3, 9001], [9001, 3]) {
    let x = numbers(shape)
    print(sum(x), digest(sum(x, axis: 0)), digest(sum(x, axis: 1)), any(x > 4), digest(sum(transpose(x), axis: 0)))
    print(digest(cumsum(x, axis: 0)), digest(grad(|t| sum(cumsum(t) * x))(x)))
  }
  let x = numbers([601 + unknown, 70])
  let (dx, dg) = grad(|p| scaled_rows(floor(p[0]), p[1]) + sum(p[0] * p[1] * sum(p[0], axis: 1, keepdims: true)))((x, x[0]))
  print(digest(dx), digest(dg), max(x * x), min(x, axis: 0))
  print(sum(numbers([3 + unknown, 5, 31, 47 + unknown]), axis: [0, 2, 3]), digest(cumsum(numbers([40_001 + unknown]))))
  print(sum([x[i, 0:3] * max(x[i, 3:6]) for i in 0..len(x)], axis: 0))
}
