// RUN: tfcc %s -stats 2>&1 | FileCheck %s
// Named variables are freed at the end of a run, with all that they hold.
// CHECK: list("0", "1", "2")
// CHECK: stat live_bytes 0
var names: list[str] = list()

func main() {
  for i in 0..3 { append(&names, format("{}", i)) }
  print(names)
}
