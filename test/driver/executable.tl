// An executable runs by itself with its own arguments, and depends on no library that it does not use.
// RUN: tfcc %s -O -o %t
// RUN: %t a b | FileCheck %s
// RUN: not %t 2>&1 | FileCheck %s --check-prefix=ERROR
// RUN: llvm-readelf --needed-libs %t | FileCheck %s --check-prefix=LIBS --implicit-check-not=LLVM --implicit-check-not=png
// CHECK: b 2000000.0
// LIBS: libc.so
func main() {
  // ERROR: executable.tl:[[@LINE+1]]:{{[0-9]+}}: error: index 1 is out of range
  print(args()[1], sum(ones([100, 100]) @ ones([100, 100 * len(args())])))
}
