// -check-nan names the first operation that makes a NaN, and says whether a derivative made it.
// RUN: for mode in -O0 -O -interpret; do for k in 0 1 2 3 4 5 6 7 8; do \
// RUN:   tfcc %s -w -check-nan $mode -- $k 2>&1 || true; done | FileCheck %s || exit; done
import nn
func root(v: f32) { return sqrt(v) }
func main() {
  let k = i64(args()[0])
  let zero = f32(len(args()) - 1)
  let x = [1.0, 0.0, -1.0] + zero
  if k == 0 {
    let b = log(x) // CHECK: check_nan.tl:[[@LINE]]:13: error: 'log' made a NaN going forward
    let c = sqrt(x)
    print(c + b)
  }
  // CHECK-NEXT: :[[@LINE+1]]:{{.*}} in the derivative of this operation
  if k == 1 { print(grad(|v| sum(sqrt(v * v)))(x)) }
  if k == 2 { print(softmax(x - 1 / zero)) } // CHECK-NEXT: :[[@LINE]]:21: {{.*}} going forward
  if k == 3 {
    var s = zero + 1
    for _ in 0..5 {
      print(sqrt(s)) // CHECK-NEXT: 1.0
      s -= 1         // CHECK-NEXT: 0.0
    }                // CHECK-NEXT: :[[@LINE-2]]:13: error: 'sqrt'
  }
  if k == 4 {
    let r = [sqrt(v) for v in x] // CHECK-NEXT: :[[@LINE]]:14: error: 'sqrt'
    print(log(x) + r)
  }
  if k == 5 { print(sum([v / zero for v in [1.0, -1.0] + zero])) } // CHECK-NEXT: :[[@LINE]]:{{.*}} going forward
  if k == 6 { print(root(-1.0)) }                                  // CHECK-NEXT: :5:28: error: 'sqrt'
  if k == 7 { print(log([4.0, -1.0])) }                            // CHECK-NEXT: :[[@LINE]]:21: error: 'log'
  if k == 8 { print(sum(x + nan) * 2) }                            // CHECK-NEXT: {{^}}nan
}
