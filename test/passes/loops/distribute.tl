// The work of a loop that needs no earlier trip moves to a map, for any number of trips. The rest keeps its order.
// RUN: tfcc %s -interpret > %t
// RUN: tfcc %s -O -verify-each | diff %t -
// RUN: tfcc %s -O -g -print-after=distribute 2> %t.ir | diff %t -
// RUN: FileCheck %s < %t.ir
// CHECK:      = map
// CHECK-NOT:    = loop
// CHECK:        = sinh
// CHECK:      = loop
// CHECK-NOT:    = sinh
// CHECK:        = tanh
// RUN: not tfcc %s -O -- index 2>&1 | FileCheck %s --check-prefix=INDEX
// RUN: not tfcc %s -O -- assert 2>&1 | FileCheck %s --check-prefix=ASSERT
import "../../Inputs/digest.tl"

func filtered(x, n) {
  var state = f64(0)
  for i in 0..n {
    // INDEX: distribute.tl:[[@LINE+1]]:{{.*}} index 9000 is out of range for size 9000
    let term = x[i] > 0 ? sinh(x[i]) * cos(x[i]) : exp(x[i])
    state = tanh(0.9 * state + term)
  }
  return state
}

// Each term is lost beside the total, as the order of the additions requires.
func stalls(x) {
  var total = f64(1e19)
  for i in 0..len(x) { total += exp(x[i]) * cos(x[i]) }
  return total - 1e19
}

func scattered(table, rows) {
  return sum([sin(table[rows[i], 0] * exp(table[rows[i], 1])) for i in 0..len(rows)])
}

// A later trip would go out of range.
func stops(x) {
  var total = f64(0)
  for i in 0..len(x) + 1 {
    total += exp(x[i]) * cos(x[i])
    // ASSERT: distribute.tl:[[@LINE+1]]:{{.*}} too large
    assert(total < 5000, "too large")
  }
  return total
}

func main() {
  let x = wave([9000], 1)
  if len(args()) > 0 { print(args()[0] == "index" ? filtered(x, 9001) : stops(x)) }
  for n in [-1, 0, 63, 64, 7712, 7713, 9000] { print(digest(value_and_grad(|x| filtered(x, n))(x))) }
  print(stalls(x))
  print(digest(grad(scattered)(wave([50, 2], 2), arange(20000) * 7 % 50)))
}
