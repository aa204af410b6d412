// A fused map with work for the host finds its extreme there too, since the device would round it differently.
// RUN: tfcc %s -O -device=dxil -print-after=split-folds 2>&1 | FileCheck %s
// CHECK:     = map {{.*}} stack f32[{{.*}}], min f32 {
// CHECK-NOT: min f32
// CHECK:     {{^0$}}
func main() {
  let counts = arange(5000 + len(args()))
  var wrong = 0
  for k in 1..12 {
    let x = f32(counts % 37) * (0.137 * k) - f32(counts) * 0.0871
    let shifted = f32(bf16(counts * k)) + x
    wrong += i64(argmin(x) >= len(x) || shifted[k] == 0)
  }
  print(wrong)
}
