// What the device lacks runs on the host, with a remark; a steady loop copies nothing; a kernel's error is located.
// RUN: tfcc %s -O -device=dxil -stats 2>&1 | FileCheck %s --check-prefixes=REMARK,STATS
// RUN: tfcc %s -O -device=dxil 2>/dev/null | FileCheck %s --check-prefix=VALUES
// RUN: not tfcc %s -O -device=dxil -- fail 2>&1 | FileCheck %s --check-prefix=ERROR
// RUN: tfcc %s -emit-ir -o %t.tir && tfcc %t.tir -device=dxil 2>/dev/null | FileCheck %s --check-prefix=VALUES

func main() {
  var x = f64(arange(100 + len(args())))
  for _ in 0..50 { x = abs(1000 - abs(1000 - x)) }
  // REMARK: run_time.tl:[[@LINE+1]]:{{.*}} remark: this runs on the host, since the device has no 'sqrt' for f64
  let roots = sqrt(x)
  // ERROR: run_time.tl:[[@LINE+1]]:{{.*}} error: index 101 is out of range for size 101
  print(roots[arange(10 + len(args())) ** 2 + len(args())])
  // VALUES: [0.0, 1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0, 9.0]
}
// STATS: stat launches 5{{[0-9]}}
// STATS: stat live_bytes 0
// STATS: stat transfers {{[1-4]$}}
