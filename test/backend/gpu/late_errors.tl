// The host does not wait for a kernel's checks. Yet a failed one is reported at its own line, though equal kernels are
// stored once; before any later effect; and before a kernel could loop for ever on what was never computed.
// RUN: not tfcc %s -O -device=dxil -stats -- 0 2>&1 | FileCheck %s --check-prefixes=CHECK,FIRST --implicit-check-not=after
// RUN: not tfcc %s -O -device=dxil -- 1 2>&1 | FileCheck %s --check-prefixes=CHECK,SECOND --implicit-check-not=after
// RUN: not tfcc %s -O -device=dxil -- 2 2>&1 | FileCheck %s --check-prefixes=CHECK,THIRD
// RUN: tfcc %s -O -device=dxil -emit-llvm | grep -c '^@tl.device.code' | FileCheck %s --check-prefix=STORED

func halvings(x) {
  var (rest, steps) = (x, 0)
  while rest != 1 { (rest, steps) = (rest / 2, steps + 1) }
  return steps
}

func main() {
  let wrong = i64(args()[0])
  let (a, b, c) = (i64(wrong == 0), i64(wrong == 1), i64(wrong == 2))
  // CHECK: before
  print("before")
  var x = arange(100)[arange(100) * len(args())]
  // FIRST: late_errors.tl:[[@LINE+1]]:{{.*}} error: index 100 is out of range for size 100
  x = x[x + a]
  // SECOND: late_errors.tl:[[@LINE+1]]:{{.*}} error: index 100 is out of range for size 100
  x = x[x + b]
  print("after")
  // THIRD: late_errors.tl:[[@LINE+1]]:{{.*}} error: index 100 is out of range for size 100
  x = x[x + c]
  print([halvings(x[99 - k] + 1) for k in 0..100])
}
// The host had queued the kernel after the one that failed. Of the five launches, two share their code.
// FIRST: stat launches 3{{$}}
// STORED: {{^}}4{{$}}
