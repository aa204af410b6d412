// -profile gives each kernel a row with its line and calls, tells derivatives apart, and is absent when it is off.
// RUN: tfcc %s -O -profile 2>&1 | FileCheck %s
// RUN: tfcc %s -profile -o %t && %t 2>&1 | FileCheck %s
// RUN: tfcc %s -O -emit-llvm | not grep rt_profile
// RUN: not tfcc %s -profile -interpret
// CHECK: ms share calls GFLOP/s GB/s kernel part source
func loss(w, x) {
  // CHECK-DAG: % 5 {{[0-9.]+ [0-9.]+}} contract forward {{.*}}profile.tl:[[@LINE+2]]:
  // CHECK-DAG: % 5 {{[0-9.]+ [0-9.]+}} contract derivative {{.*}}profile.tl:[[@LINE+1]]:
  let h = x @ w
  return sum(tanh(h)) // CHECK-DAG: % {{.*}} map {{.*}}profile.tl:[[@LINE]]:
}

func main() {
  let x = reshape(sin(f32(arange(128 * 128))), [128, 128])
  var w = x / 10
  for _ in 0..5 { w -= 0.01 * grad(|v| loss(v, x))(w) }
  print(sum(w))
}
// CHECK: outside kernels
// CHECK-NEXT: 100.0% total
