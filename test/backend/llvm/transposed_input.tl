// A tensor that a comprehension reads down its columns, over and over, is copied so that vector loads can read it.
// RUN: tfcc %s -O -emit-llvm -target=x86_64 -mcpu=x86-64-v3 | awk '/^define/ { body = "" } { body = body "\n" $0 } /^}/ && body ~ /llvm.sqrt/ { print body }' | FileCheck %s
// RUN: tfcc %s -O | FileCheck %s --check-prefix=VALUE
// CHECK: load <{{[0-9]+}} x float>
// VALUE: 2096640.0
func main() {
  let p = f32(reshape(arange(1024 * 9) + len(args()), [1024, 9]) % 9) / 4
  print(sum([sqrt(p[j, 4] * p[i, 4]) + p[j, 8] - p[j, 4] - f32(i == j) / 2 for i in 0..1024, j in 0..1024]))
}
