// When one thread of a group fails a check, the group stops, and does not run on with what was never computed.
// RUN: not tfcc %s -O -device=dxil 2>&1 | FileCheck %s --implicit-check-not=remark

func halvings(x) {
  var (rest, steps) = (x, 0)
  while rest != 1 { (rest, steps) = (rest / 2, steps + 1) }
  return steps
}

func main() {
  let at = arange(200 + len(args()))
  let table = where(at == 0, 1, 0)
  // CHECK: failed_check.tl:[[@LINE+1]]:{{.*}} error: index 200 is out of range for size 200
  print([halvings(max([table[at[k] + 1] * (row + 1) for k in 0..len(at)])) for row in 0..len(at)])
}
