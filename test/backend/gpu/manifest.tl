// An engine that reads only the manifest and the containers gets what the CPU computes, and the same errors.
// RUN: cc -I%root %S/Inputs/run_manifest.c %build/obj/backend/executor/*.o %build/obj/backend/dxil/op.o \
// RUN:   %build/obj/backend/llvm/target.o %build/obj/support/arena.o %build/obj/support/map.o %build/lib/libtfcc_rt.a \
// RUN:   `llvm-config --ldflags --libs` -ljansson -lm -pthread -o %t.run
// RUN: rm -rf %t && tfcc %s -O -emit-dxil -o %t
// RUN: %t.run %t gradient '{"w": {"shape": [2, 3], "data": [0.5, -1, 0.25, 1, 0.5, -0.75]}, \
// RUN:   "v": {"shape": [3, 2], "data": [1, -1, 0.5, 2, -2, 1]}, "rate": 2, \
// RUN:   "x": {"shape": [3, 2], "data": [1, 2, -1, 0.5, 3, -1]}, "y": {"shape": [3], "data": [0, 1, 1]}}' > %t.out
// RUN: %t.run %t smooth '{"x": {"shape": [5], "data": [1, 4, 9, 16, 25]}}' >> %t.out
// RUN: tfcc %s | diff - %t.out
// RUN: not %t.run %t pick '{"x": {"shape": [1], "data": [1]}, "at": {"shape": [1], "data": [7]}}' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=INDEX
// RUN: not %t.run %t add '{"x": {"shape": [1], "data": [1]}, "y": {"shape": [2], "data": [7, 8]}}' 2>&1 \
// RUN:   | FileCheck %s --check-prefix=SIZE
import nn

export func gradient(w: f32[k, h], v: f32[h, 2], x: f32[n, k], y: i64[n], rate: f32) -> (f32, f32[k, h], f32[h, 2]) {
  let (loss, g) = value_and_grad(|p| rate * cross_entropy(tanh(x @ p[0]) @ p[1], y))((w, v))
  return (loss, g[0], g[1])
}

export func smooth(x: f32[n]) -> f32[n] {
  var y = x
  for _ in 0..3 { y[1:n] = (y[1:n] + y[0:n - 1]) / 2 }
  return cumsum(y - x)
}

// INDEX: manifest.tl:[[@LINE+1]]:{{.*}} index 7 is out of range for size 1
export func pick(x: f32[n], at: i64[m]) -> f32[m] { return x[at] }

// SIZE: manifest.tl:[[@LINE+1]]:{{.*}} error:
export func add(x: f32[n], y: f32[n]) -> f32[n] { return x + y }

func main() {
  let w = [[0.5, -1, 0.25], [1, 0.5, -0.75]]
  let v = [[1, -1], [0.5, 2], [-2, 1]]
  let results = gradient(w, v, [[1, 2], [-1, 0.5], [3, -1]], [0, 1, 1], 2)
  for number in flatten((results, smooth([1.0, 4, 9, 16, 25]))) { print(format("{:.3f}", number)) }
}
