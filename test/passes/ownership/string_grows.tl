// Adding to a string extends it in place, unless a copy is in use: 100,000 additions allocate a few times, and a copy
// keeps its text.
// RUN: tfcc %s -stats 2>&1 | FileCheck %s
// RUN: tfcc %s -O -stats 2>&1 | FileCheck %s
// CHECK-DAG: {{^}}ab abc abab true{{$}}
// CHECK-DAG: stat allocations {{[0-9][0-9]?$}}
var log = ""

func main() {
  var s = ""
  for _ in 0..100_000 {
    s += "x"
    log += "x"
  }
  var t = "a"
  t += "b"
  let (kept, twice) = (t, t + t)
  t += "c"
  print(kept, t, twice, s == log)
}
