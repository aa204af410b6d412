// `%` and atan2 run in shaders, and agree with libm on every pair of ordinary and special values.
// RUN: tfcc %s -interpret > %t.expected
// RUN: tfcc %s -O -device=dxil 2>&1 | diff %t.expected -
func main() {
  let values = [0, -0.0, 1, -1, 0.3, -7.25, 1e-30, 3e38, 12345.678, inf, -inf, nan] * f32(1 + len(args()))
  let (x, y) = (values[:, newaxis], values[newaxis, :])
  for row in x % y { print(row) }
  for row in f64(x) % f64(y) { print(row) }
  for row in atan2(x, y) { print(format("{:.5f}", row)) }
}
