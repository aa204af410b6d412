// Emulated f64 gives the host's bits, for special values, subnormals, ties, and operands that nearly cancel.
// RUN: tfcc %s -O -device=dxil -emulate-f64 2>&1 | FileCheck %s --implicit-check-not=remark
// CHECK-COUNT-12: true

func check(name, f, x, y) {
  let got = f(x, y)
  on host {
    let want = f(concat((x, x)), concat((y, y)))[len(x):] // not just f(x, y), which the compiler would take `got` for
    print(name, all(((got == want) & (1 / f64(got) == 1 / f64(want))) | ((got != got) & (want != want))))
  }
}

// Every pair of special values, and then random pairs: of any size, of like sizes, close together, and of few digits.
func operands(n) {
  on host {
    let special = f64([0, -0.0, 1, -1, 3, 5e-324, -2e-308, 1.7e308, 1e-45, 1 + 2.0 ** -24, 2.0 ** -53, inf, -inf, nan])
    let pairs = arange(len(special) ** 2)
    let spread = |most| normal([n], dtype: f64) * f64(2) ** randint(-most - 40, most, [n])
    let (close, short) = (spread(5), || f64(randint(-(1 << 28), 1 << 28, [n])))
    return (concat((special[pairs / len(special)], spread(1024), spread(130), close, short())),
            concat((special[pairs % len(special)], spread(1024), spread(130), close + spread(0), short())))
  }
}

func main() {
  let (x, y) = operands(20_000)
  check("+", |a, b| a + b, x, y)
  check("-", |a, b| a - b, x, y)
  check("*", |a, b| a * b, x, y)
  check("/", |a, b| a / b, x, y)
  check("sign", |a, b| where(a < b, -a, abs(b)), x, y)
  check("order", |a, b| i32(a <= b) + 2 * i32(a == b) + 4 * i32(a != b) + 8 * i32(bool(a)), x, y)
  check("max", |a, b| max(a, b) + 0, x, y)
  check("min", |a, b| min(a, b) + 0, x, y)
  check("to f32", |a, _| f32(a), x, y)
  check("from f32", |a, _| f64(a), f32(x), y)
  check("from i64", |a, b| f64(a >> b), randint(-(1 << 62), 1 << 62, [9000]) * 2, arange(9000) % 64)
  check("scale", |a, b| grad(|t| sum(where(t > 0, t * t * b, 0)))(a), x, y)
}
