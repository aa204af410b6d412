// A conversion to a narrow float rounds once. Each of these would land on a tie if it went through a wider float first.
// tolerance: 0 0
func main() {
  print(f64(f16(f64(1.00048828125) + 1e-12)), f64(bf16(f64(1.00390625) + 1e-12)))
  print(i64(f32((1 << 60) + (1 << 36) + 1)) - (1 << 60), i64(bf16((1 << 60) + (1 << 52) + 1)) - (1 << 60))
  print(f16(f64(65519.99)), f16(f64(65520)))
}
