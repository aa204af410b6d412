// RUN: tfcc %s -- " 12 " -9223372036854775808 +1_000 | FileCheck %s --match-full-lines
// RUN: not tfcc %s -- 1.5 2>&1 | FileCheck %s --check-prefix=FRACTION
// RUN: not tfcc %s -- 0x10 2>&1 | FileCheck %s --check-prefix=HEX
// RUN: not tfcc %s -- "" 2>&1 | FileCheck %s --check-prefix=EMPTY
// RUN: not tfcc %s -- 9223372036854775808 2>&1 | FileCheck %s --check-prefix=LARGE
// A conversion reads decimal text exactly, and names any text that it cannot read.
func main() {
  // CHECK: 0.5 -0.001 inf nan 0.0 9007199254740992.0 9007199254740994.0
  print(f64(".5"), f32("-1E-3"), f64("Infinity"), f64("nan"), f64("1e-999"),
        f64("9007199254740993"), f64("9007199254740993.000000000000000000001"))
  // CHECK-NEXT: 9007199254740994.0
  var above_tie = "9007199254740993."
  for _ in 0..1000 { above_tie += "0" }
  print(f64(above_tie + "1"))
  // CHECK-NEXT: 12
  // CHECK-NEXT: -9223372036854775808
  // CHECK-NEXT: 1000
  // FRACTION: parse.tl:[[@LINE+4]]:{{.*}} error: cannot read "1.5" as i64
  // HEX: error: cannot read "0x10" as i64
  // EMPTY: error: cannot read "" as i64
  // LARGE: error: "9223372036854775808" does not fit in i64
  for text in args() { print(i64(text)) }
}
