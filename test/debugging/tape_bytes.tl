// A loop's tape grows with its trips, and neither with what the loop only reads nor with how often it is filled.
// RUN: for mode in -O0 -O -interpret "-O0 -g"; do for sizes in "100 10" "1000 10" "100 100000"; do \
// RUN:   tfcc %s -stats $mode -- $sizes 2>&1; done | FileCheck %s || exit; done
// CHECK: stat tape_bytes {{[0-9]{5}$}}
// CHECK: stat tape_bytes {{[0-9]{6}$}}
// CHECK: stat tape_bytes {{[0-9]{5}$}}
func settle(start: f32[50], table: f32[n], trips: i64) -> f32 {
  var x = start
  for i in 0..trips { x = sin(x * table[i % n]) }
  return sum(x)
}

func main() {
  let table = cos(f32(arange(i64(args()[1]))))
  var x = ones([50])
  for _ in 0..20 { x += grad(|v| settle(v, table, i64(args()[0])))(x) }
  print(x[0], sum(table))
}
