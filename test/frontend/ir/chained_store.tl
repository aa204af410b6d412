// A store through x[i][j] writes one element, and takes out no row.
// RUN: tfcc %s -passes= -emit-ir | FileCheck %s --implicit-check-not=extract

// CHECK: insert %m[%{{[a-z0-9.]+}}, 2], 7.0
func main() {
  var m = zeros([3, 3])
  m[len(args())][2] = 7
  print(m)
}
