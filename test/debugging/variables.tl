// Views, fields, halves and hidden names print as the program has them.
// RUN: tfcc %s -g -verify-each -o %t
// RUN: gdb -batch -nx -ex 'break variables.tl:17' -ex 'break variables.tl:19' -ex run -ex 'info locals' -ex "print 'p.w'" \
// RUN:   -ex continue -ex 'print k' %t | FileCheck %s
struct Layer { w: f64[2] }

func main() {
  let k = len(args()) + 2
  let ones_ = ones([k, 2])
  let turned = transpose(reshape(arange(k * 2), [k, 2]))
  let half = bf16(ones_[0]) / 4
  let p = Layer(w: f64([1.5, 2.5]) * f64(k))
  print(ones_, turned, half, p)
  if k > 0 {
    let k = [k, 5]
    print(k)
    print("inner")
  }
  print(k)
}

// CHECK-DAG: k = {2, 5}
// CHECK-DAG: ones_ = {{[{][{]}}1, 1}, {1, 1}}
// CHECK-DAG: turned = {{[{][{]}}0, 2}, {1, 3}}
// CHECK-DAG: half = {0.25, 0.25}
// CHECK:     $1 = {3, 5}
// CHECK:     $2 = 2
