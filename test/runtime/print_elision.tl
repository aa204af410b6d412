// RUN: tfcc %s | FileCheck %s --match-full-lines
// Above 1,000 elements, each axis that is longer than six keeps three items at either end.
func main() {
  // CHECK: [0, 1, 2, 3, 4, {{.*}}, 500, {{.*}}, 999]
  print(arange(1000))
  // CHECK-NEXT: [0, 1, 2, ..., 998, 999, 1000]
  print(arange(1001))
  // CHECK-NEXT{LITERAL}: [[0, 1, 2, ..., 498, 499, 500], [501, 502, 503, ..., 999, 1000, 1001]]
  print(reshape(arange(1002), [2, 501]))
  // CHECK-NEXT{LITERAL}: [[0], [1], [2], ..., [998], [999], [1000]]
  print(reshape(arange(1001), [1001, 1]))
  // CHECK-NEXT{LITERAL}: [[], [], [], ..., [], [], []]
  print(zeros([1000000, 0]))
}
