// Compiled conversions round, wrap and saturate as the interpreter's do, between every two element types.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s | diff %t -
// RUN: tfcc %s -O | diff %t -
// RUN: tfcc %s -O -mcpu=x86-64 | diff %t -
func show(x) { print(bool(x), u8(x), i32(x), i64(x), f16(x), bf16(x), f32(x), f64(x)) }

func main() {
  let k = len(args())
  // Several lie just past a tie, which rounding twice would miss.
  let floats = f64([0, -0.5, 255.9, 65519.99, 65520, 3e9, -1e19, 1e300, 3e-8, 1e-40, inf, -inf, nan,
                    1.00048828125001, 1.00390625000001, -2.9802322387695313e-8]) * (1 + k)
  let integers = [0, -1, 256, 2049, 2051, 16842753, -16842753, 2147483648, (1 << 62) + (1 << 54) + 1,
                  -(1 << 62) - (1 << 54) - 1, 9223372036854775807] + k
  show(floats)
  show(f32(floats))
  show(f16(floats))
  show(bf16(floats))
  show(integers)
  show(i32(integers))
  show(u8(integers))
  show(integers > 0)
}
