// A tensor whose count of elements or of bytes overflows is an error, and never a small allocation.
// RUN: not tfcc %s -- 4294967296 4294967296 2>&1 | FileCheck %s --check-prefix=ELEMENTS
// RUN: not tfcc %s -- 2147483648 2147483648 2>&1 | FileCheck %s --check-prefix=BYTES
// ELEMENTS: error: out of memory: the shape [4294967296, 4294967296] has too many elements
// BYTES: error: out of memory: 4611686018427387904 elements are needed
func main() {
  var x = zeros([i64(args()[0]), i64(args()[1])])
  x[1, 1] = 2
  print(x)
}
