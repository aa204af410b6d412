// A perceptron's library is small, shows only its own names, and needs only libc and libm. `main` is left out.
// RUN: tfcc %s -O -shared -o %t.so
// RUN: llvm-strip %t.so && test $(wc -c <%t.so) -lt 200000
// RUN: llvm-readelf --needed-libs %t.so | grep '\.so' | not grep -v -e 'libc\.so' -e 'libm\.so' -e ld-linux
// RUN: llvm-nm -D --defined-only -j %t.so | FileCheck %s --match-full-lines --implicit-check-not={{.}}
// CHECK: small_free
// CHECK: small_last_error
// CHECK: small_predict
import nn

export func predict(w: (f32[784, 128], f32[128], f32[128, 10], f32[10]), x: f32[n, 784]) -> f32[n, 10] {
  return softmax(relu(x @ w[0] + w[1]) @ w[2] + w[3])
}

func main() { save("picture.png", zeros([2, 2], dtype: u8)) }
