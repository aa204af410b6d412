// Rows that are read by a count of another tensor's have a parallel derivative, and the same error where they are few.
// RUN: not tfcc %s -interpret 2>&1 | sed -n '1,3p; s/.*error://p' > %t
// RUN: not tfcc %s -O -verify-each 2>&1 | sed -n '1,3p; s/.*error://p' | diff %t -
// RUN: FileCheck %s --check-prefix=ERROR < %t
// RUN: tfcc %s -O -shared -print-after=autodiff -o %t.so 2>&1 | FileCheck %s --implicit-check-not='= loop'
// CHECK: func @slope
// ERROR: index 4 is out of range for size 4
import "../../Inputs/digest.tl"

func energy(points, mass) {
  let n = len(mass)
  return sum([mass[i] * mass[j] * sin(sum(points[i] * points[j])) for i in 0..n, j in 0..n])
}

export func slope(points: f64[_, 3], mass: f64[_]) -> f64[_, 3] { return grad(energy)(points, mass) }

func main() {
  let none = len(args())
  print(digest(slope(wave([none + 20, 3], 1), wave([none + 20], 2))))
  print(digest(slope(wave([none + 20, 3], 3), wave([none + 7], 4))))
  print(slope(wave([none + 2, 3], 5), wave([none], 6)))
  print(slope(wave([none + 4, 3], 7), wave([none + 9], 8)))
}
