// The leaves of one float type travel as one message, however many there are, and keep their places and derivatives.
// RUN: tfcc %s -O -emit-ir | grep -c '= all_reduce' | FileCheck %s --check-prefix=MESSAGES
// RUN: mpirun --allow-run-as-root --oversubscribe --timeout 120 -n 2 tfcc %s -O | FileCheck %s
// The f32 leaves, the f16 one and the integer; then the pullback of the second use.
// MESSAGES: {{^[45]$}}
// CHECK-COUNT-2: (1.0, 2, 1.0, list([1.0], [2.0, 2.0]), {{\[\[}}2.0], [4.0]]) (6.0, 2.0)
func main() {
  let id = replica_id()
  let value = (f32(id), 1, f16(id), list(full([n], n / 2.0) for n in 1..3), [[1.0], [2.0]])
  print(all_reduce(value), grad(|v| { let (a, b) = all_reduce(v); return 3 * a + b })((f32(id), 1.0)))
}
