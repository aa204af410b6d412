// In a shader, `**` of f32 is within 0.52 ULPs and has libm's special values, although it uses no doubles.
// RUN: tfcc %s -O -device=dxil 2>&1 | FileCheck %s --implicit-check-not=remark
// CHECK-COUNT-4: true

func check(x, y) {
  let got = x ** y
  on host {
    let want = f64(x) ** f64(y)
    let ulp = max(f64(2) ** (floor(log(abs(want)) / log(f64(2))) - 23), 2.0 ** -149)
    let is_same = ((got == f32(want)) & (1 / got == 1 / f32(want))) | ((got != got) & (want != want))
    print(all(is_same | (is_finite(want) & (got != 0) & (abs(f64(got) - want) <= 0.52 * ulp))))
  }
}

// Powers that take the bases all over the range of f32, and a little beyond.
func check_range(x) { check(x, (uniform(x.shape) * 200 - 108) / log(x)) }

func main() {
  let n = 50_000
  let values = [0, -0.0, 1, -1, 2, -3, 0.5, -0.25, 1e-30, 1e-44, 3e38, inf, -inf, nan] * f32(1 + len(args()))
  check(values[arange(14 * 14) / 14], values[arange(14 * 14) % 14])
  check_range(exp(uniform([n]) * 190 - 102))
  check_range(0.6 + uniform([n]))
  check_range(1 + randint(-300, 300, [n]) * 2.0 ** -24)
}
